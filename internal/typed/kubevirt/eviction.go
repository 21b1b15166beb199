package kubevirt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	virtv1 "kubevirt.io/api/core/v1"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/kubevirt/macaddress"
)

// drainOutcomes says what a drain does to a VM that cannot migrate, for the strategies that ask for a migration.
var drainOutcomes = map[virtv1.EvictionStrategy]string{
	virtv1.EvictionStrategyLiveMigrate:           "a drain of its node cannot finish until the VM is stopped",
	virtv1.EvictionStrategyLiveMigrateIfPossible: "a drain of its node shuts the VM off",
}

func evictionStrategyOf(vm *unstructured.Unstructured) virtv1.EvictionStrategy {
	return virtv1.EvictionStrategy(object.String(templateSpec(vm), "evictionStrategy"))
}

// warnIfUnableToMigrate warns if the eviction strategy asks for a migration that would fail. The instance may be nil.
// If isOnline is false, it sends no requests.
func (v *VM) warnIfUnableToMigrate(
	ctx context.Context, scope *typed.Scope, vm, instance *unstructured.Unstructured, isOnline bool,
) {
	strategy := evictionStrategyOf(vm)
	outcome := drainOutcomes[strategy]
	if outcome == "" {
		return
	}
	pvcModes := map[string]string{}
	if isOnline {
		pvcModes = v.readAccessModes(ctx, scope)
	}
	if instance != nil {
		if err := CheckStateMayMigrate(ctx, scope, instance); errors.Is(err, errEndangersSnapshot) {
			scope.Warn(fmt.Sprintf("A drain may damage the snapshots of the VM %s", v.Name),
				"%s has the eviction strategy %s, but %s.", v.Main(), strategy, err)
		}
	}
	disks := v.diskObstacles(pvcModes)
	networks := networkObstacles(vm)
	obstacles := slices.Concat(disks, networks)
	isListed := map[string]bool{
		virtv1.VirtualMachineInstanceReasonDisksNotMigratable:     len(disks) > 0,
		virtv1.VirtualMachineInstanceReasonInterfaceNotMigratable: len(networks) > 0,
	}
	if reason, message := MigrationRefusal(instance); message != "" && !isListed[reason] {
		obstacles = append(obstacles, "KubeVirt says of the running instance: "+scope.Redact(vm, message))
	}
	if object.String(templateSpec(vm), "nodeSelector", corev1.LabelHostname) != "" {
		obstacles = append(obstacles, "It may run on only one node. Remove node, or the selector for a host name")
	}
	if len(obstacles) > 0 {
		scope.Warn(fmt.Sprintf("The VM %s cannot migrate", v.Name), "%s has the eviction strategy %s, but cannot "+
			"migrate, so %s.\n\n- %s", v.Main(), strategy, outcome, strings.Join(obstacles, "\n- "))
	}
}

// readAccessModes returns the access modes of the disks that do not declare any, by disk. It skips a PVC that it
// cannot read, because the result is only for a warning.
func (v *VM) readAccessModes(ctx context.Context, scope *typed.Scope) map[string]string {
	modes := map[string]string{}
	for _, d := range v.Disks {
		if !d.hasPVC() || d.AccessModes != "" {
			continue
		}
		if pvc, _ := scope.Get(ctx, v.pvcID(d)); pvc != nil {
			modes[d.Name] = JoinAccessModes(typed.FromFields[corev1.PersistentVolumeClaim](pvc.Object).Spec.AccessModes)
		}
	}
	return modes
}

func (v *VM) diskObstacles(pvcModes map[string]string) []string {
	const shared = string(corev1.ReadWriteMany)
	var obstacles []string
	for _, d := range v.Disks {
		modes, isRead := pvcModes[d.Name]
		switch {
		case strings.Contains(modes, shared) || strings.Contains(d.AccessModes, shared):
		case d.isDataVolume():
			obstacles = append(obstacles, fmt.Sprintf("The disk %s can be used on only one node. It needs "+
				"access_modes = [%q], and a StorageClass that offers that", d.Name, shared))
		case isRead:
			obstacles = append(obstacles, fmt.Sprintf("The disk %s can be used on only one node. Its claim_name "+
				"must name a PVC with the access mode %s", d.Name, shared))
		}
	}
	return obstacles
}

// networkObstacles is narrower than macaddress.IsBridgedToPod, because KubeVirt does migrate a VM that is bridged to a
// default Multus network.
func networkObstacles(vm *unstructured.Unstructured) []string {
	annotations := object.Map(vm.Object, "spec", "template", "metadata", "annotations")
	if annotations[virtv1.AllowPodBridgeNetworkLiveMigrationAnnotation] != nil {
		return nil
	}
	for _, device := range macaddress.Interfaces(vm) {
		name := object.String(device, "name")
		isOnPodNetwork := object.FindByName(object.Maps(templateSpec(vm), "networks"), name)["pod"] != nil
		if isOnPodNetwork && device["bridge"] != nil {
			const format = `The interface %s is bridged to the pod network. Set its binding to "masquerade"`
			return []string{fmt.Sprintf(format, name)}
		}
	}
	return nil
}

// MigrationRefusal returns KubeVirt's reason why an instance cannot migrate, if any. The instance may be nil.
func MigrationRefusal(instance *unstructured.Unstructured) (reason, message string) {
	if instance == nil {
		return "", ""
	}
	for _, condition := range object.Maps(instance.Object, "status", "conditions") {
		if condition["type"] == string(virtv1.VirtualMachineInstanceIsMigratable) && condition["status"] == "False" {
			reason = object.String(condition, "reason")
			return reason, cmp.Or(object.String(condition, "message"), reason)
		}
	}
	return "", ""
}
