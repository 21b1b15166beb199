package kubevirt

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// Destroy implements typed.Reconciler. It waits until the PVCs are gone, so that a new VM with the same name
// does not find them.
func (v *VM) Destroy(ctx context.Context, scope *typed.Scope) error {
	scope.CoManager = v.disksKeptOnDestroy()
	pvcs, err := v.pvcsToBeDeleted(ctx, scope)
	if err != nil {
		return err
	}
	vm, err := scope.Get(ctx, v.Main())
	if err != nil {
		return err
	}
	// An imported VM that was never applied still owns the DataVolumes from its dataVolumeTemplates. Deleting the
	// VM would delete them, even if they have keep = true.
	if scope.WillDelete(vm) && object.Field(vm.Object, "spec", "dataVolumeTemplates") != nil {
		if err := v.convertAdopted(ctx, scope, vm); err != nil {
			return err
		}
	}
	// The VM is deleted first. Its finalizer waits for the guest to shut down.
	if err := scope.Remove(ctx, vmKind.GroupKind()); err != nil {
		return err
	}
	if err := scope.Remove(ctx); err != nil {
		return fmt.Errorf("the VM was deleted, but some of its other objects were not: %w", err)
	}
	return scope.AwaitGone(ctx, pvcs...)
}

// pvcsToBeDeleted returns the PVCs that the garbage collector will delete with the DataVolumes.
func (v *VM) pvcsToBeDeleted(ctx context.Context, scope *typed.Scope) ([]object.ID, error) {
	if scope.DeleteOptions.Propagation == metav1.DeletePropagationOrphan {
		return nil, nil
	}
	var pvcs []object.ID
	for id := range scope.Inventory.Records {
		if id.GroupKind() != dataVolumeKind.GroupKind() {
			continue
		}
		dataVolume, err := scope.Get(ctx, id)
		if err != nil {
			return nil, err
		}
		if scope.WillDelete(dataVolume) && !scope.CoManager.Keeps(dataVolume) {
			pvcs = append(pvcs, v.ID(object.PVC, id.Name))
		}
	}
	return pvcs, nil
}
