package kubevirt

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/handover"
)

// Destroy implements typed.Reconciler. It waits until the PVCs are gone, so that a new VM with the same name
// does not find them.
func (v *VM) Destroy(ctx context.Context, scope *typed.Scope) error {
	scope.CoManager = v.disksKeptOnDestroy()
	pvcs, err := v.pvcsToBeDeleted(ctx, scope)
	if err != nil {
		return err
	}
	live, err := v.readLive(ctx, scope)
	if err != nil {
		return err
	}
	var statePVCs []object.ID
	if scope.WillDelete(live.vm) {
		statePVCs, err = v.prepareDeletion(ctx, scope, live)
		if err != nil {
			return err
		}
		if err := handover.SpareVMSnapshots(ctx, scope, statePVCs...); err != nil {
			return err
		}
	}
	// The VM is deleted first. Its finalizer waits for the guest to shut down.
	if err := scope.Remove(ctx, vmKind.GroupKind()); err != nil {
		return err
	}
	if err := handover.SpareVMSnapshots(ctx, scope, pvcs...); err != nil {
		return err
	}
	if err := scope.Remove(ctx); err != nil {
		return fmt.Errorf("the VM was deleted, but some of its other objects were not: %w", err)
	}
	return scope.AwaitGone(ctx, append(pvcs, statePVCs...)...)
}

// PrePrune implements typed.PrePruner. It keeps the volume of a removed disk for its snapshots, as Destroy does.
func (v *VM) PrePrune(ctx context.Context, scope *typed.Scope, obsolete []*unstructured.Unstructured) error {
	return handover.SpareVMSnapshots(ctx, scope, v.pvcsDeletedWith(scope, obsolete)...)
}

// prepareDeletion saves what the disks that stay need from the VM. It returns the PVCs that are deleted with the VM.
func (v *VM) prepareDeletion(ctx context.Context, scope *typed.Scope, live liveVM) ([]object.ID, error) {
	// An imported VM that was never applied still owns the DataVolumes from its dataVolumeTemplates. Deleting the
	// VM would delete them, even if they have keep = true.
	if object.Field(live.vm.Object, "spec", "dataVolumeTemplates") != nil {
		if err := v.convertAdopted(ctx, scope, live.vm); err != nil {
			return nil, err
		}
	}
	if err := v.recordMACsOnKeptDisks(ctx, scope, live); err != nil {
		return nil, err
	}
	return v.releaseStatePVCs(ctx, scope, live.vm)
}

// pvcsToBeDeleted returns the PVCs that the garbage collector will delete with the DataVolumes.
func (v *VM) pvcsToBeDeleted(ctx context.Context, scope *typed.Scope) ([]object.ID, error) {
	var deleted []*unstructured.Unstructured
	for id := range scope.Inventory.Records {
		if id.GroupKind() != dataVolumeKind.GroupKind() {
			continue
		}
		dataVolume, err := scope.Get(ctx, id)
		if err != nil {
			return nil, err
		}
		if scope.WillDelete(dataVolume) && !scope.CoManager.Keeps(dataVolume) {
			deleted = append(deleted, dataVolume)
		}
	}
	return v.pvcsDeletedWith(scope, deleted), nil
}

func (v *VM) pvcsDeletedWith(scope *typed.Scope, deleted []*unstructured.Unstructured) (pvcs []object.ID) {
	if scope.LeavesDependents() {
		return nil
	}
	for _, id := range typed.IDsOf(deleted) {
		if id.GroupKind() == dataVolumeKind.GroupKind() {
			pvcs = append(pvcs, v.ID(object.PVC, id.Name))
		}
	}
	return pvcs
}
