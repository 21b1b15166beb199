package readiness

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// conventional returns an object whose status has only what kstatus reads of any kind, in the
// types that it expects. One odd field would make it fail, and hide what the others say.
func conventional(u *unstructured.Unstructured) *unstructured.Unstructured {
	var conditions []any
	for _, c := range conditionsOf(u) {
		conditions = append(conditions,
			map[string]any{"type": c.kind, "status": c.status, "reason": c.reason, "message": c.message})
	}
	status := map[string]any{"conditions": conditions}
	if generation, ok := generationIn(u, object.Map(u.Object, "status")); ok {
		status["observedGeneration"] = generation
	}
	content := maps.Clone(u.Object)
	content["status"] = status
	return &unstructured.Unstructured{Object: content}
}

// generationIn reads the observedGeneration of a status or a condition. Argo Rollouts writes it as
// text, and once wrote a hash there, which may be all digits but is no generation of the object.
func generationIn(u *unstructured.Unstructured, fields map[string]any) (int64, bool) {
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

// isStale reports whether a status or a condition speaks of an earlier generation.
func isStale(u *unstructured.Unstructured, fields map[string]any) bool {
	observed, _ := generationIn(u, fields)
	return observed > 0 && observed < u.GetGeneration()
}

// conditionsOf reads a list of conditions, a single one, or a map of them by type.
func conditionsOf(u *unstructured.Unstructured) []condition {
	var conditions []condition
	add := func(kind string, fields map[string]any) {
		if kind != "" {
			conditions = append(conditions, condition{
				kind: kind, status: conditionStatus(fields["status"]), stale: isStale(u, fields),
				reason: object.Text(fields, "reason"), message: object.Text(fields, "message"),
			})
		}
	}
	byType := object.Map(u.Object, "status", "conditions")
	for _, fields := range append(object.Maps(u.Object, "status", "conditions"), byType) {
		add(object.Text(fields, "type"), fields)
	}
	for _, kind := range slices.Sorted(maps.Keys(byType)) {
		if fields := object.Map(byType, kind); fields["status"] != nil {
			add(kind, fields)
		}
	}
	return conditions
}

// conditionStatus spells true and false as the convention does, also if they are booleans.
func conditionStatus(value any) string {
	switch text := fmt.Sprint(value); {
	case value == nil:
		return "Unknown"
	case strings.EqualFold(text, "true"):
		return "True"
	case strings.EqualFold(text, "false"):
		return "False"
	default:
		return text
	}
}
