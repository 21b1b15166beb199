package containervm

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/parallel"
	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// keysAnnotation holds the Secret's resource version on each running pod.
const keysAnnotation = "kubewright.io/keys"

// PostApply implements typed.Reconciler. It rebinds the home's PV, gives running pods the new keys, and waits.
func (v *VM) PostApply(ctx context.Context, scope *typed.Scope, _ Facts, live engine.Snapshot) error {
	if v.managesHomePVC() && v.Home.VolumeName != "" {
		if err := scope.Rebind(ctx, v.Home.VolumeName, v.homePVCID()); err != nil {
			return err
		}
	}
	v.refreshMountedKeys(ctx, scope, live[v.secretID()])
	if !scope.Wait {
		return nil
	}
	if err := scope.Await(ctx, readiness.Evaluate, v.Main()); err != nil {
		return v.explain(ctx, scope, err)
	}
	return v.Service.Wait(ctx, scope, v.Meta)
}

// refreshMountedKeys annotates the running pods, which makes the kubelet update the mounted Secret at once.
// It ignores errors, because the kubelet does the same within about a minute anyway.
func (v *VM) refreshMountedKeys(ctx context.Context, scope *typed.Scope, secret *unstructured.Unstructured) {
	pods, _ := v.runningPods(ctx, scope)
	_ = parallel.Each(typed.IDsOf(pods), func(id object.ID) error {
		return scope.Patch(ctx, id, func(*unstructured.Unstructured) typed.Fields {
			annotations := typed.Fields{keysAnnotation: secret.GetResourceVersion()}
			return typed.Fields{"metadata": typed.Fields{"annotations": annotations}}
		})
	})
}
