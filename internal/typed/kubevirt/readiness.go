package kubevirt

import (
	"context"
	"log/slog"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	virtv1 "kubevirt.io/api/core/v1"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// generationSeen waits until the VM controller has seen the latest spec. It reads desiredGeneration, which
// KubeVirt updates only while the VM has an instance.
func generationSeen(vm *unstructured.Unstructured) readiness.Result {
	status := object.Map(vm.Object, "status")
	if status["created"] == true && object.Int64(status, "desiredGeneration") < vm.GetGeneration() {
		return readiness.NotObserved(vm)
	}
	return readiness.Done
}

// instanceRunning waits for a ready instance other than the replaced instance. The guest may still be booting.
func instanceRunning(replaced types.UID) readiness.Rule {
	return func(instance *unstructured.Unstructured) readiness.Result {
		switch {
		case instance.GetUID() == replaced || object.IsTerminating(instance):
			return readiness.Waiting("the previous instance is still shutting down")
		case !hasCondition(instance, "Ready"):
			return readiness.Waiting("its phase is %s", phaseOf(instance))
		case podNetworkName(instance) == "" || ipAddressOf(instance) != "":
			return readiness.Done
		case hasCondition(instance, agentConnected): // KubeVirt drops the pod's address if the guest has none.
			return guestLacksAddress
		default:
			return readiness.Waiting("it has no IP address yet")
		}
	}
}

// statusCaughtUp waits until the VM's status shows that its instance has started, stopped or been restarted.
func statusCaughtUp(running, restarted bool) readiness.Rule {
	return func(vm *unstructured.Unstructured) readiness.Result {
		ready := object.Field(vm.Object, "status", "ready") == true
		provisioning := printableStatus(vm) == string(virtv1.VirtualMachineStatusProvisioning)
		if ready != running || provisioning || (restarted && hasCondition(vm, restartRequired)) {
			return readiness.Waiting("its status is still %s", printableStatus(vm))
		}
		return readiness.Done
	}
}

// diskPopulated waits until CDI has populated a DataVolume, and logs the progress. A DataVolume that waits for
// its first consumer counts as ready, unless inUse says that the VM is about to be that consumer.
func diskPopulated(ctx context.Context, inUse map[string]bool) readiness.Rule {
	return func(dataVolume *unstructured.Unstructured) readiness.Result {
		phase := phaseOf(dataVolume)
		progress := object.String(dataVolume.Object, "status", "progress")
		slog.InfoContext(ctx, "populating a disk", "disk", dataVolume.GetName(), "phase", phase, "progress", progress)

		result := readiness.Evaluate(dataVolume)
		if result.State == readiness.Ready {
			if phase == "Succeeded" || !inUse[dataVolume.GetName()] {
				return result
			}
			result = readiness.Waiting("its phase is %s", phase)
		}
		if progress != "" && progress != "N/A" {
			result.Reason += ", at " + progress
		}
		result.Reason += importProblems(dataVolume)
		return result
	}
}

// importProblems leaves out the condition Bound once the importer has run. On a CSI class, the PVC is bound only after
// the import, and until then that condition repeats an event which may be out of date.
func importProblems(dataVolume *unstructured.Unstructured) string {
	if phase := phaseOf(dataVolume); phase == "ImportInProgress" || phase == "Failed" {
		if problem := conditionProblems(dataVolume, "Running"); problem != "" {
			return problem
		}
	}
	return conditionProblems(dataVolume, "Bound", "Running")
}

// pvcExpanded waits for the volume to grow, but not for its filesystem, which grows only while it is mounted.
func pvcExpanded(live *unstructured.Unstructured) readiness.Result {
	pvc := typed.FromFields[corev1.PersistentVolumeClaim](live.Object)
	capacity := pvc.Status.Capacity.Storage()
	if capacity.Cmp(*pvc.Spec.Resources.Requests.Storage()) < 0 && !hasCondition(live, "FileSystemResizePending") {
		return readiness.Waiting("its volume still has %s", capacity)
	}
	return readiness.Done
}
