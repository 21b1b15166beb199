package localvolume

import (
	"context"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/host"
	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// PreApply creates the directory, so that it exists before any pod can mount the volume.
func (v *Volume) PreApply(ctx context.Context, scope *typed.Scope, _ Facts, _ engine.Snapshot) error {
	h, err := scope.Hosts(v.Host)
	if err != nil {
		return err
	}
	return host.Converge(ctx, h, v.directory())
}

// PostApply lets a recreated PVC bind to the volume again. If the resource manages the PVC, it waits until
// the PVC is bound.
func (v *Volume) PostApply(ctx context.Context, scope *typed.Scope, _ Facts, live engine.Snapshot) error {
	if v.PVC == nil {
		return nil
	}
	if !scope.IsBorrowed(live[v.Main()]) {
		if err := scope.Rebind(ctx, v.Name, v.PVC.ID()); err != nil {
			return err
		}
	}
	if !v.PVC.Create || !scope.Wait {
		return nil
	}
	return scope.AwaitUnredacted(ctx, readiness.Evaluate, v.PVC.ID())
}
