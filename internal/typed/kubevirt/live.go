package kubevirt

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// liveVM is a VM as it is on the cluster. Either object may be nil.
type liveVM struct {
	vm, instance *unstructured.Unstructured
	// isApplied is true if the resource owns the VM, and has not just imported it.
	isApplied bool
}

func (v *VM) readLive(ctx context.Context, scope *typed.Scope) (liveVM, error) {
	vm, err := scope.Get(ctx, v.Main())
	if vm == nil {
		return liveVM{}, err
	}
	instance, err := scope.Get(ctx, v.instanceID())
	isApplied := scope.Inventory.Owns(vm) && !scope.Inventory.Records[v.Main()].Imported
	return liveVM{vm: vm, instance: instance, isApplied: isApplied}, err
}

func (l liveVM) hasStarted() bool { return l.instance != nil && hasStarted(l.instance) }

// templateSpec returns the spec that a VM gives its instances.
func templateSpec(vm *unstructured.Unstructured) typed.Fields {
	return object.Map(vm.Object, "spec", "template", "spec")
}
