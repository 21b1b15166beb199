package kubevirt

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// Destroy implements typed.Reconciler. It returns once the claims are gone, so that a new VM of this name meets none.
func (v *VM) Destroy(ctx context.Context, scope *typed.Scope) error {
	partner := keeper{vm: v.Name}
	for _, d := range v.ownDisks() {
		if d.Keep {
			partner.unmarked = append(partner.unmarked, v.diskID(d).Name)
		}
	}
	scope.CoManager = partner
	var claims []object.ID
	for id := range scope.Inventory.Records {
		if id.GroupKind() != diskKind.GroupKind() {
			continue
		}
		if live, err := scope.Get(ctx, id); err != nil {
			return err
		} else if scope.WillDelete(live) && !scope.CoManager.Keeps(live) && scope.DeleteOptions.Propagation != metav1.DeletePropagationOrphan {
			claims = append(claims, v.ID(object.Claim, id.Name))
		}
	}
	vm, err := scope.Get(ctx, v.Main())
	if err != nil {
		return err
	}
	if scope.WillDelete(vm) && object.Field(vm.Object, "spec", "dataVolumeTemplates") != nil { // It was imported, and would take kept disks along.
		if err := v.takeOver(ctx, scope, vm); err != nil {
			return err
		}
	}
	if err := scope.Remove(ctx, vmKind.GroupKind()); err != nil { // Its finalizer waits for the guest to shut down.
		return err
	}
	if err := scope.Remove(ctx); err != nil {
		return fmt.Errorf("the VM is gone, but not all that it had: %w", err)
	}
	return scope.AwaitGone(ctx, claims...)
}

// keeper is an engine.Partner: it spares the disks that are marked to be kept, and gives them to the next VM of that name.
type keeper struct {
	vm string
	// unmarked are disks to keep that a failed apply may not have marked.
	unmarked []string
}

func (k keeper) Keeps(u *unstructured.Unstructured) bool {
	isKept := u.GetAnnotations()[keepAnnotation] != "" || slices.Contains(k.unmarked, u.GetName())
	return isKept && u.GroupVersionKind().GroupKind() == diskKind.GroupKind()
}

func (k keeper) Assigns(live *unstructured.Unstructured) bool {
	return k.Keeps(live) && live.GetLabels()[vmLabel] == k.vm && live.GetLabels()[ownership.Label] == ""
}

func (keeper) IsFieldManager(string) bool { return false }

func (keeper) HelmRelease() string { return "" }
