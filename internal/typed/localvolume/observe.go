package localvolume

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/host"
	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// Observe returns the volume's phase. It reports drift if the directory has changed, or if the PVC cannot bind.
func (v *Volume) Observe(
	ctx context.Context, scope *typed.Scope, pv *unstructured.Unstructured,
) (Status, []drift.Finding, error) {
	var status Status
	var findings []drift.Finding
	if pv != nil {
		status = Status(phaseOf(pv))
		if v.PVC != nil && typed.RefersToDeletedPVC(pv) && !scope.IsBorrowed(pv) {
			findings = append(findings, drift.Problemf(v.Main(), "it still refers to a deleted PVC"))
		}
	}
	problems, err := v.directoryProblems(ctx, scope)
	for _, problem := range problems {
		findings = append(findings, drift.Finding{Problem: problem})
	}
	return status, findings, err
}

func (v *Volume) directoryProblems(ctx context.Context, scope *typed.Scope) ([]string, error) {
	h, err := scope.Hosts(v.Host)
	switch {
	case err == nil:
		return host.Drift(remote.WithShortConnectTimeout(ctx), h, v.directory())
	case errors.Is(err, remote.ErrGone):
		return nil, nil
	case scope.Inventory.IsImported(): // An import only guesses the host's name.
		return nil, nil
	case errors.Is(err, remote.ErrUnknown): // The host may be replaced, so the apply must check the directory.
		return []string{err.Error()}, nil
	default:
		return nil, err
	}
}
