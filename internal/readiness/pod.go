package readiness

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// PodNotReadyReason explains why a pod is not ready.
func PodNotReadyReason(pod *unstructured.Unstructured) string {
	scheduled, ok := findCondition(pod, "PodScheduled")
	if ok && scheduled.status == "False" {
		return withMessage(scheduled.reason, scheduled.message)
	}
	var problems []string
	for _, container := range containerStatuses(pod) {
		if problem := containerProblem(container); problem != "" {
			problems = append(problems, fmt.Sprintf("container %s: %s", object.String(container, "name"), problem))
		}
	}
	if len(problems) > 0 {
		return strings.Join(problems, "; ")
	}
	status := object.Map(pod.Object, "status")
	reason := cmp.Or(object.String(status, "reason"), object.String(status, "phase"), "Pending")
	return withMessage(reason, object.String(status, "message"))
}

// containerProblem explains why a container is not ready, or returns "" if it is ready or has succeeded.
// It omits the termination message, which is the program's own output and may contain a secret.
func containerProblem(container map[string]any) string {
	if waiting := object.Map(container, "state", "waiting"); waiting != nil {
		problem := withMessage(object.String(waiting, "reason"), object.String(waiting, "message"))
		if last := object.Map(container, "lastState", "terminated"); last != nil {
			problem += " (last run: " + describeExit(last) + ")"
		}
		return problem
	}
	if terminated := object.Map(container, "state", "terminated"); terminated != nil {
		if object.Int64(terminated, "exitCode") == 0 {
			return ""
		}
		return describeExit(terminated)
	}
	if container["ready"] != true {
		return "running, but not ready"
	}
	return ""
}

func describeExit(terminated map[string]any) string {
	return fmt.Sprintf("%s, exit code %d", object.String(terminated, "reason"), object.Int64(terminated, "exitCode"))
}

func withMessage(reason, message string) string {
	if message == "" {
		return reason
	}
	return reason + ": " + message
}

func containerStatuses(pod *unstructured.Unstructured) []map[string]any {
	status := object.Map(pod.Object, "status")
	return slices.Concat(object.Maps(status, "initContainerStatuses"), object.Maps(status, "containerStatuses"))
}

// HasInvalidImage reports whether a pod has an invalid image name that is still in its workload's spec.
// A pod from an earlier revision does not count, because it is about to be replaced.
func HasInvalidImage(pod, workload *unstructured.Unstructured) bool {
	spec := object.Map(workload.Object, "spec", "template", "spec")
	if spec == nil {
		spec = object.Map(workload.Object, "spec")
	}
	containers := slices.Concat(object.Maps(spec, "initContainers"), object.Maps(spec, "containers"))
	for _, status := range containerStatuses(pod) {
		if object.String(status, "state", "waiting", "reason") != "InvalidImageName" {
			continue
		}
		for _, container := range containers {
			if status["image"] == container["image"] {
				return true
			}
		}
	}
	return false
}
