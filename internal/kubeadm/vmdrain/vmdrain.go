// Package vmdrain gets the VMs of kubewright_kubevirt_vm ready for the drain of their node.
package vmdrain

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	virtv1 "kubevirt.io/api/core/v1"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/kubevirt"
)

var (
	vmKind       = virtv1.VirtualMachineGroupVersionKind.GroupKind()
	instanceKind = virtv1.VirtualMachineInstanceGroupVersionKind.GroupKind()
)

// Prepare stores the MAC addresses of the node's VMs, which a guest needs again after a drain has shut it off. It fails
// if the drain would migrate a VM at the cost of its snapshots.
func Prepare(ctx context.Context, run Kubectl, node string) error {
	onNode := fmt.Sprintf("[?(@.status.nodeName==%q)]", node)
	instances, err := run.list(ctx, instanceKind, "", kubevirt.VMLabel, onNode)
	if err != nil {
		return err
	}
	for _, instance := range instances {
		if migrates(instance) {
			if err := kubevirt.CheckStateMayMigrate(ctx, run, instance); err != nil {
				return err
			}
		}
		if err := keepMACAddresses(ctx, run, instance); err != nil {
			return fmt.Errorf("storing the MAC addresses of the VM %s/%s, without which its guest may lose its "+
				"network: %w", instance.GetNamespace(), instance.GetName(), err)
		}
	}
	return nil
}

func migrates(instance *unstructured.Unstructured) bool {
	strategy := virtv1.EvictionStrategy(object.String(instance.Object, "spec", "evictionStrategy"))
	_, refusal := kubevirt.MigrationRefusal(instance)
	return refusal == "" &&
		(strategy == virtv1.EvictionStrategyLiveMigrate || strategy == virtv1.EvictionStrategyLiveMigrateIfPossible)
}

// maxConflicts allows for KubeVirt, which may write the VM's status between our read and our patch. client-go's
// retry.OnError is not used, because it would replace a context's error with an earlier conflict.
const maxConflicts = 5

func keepMACAddresses(ctx context.Context, run Kubectl, instance *unstructured.Unstructured) error {
	id := typed.Meta{Namespace: instance.GetNamespace()}.ID(vmKind, instance.GetName())
	for conflicts := 0; ; conflicts++ {
		vm, err := run.Get(ctx, id)
		if vm == nil {
			return err
		}
		patch := kubevirt.KeepMACsPatch(vm, instance)
		if patch == nil {
			return nil
		}
		object.Merge(patch, typed.Fields{"metadata": typed.Fields{"resourceVersion": vm.GetResourceVersion()}})
		text, _ := json.Marshal(patch) // It was decoded from JSON.
		_, err = run(ctx, "patching "+id.String(), remote.Script(
			"kubectl patch %s %s --namespace %s --type merge --field-manager %s --patch %s",
			vmKind.String(), id.Name, id.Namespace, ownership.FieldManager, string(text)))
		if err == nil || !strings.Contains(err.Error(), "(Conflict)") || conflicts == maxConflicts {
			return err
		}
	}
}
