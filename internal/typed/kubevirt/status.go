package kubevirt

import (
	"cmp"
	"context"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	virtv1 "kubevirt.io/api/core/v1"

	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/expose"
)

// Status is the observed state of a VM.
type Status struct {
	// Summary is KubeVirt's printableStatus, such as Running or Stopped.
	Summary string
	// IPAddress is empty while the VM has no address.
	IPAddress       string
	Interfaces      []Interface
	RestartRequired bool
	Endpoints       []expose.Endpoint
}

// Observe implements typed.Reconciler. A pending expansion is drift, and so is a pending restart if RestartOnChange
// is true.
func (v *VM) Observe(
	ctx context.Context, scope *typed.Scope, vm *unstructured.Unstructured,
) (Status, []drift.Finding, error) {
	if vm == nil {
		return Status{}, nil, nil
	}
	instance, err := scope.Get(ctx, v.instanceID())
	if err != nil {
		return Status{}, nil, err
	}
	status, err := v.readStatus(ctx, scope, vm, instance)
	if err != nil || scope.IsBorrowed(vm) {
		return status, nil, err
	}
	scope.Observations = map[object.ID]string{}
	capacities, findings, err := v.observeDisks(ctx, scope)
	lacksMAC := v.lacksMAC(liveVM{vm: vm, instance: instance, isApplied: true})
	scope.Observations[v.Main()] = observation{Capacities: capacities, LacksMAC: lacksMAC}.String()
	if status.RestartRequired && v.RestartOnChange && v.Running {
		findings = append(findings, drift.Problemf(v.Main(), "it needs a restart"))
	}
	return status, findings, err
}

// observeDisks returns the capacities of the declared disks, and reports those that are still smaller than their spec.
func (v *VM) observeDisks(
	ctx context.Context, scope *typed.Scope,
) (map[string]resource.Quantity, []drift.Finding, error) {
	capacities := map[string]resource.Quantity{}
	var findings []drift.Finding
	for _, d := range v.dataVolumeDisks() {
		live, err := v.observeDisk(ctx, scope, d)
		if err != nil {
			return capacities, nil, err
		}
		if live == nil {
			continue
		}
		id := v.dataVolumeID(d)
		capacities[id.Name] = live.Capacity
		if live.isSmallerThan(d) {
			findings = append(findings, drift.Problemf(id, "it has not grown from %s yet", &live.Capacity))
		}
	}
	// After a failed update, the inventory may have disks that the spec in state lacks.
	for _, id := range scope.Inventory.IDs() {
		if _, isDeclared := v.findDisk(id.Name); isDeclared || id.GroupKind() != dataVolumeKind.GroupKind() {
			continue
		}
		if _, err := v.observeDisk(ctx, scope, Disk{DataVolumeName: id.Name}); err != nil {
			return capacities, nil, err
		}
	}
	return capacities, findings, nil
}

// observeDisk is like readDisk, and records the settings of an unfinished import for AmendChanges.
func (v *VM) observeDisk(ctx context.Context, scope *typed.Scope, d Disk) (*liveDisk, error) {
	live, err := v.readDisk(ctx, scope, d)
	if live == nil || !live.awaitsImage() {
		return live, err
	}
	var hashes []string
	for _, settings := range live.startedWith() {
		hashes = append(hashes, drift.Hash(scope.Inventory.Owner, settings))
	}
	scope.Observations[v.dataVolumeID(d)] = strings.Join(hashes, " ")
	return live, nil
}

func (v *VM) readStatus(
	ctx context.Context, scope *typed.Scope, vm, instance *unstructured.Unstructured,
) (status Status, err error) {
	status = Status{Summary: printableStatus(vm), Interfaces: liveVM{vm: vm, instance: instance}.interfaces()}
	var nodeName string
	if instance != nil {
		nodeName = nodeNameOf(instance)
		status.IPAddress = ipAddressOf(instance)
		status.RestartRequired = v.needsRestart(vm, instance, v.readStart(ctx, scope, vm, instance))
	}
	if v.Service != nil {
		status.Endpoints, err = expose.ReadEndpoints(ctx, scope, v.Meta, nodeName)
	}
	return status, err
}

// ipAddressOf returns the instance's address on the pod network, or else on its first network.
func ipAddressOf(instance *unstructured.Unstructured) string {
	networks := object.Maps(instance.Object, "spec", "networks")
	if len(networks) == 0 {
		return ""
	}
	name := cmp.Or(podNetworkName(instance), object.String(networks[0], "name"))
	return object.String(interfaceStatus(instance, name), "ipAddress")
}

// podNetworkName returns "" if the instance is not on the pod network.
func podNetworkName(instance *unstructured.Unstructured) string {
	for _, network := range object.Maps(instance.Object, "spec", "networks") {
		if network["pod"] != nil {
			return object.String(network, "name")
		}
	}
	return ""
}

func printableStatus(vm *unstructured.Unstructured) string {
	return object.String(vm.Object, "status", "printableStatus")
}

// runStrategyOf returns "" for a VM that uses the deprecated spec.running.
func runStrategyOf(vm *unstructured.Unstructured) virtv1.VirtualMachineRunStrategy {
	return virtv1.VirtualMachineRunStrategy(object.String(vm.Object, "spec", "runStrategy"))
}

func nodeNameOf(instance *unstructured.Unstructured) string {
	return object.String(instance.Object, "status", "nodeName")
}

func phaseOf(u *unstructured.Unstructured) string { return object.String(u.Object, "status", "phase") }

// hasCondition reports whether the condition is true.
func hasCondition(u *unstructured.Unstructured, conditionType string) bool {
	return len(readiness.TrueConditions(u, conditionType)) > 0
}
