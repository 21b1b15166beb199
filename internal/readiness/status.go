package readiness

import (
	"maps"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// withNormalizedStatus returns a shallow copy whose status has only the fields that the generic kstatus rules
// read, in the types that they expect. Otherwise one malformed field would make kstatus fail and hide the rest.
func withNormalizedStatus(u *unstructured.Unstructured) *unstructured.Unstructured {
	var conditions []any
	for _, c := range readConditions(u) {
		conditions = append(conditions, map[string]any{
			"type":    c.conditionType,
			"status":  c.status,
			"reason":  c.reason,
			"message": c.message,
		})
	}
	status := map[string]any{"conditions": conditions}
	if generation, ok := observedGeneration(u, object.Map(u.Object, "status")); ok {
		status["observedGeneration"] = generation
	}
	content := maps.Clone(u.Object)
	content["status"] = status
	return &unstructured.Unstructured{Object: content}
}

// observedGeneration reads that field from a status or a condition. Argo Rollouts writes it as a string,
// and its older versions wrote a hash, so a string counts only if it is a plausible generation.
func observedGeneration(u *unstructured.Unstructured, fields map[string]any) (int64, bool) {
	switch observed := fields["observedGeneration"].(type) {
	case int64:
		return observed, true
	case string:
		generation, err := strconv.ParseInt(observed, 10, 64)
		return generation, err == nil && generation > 0 && generation <= u.GetGeneration()
	default:
		return 0, false
	}
}

// isStale reports whether a status or a condition describes an earlier generation.
func isStale(u *unstructured.Unstructured, fields map[string]any) bool {
	observed, _ := observedGeneration(u, fields)
	return observed > 0 && observed < u.GetGeneration()
}

// isObserved reports whether a built-in workload's status describes its current generation.
func isObserved(u *unstructured.Unstructured) bool {
	return statusCount(u, "observedGeneration") >= u.GetGeneration()
}

func statusCount(u *unstructured.Unstructured, field string) int64 {
	return object.Int64(u.Object, "status", field)
}
