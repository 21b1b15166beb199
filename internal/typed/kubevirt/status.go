package kubevirt

import (
	"cmp"
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	virtv1 "kubevirt.io/api/core/v1"

	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/expose"
)

// Status is what the cluster says of a VM.
type Status struct {
	Summary, Address string
	RestartRequired  bool
	Endpoints        []expose.Endpoint
}

const restartCondition = string(virtv1.VirtualMachineRestartRequired)

func statusOf(vm *unstructured.Unstructured) string {
	return object.Text(vm.Object, "status", "printableStatus")
}

// needsRestart adds what KubeVirt does not compare: the cloud-init data, the label that the Service
// selects by, and the node. It takes another selector for live, although no migration may follow.
func (v *VM) needsRestart(ctx context.Context, scope *typed.Scope, vm, instance *unstructured.Unstructured) bool {
	selector, _, _ := unstructured.NestedStringMap(vm.Object, "spec", "template", "spec", "nodeSelector")
	if name := object.Text(instance.Object, "status", "nodeName"); name != "" && len(selector) > 0 {
		if node, _ := scope.Get(ctx, object.ID{Kind: object.Node.Kind, Name: name}); node != nil && !labels.SelectorFromSet(selector).Matches(labels.Set(node.GetLabels())) {
			return true
		}
	}
	return len(readiness.Holding(vm, restartCondition)) > 0 || (v.Service != nil && instance.GetLabels()[vmLabel] == "") ||
		object.Text(vm.Object, "spec", "template", "metadata", "annotations", cloudInitAnnotation) != instance.GetAnnotations()[cloudInitAnnotation]
}

func podNetworkOf(instance *unstructured.Unstructured) string {
	for _, network := range object.Maps(instance.Object, "spec", "networks") {
		if network["pod"] != nil {
			return object.Text(network, "name")
		}
	}
	return ""
}

// addressOf goes by name, as the interfaces come in any order and include the guest's own.
func addressOf(instance *unstructured.Unstructured) string {
	network := podNetworkOf(instance)
	for _, first := range object.Maps(instance.Object, "spec", "networks") {
		network = cmp.Or(network, object.Text(first, "name"))
	}
	for _, device := range object.Maps(instance.Object, "status", "interfaces") {
		if device["name"] == network {
			return object.Text(device, "ipAddress")
		}
	}
	return ""
}

// Observe implements typed.Reconciler.
func (v *VM) Observe(ctx context.Context, scope *typed.Scope, main *unstructured.Unstructured) (status Status, findings []drift.Finding, err error) {
	if main == nil {
		return status, nil, nil
	}
	instance, err := scope.Get(ctx, v.instanceID())
	if err != nil {
		return status, nil, err
	}
	var node string
	if status.Summary = statusOf(main); instance != nil {
		node, status.Address, status.RestartRequired = object.Text(instance.Object, "status", "nodeName"), addressOf(instance), v.needsRestart(ctx, scope, main, instance)
	}
	if v.Service != nil {
		if status.Endpoints, err = expose.Endpoints(ctx, scope, v.Meta, node); err != nil {
			return status, nil, err
		}
	}
	if scope.Shares(main) {
		return status, nil, nil
	}
	if findings, err = v.diskDrift(ctx, scope); status.RestartRequired && v.RestartOnChange && v.Running {
		findings = append(findings, drift.Problemf(v.Main(), "it needs a restart"))
	}
	return status, findings, err
}
