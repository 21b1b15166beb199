package kubevirt

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	virtv1 "kubevirt.io/api/core/v1"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/parallel"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// PreApply implements typed.PreApplier. It does to the live objects what an apply of ours cannot.
func (v *VM) PreApply(ctx context.Context, scope *typed.Scope, _ Facts, live engine.Snapshot) error {
	if scope.Shares(live[v.Main()]) {
		return nil
	}
	if vm := live[v.Main()]; vm != nil {
		if err := v.takeOver(ctx, scope, vm); err != nil {
			return err
		}
	}
	remade, err := v.disksToRemake(ctx, scope)
	if err == nil && len(remade) > 0 {
		err = v.whileHalted(ctx, scope, live[v.Main()], func() error {
			return parallel.Each(remade, func(d Disk) error {
				if err := scope.Recreate(ctx, live[v.diskID(d)]); err != nil {
					return err
				}
				return v.clearPlace(ctx, scope, d)
			})
		})
	}
	for _, d := range v.ownDisks() {
		if err == nil && live[v.diskID(d)] == nil {
			err = v.clearPlace(ctx, scope, d)
		}
	}
	return err
}

// clearPlace waits out the claim of a disk that was deleted.
func (v *VM) clearPlace(ctx context.Context, scope *typed.Scope, d Disk) error {
	claim, err := scope.Get(ctx, v.claimID(d))
	if claim != nil && (claim.GetDeletionTimestamp() != nil || metav1.GetControllerOf(claim) != nil) {
		err = scope.AwaitGone(ctx, v.claimID(d))
	} else if claim != nil {
		err = typed.Invalid("disks", "%s: %s exists, and is no disk of ours. To use it as it is, set claim_name", d.Name, v.claimID(d))
	}
	return err
}

// takeOver rids a VM that others made of the field running, which excludes ours, and of its hold
// on its disks. The templates go first, or it would adopt the disks again.
func (v *VM) takeOver(ctx context.Context, scope *typed.Scope, vm *unstructured.Unstructured) error {
	err := scope.Edit(ctx, v.Main(), func(live *unstructured.Unstructured) typed.Fields {
		spec := object.Map(live.Object, "spec")
		if spec["running"] == nil && spec["dataVolumeTemplates"] == nil {
			return nil
		}
		strategy := cmp.Or(object.Text(spec, "runStrategy"), string(v.runStrategy()))
		return typed.Fields{"spec": typed.Fields{"running": nil, "runStrategy": strategy, "dataVolumeTemplates": nil}}
	})
	if err != nil {
		return err
	}
	isVM := func(owner metav1.OwnerReference) bool { return owner.UID == vm.GetUID() }
	return parallel.Each(v.ownDisks(), func(d Disk) error {
		return scope.Edit(ctx, v.diskID(d), func(live *unstructured.Unstructured) typed.Fields {
			if owners := live.GetOwnerReferences(); slices.ContainsFunc(owners, isVM) {
				return typed.Fields{"metadata": typed.Fields{"ownerReferences": slices.DeleteFunc(owners, isVM)}}
			}
			return nil
		})
	})
}

// whileHalted puts the strategy back itself, even after a failure, as an apply would not if that is in ignore_fields.
func (v *VM) whileHalted(ctx context.Context, scope *typed.Scope, vm *unstructured.Unstructured, work func() error) error {
	if vm == nil {
		return work()
	}
	set := func(ctx context.Context, strategy string) error {
		return scope.Edit(ctx, v.Main(), func(*unstructured.Unstructured) typed.Fields {
			return typed.Fields{"spec": typed.Fields{"runStrategy": strategy}}
		})
	}
	err := set(ctx, string(virtv1.RunStrategyHalted))
	if err == nil {
		err = scope.AwaitGone(ctx, v.instanceID())
	}
	if err == nil {
		err = work()
	}
	before := cmp.Or(object.Text(vm.Object, "spec", "runStrategy"), string(v.runStrategy()))
	ctx, cancel := kube.Afterwards(ctx, 30*time.Second)
	defer cancel()
	return errors.Join(err, set(kube.WithPatience(ctx, kube.Brief), before))
}
