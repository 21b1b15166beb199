package kubevirt

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// RestoreAnnotation is on a VM while a restore replaces its disks. The package vmsnapshot defines its content.
const RestoreAnnotation = "kubewright.io/restore"

// CheckNotRestoring fails if only some of a VM's disks may have been restored, so that it must not be started or
// saved. The VM may be nil.
func CheckNotRestoring(vm *unstructured.Unstructured) error {
	if vm == nil || vm.GetAnnotations()[RestoreAnnotation] == "" {
		return nil
	}
	return fmt.Errorf("a restore of %s has not finished. If it is no longer running, "+
		"finish it with terraform apply -invoke for its kubewright_restore_vm action", object.IDOf(vm))
}

// AwaitRunning waits until a VM that has been told to start is running.
func AwaitRunning(ctx context.Context, scope *typed.Scope, meta typed.Meta) error {
	v := &VM{Meta: meta}
	return v.explain(ctx, scope, v.waitForPowerState(ctx, scope, true, ""))
}
