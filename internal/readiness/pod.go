package readiness

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// PodTrouble says why a pod is not ready.
func PodTrouble(pod *unstructured.Unstructured) string {
	if scheduled, ok := conditionOf(pod, "PodScheduled"); ok && scheduled.status == "False" {
		return withMessage(scheduled.reason, scheduled.message)
	}
	var troubles []string
	for _, container := range containerStatuses(pod) {
		if trouble := containerTrouble(container); trouble != "" {
			troubles = append(troubles, fmt.Sprintf("container %s: %s", object.Text(container, "name"), trouble))
		}
	}
	status := object.Map(pod.Object, "status")
	return cmp.Or(strings.Join(troubles, "; "),
		withMessage(cmp.Or(object.Text(status, "reason"), object.Text(status, "phase"), "Pending"), object.Text(status, "message")))
}

// containerTrouble leaves out the termination message, which is the program's own output.
func containerTrouble(container map[string]any) string {
	if waiting := object.Map(container, "state", "waiting"); waiting != nil {
		trouble := withMessage(object.Text(waiting, "reason"), object.Text(waiting, "message"))
		if last := object.Map(container, "lastState", "terminated"); last != nil {
			trouble += " (last run: " + exit(last) + ")"
		}
		return trouble
	}
	if ended := object.Map(container, "state", "terminated"); ended != nil {
		if object.Integer(ended, "exitCode") == 0 {
			return ""
		}
		return exit(ended)
	}
	if container["ready"] != true {
		return "running, but not ready"
	}
	return ""
}

func exit(terminated map[string]any) string {
	return fmt.Sprintf("%s, exit code %d", object.Text(terminated, "reason"), object.Integer(terminated, "exitCode"))
}

func withMessage(reason, message string) string {
	if message == "" {
		return reason
	}
	return reason + ": " + message
}

func containerStatuses(pod *unstructured.Unstructured) []map[string]any {
	return slices.Concat(object.Maps(pod.Object, "status", "initContainerStatuses"), object.Maps(pod.Object, "status", "containerStatuses"))
}

// Hopeless reports whether a pod has an image name that can never be pulled and that its workload
// still asks for. A pod of an earlier revision is about to be replaced, and does not count.
func Hopeless(pod, workload *unstructured.Unstructured) bool {
	spec := object.Map(workload.Object, "spec", "template", "spec")
	if spec == nil {
		spec = object.Map(workload.Object, "spec")
	}
	for _, status := range containerStatuses(pod) {
		for _, container := range slices.Concat(object.Maps(spec, "initContainers"), object.Maps(spec, "containers")) {
			if object.Text(status, "state", "waiting", "reason") == "InvalidImageName" && status["image"] == container["image"] {
				return true
			}
		}
	}
	return false
}
