package kubevirt

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	virtv1 "kubevirt.io/api/core/v1"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/parallel"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/handover"
)

// PreApply implements typed.PreApplier. It makes the changes that server-side apply cannot make: it converts a
// VM that someone else created, and deletes the disks that must be recreated.
func (v *VM) PreApply(ctx context.Context, scope *typed.Scope, facts Facts, live engine.Snapshot) error {
	vm := live[v.Main()]
	if scope.IsBorrowed(vm) {
		return nil
	}
	if vm != nil {
		if err := v.convertAdopted(ctx, scope, vm); err != nil {
			return err
		}
	}
	outdated, err := v.disksToRecreate(ctx, scope, facts, live)
	if err != nil {
		return err
	}
	for _, d := range outdated {
		if err := scope.ApproveRecreation(v.dataVolumeID(d), []string{".spec"}); err != nil {
			return err
		}
	}
	if err := v.deleteDisks(ctx, scope, outdated, live); err != nil {
		return err
	}
	for _, d := range v.dataVolumeDisks() {
		if live[v.dataVolumeID(d)] != nil {
			continue
		}
		if err := v.waitForOldPVC(ctx, scope, d); err != nil {
			return err
		}
	}
	return nil
}

// convertAdopted replaces spec.running with runStrategy, because a VM cannot have both. It also turns the disks in
// dataVolumeTemplates into standalone DataVolumes. The templates are removed before the owner references, or else
// the VM controller would adopt the disks again.
func (v *VM) convertAdopted(ctx context.Context, scope *typed.Scope, vm *unstructured.Unstructured) error {
	if err := scope.Patch(ctx, v.Main(), v.conversionPatch); err != nil {
		return err
	}
	return parallel.Each(v.dataVolumeDisks(), func(d Disk) error {
		return scope.Patch(ctx, v.dataVolumeID(d), func(dataVolume *unstructured.Unstructured) typed.Fields {
			return removeOwnerPatch(dataVolume, vm.GetUID())
		})
	})
}

// conversionPatch returns nil if the VM has neither spec.running nor dataVolumeTemplates.
func (v *VM) conversionPatch(vm *unstructured.Unstructured) typed.Fields {
	spec := object.Map(vm.Object, "spec")
	if spec["running"] == nil && spec["dataVolumeTemplates"] == nil {
		return nil
	}
	return typed.Fields{"spec": typed.Fields{
		"running":             nil,
		"runStrategy":         cmp.Or(runStrategyOf(vm), v.runStrategy()),
		"dataVolumeTemplates": nil,
	}}
}

// removeOwnerPatch returns nil if the object has no reference to that owner.
func removeOwnerPatch(u *unstructured.Unstructured, owner types.UID) typed.Fields {
	isOwner := func(reference metav1.OwnerReference) bool { return reference.UID == owner }
	references := u.GetOwnerReferences()
	if !slices.ContainsFunc(references, isOwner) {
		return nil
	}
	return typed.Fields{"metadata": typed.Fields{"ownerReferences": slices.DeleteFunc(references, isOwner)}}
}

// disksToRecreate follows Preflight's decisions. A decision holds only for the very DataVolume that Preflight
// saw, so a DataVolume that has appeared since then is checked now.
func (v *VM) disksToRecreate(
	ctx context.Context, scope *typed.Scope, facts Facts, live engine.Snapshot,
) ([]Disk, error) {
	var outdated []Disk
	for _, d := range v.dataVolumeDisks() {
		dataVolume := live[v.dataVolumeID(d)]
		if dataVolume == nil || object.IsTerminating(dataVolume) {
			continue
		}
		fate, checked := facts.disks[dataVolume.GetUID()]
		if !checked {
			var err error
			_, fate, err = v.checkLiveDisk(ctx, scope, d)
			if err != nil {
				return nil, err
			}
		}
		if fate != diskStays {
			outdated = append(outdated, d)
		}
	}
	return outdated, nil
}

// deleteDisks deletes DataVolumes and their PVCs and stops the VM if it uses any. It restores the run strategy
// itself, even after a failure, because the apply would leave the VM stopped if ignore_fields lists runStrategy.
func (v *VM) deleteDisks(ctx context.Context, scope *typed.Scope, disks []Disk, live engine.Snapshot) (err error) {
	if len(disks) == 0 {
		return nil
	}
	instance, err := scope.Get(ctx, v.instanceID())
	if err != nil {
		return err
	}
	isInUse := func(d Disk) bool { return willAttach(instance, "", v.dataVolumeName(d)) }
	if vm := live[v.Main()]; vm != nil && slices.ContainsFunc(disks, isInUse) {
		defer func() { err = errors.Join(err, v.restoreRunStrategy(ctx, scope, vm)) }()
		if err := v.stop(ctx, scope); err != nil {
			return err
		}
	}
	for _, d := range disks {
		if err := handover.SpareVMSnapshots(ctx, scope, v.pvcID(d)); err != nil {
			return err
		}
	}
	// Preflight has asked for allow_data_loss wherever there is data.
	return parallel.Each(disks, func(d Disk) error {
		if err := scope.Discard(ctx, live[v.dataVolumeID(d)]); err != nil {
			return err
		}
		return v.waitForOldPVC(ctx, scope, d)
	})
}

func (v *VM) stop(ctx context.Context, scope *typed.Scope) error {
	if err := KeepMACAddresses(ctx, scope, v.Meta); err != nil {
		return err
	}
	if err := v.setRunStrategy(ctx, scope, virtv1.RunStrategyHalted); err != nil {
		return err
	}
	return scope.AwaitGone(ctx, v.instanceID())
}

// restoreRunStrategy works even after a timeout or Ctrl-C.
func (v *VM) restoreRunStrategy(ctx context.Context, scope *typed.Scope, before *unstructured.Unstructured) error {
	ctx, cancel := kube.CleanupContext(ctx, 30*time.Second)
	defer cancel()
	ctx = kube.WithRetryPolicy(ctx, kube.ShortRetry)
	return v.setRunStrategy(ctx, scope, cmp.Or(runStrategyOf(before), v.runStrategy()))
}

func (v *VM) setRunStrategy(ctx context.Context, scope *typed.Scope, strategy virtv1.VirtualMachineRunStrategy) error {
	return scope.Patch(ctx, v.Main(), func(*unstructured.Unstructured) typed.Fields {
		return typed.Fields{"spec": typed.Fields{"runStrategy": strategy}}
	})
}

// waitForOldPVC waits until the PVC of a deleted DataVolume has been garbage collected, so that a new DataVolume
// can use the name. It fails if the name belongs to a PVC that has no controller, and so will stay.
func (v *VM) waitForOldPVC(ctx context.Context, scope *typed.Scope, d Disk) error {
	pvc, err := scope.Get(ctx, v.pvcID(d))
	if pvc == nil {
		return err
	}
	if !object.IsTerminating(pvc) && metav1.GetControllerOf(pvc) == nil {
		return typed.InvalidArgument("disks", "%s: %s already exists, and does not belong to a DataVolume. "+
			"Set claim_name to use it as it is, or give the disk a different name", d.Name, v.pvcID(d))
	}
	return scope.AwaitGone(ctx, v.pvcID(d))
}
