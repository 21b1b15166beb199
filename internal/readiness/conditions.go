package readiness

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// Condition returns a rule that waits for a condition to have the wanted status in the current generation.
func Condition(conditionType, want string) Rule {
	return func(u *unstructured.Unstructured) Result {
		found, ok := findCondition(u, conditionType)
		switch {
		case !ok:
			return missingCondition(u, conditionType)
		case !strings.EqualFold(found.status, want):
			return Waiting("%s", found)
		case found.stale || isStale(u, object.Map(u.Object, "status")):
			return NotObserved(u)
		default:
			return Done
		}
	}
}

// missingCondition names the conditions that do exist, which helps the user to spot a misspelling.
func missingCondition(u *unstructured.Unstructured, conditionType string) Result {
	var existing []string
	for _, c := range readConditions(u) {
		existing = append(existing, c.conditionType)
	}
	if len(existing) == 0 {
		return Waiting("it has no condition %s yet", conditionType)
	}
	return Waiting("it has no condition %s yet, only %s", conditionType, strings.Join(existing, ", "))
}

// TrueConditions returns a description of each of the given conditions that is true.
func TrueConditions(u *unstructured.Unstructured, conditionTypes ...string) []string {
	var descriptions []string
	for _, conditionType := range conditionTypes {
		c, ok := findCondition(u, conditionType)
		if ok && c.status == "True" {
			descriptions = append(descriptions, c.String())
		}
	}
	return descriptions
}

type condition struct {
	conditionType string
	status        string
	reason        string
	message       string
	// stale means that the condition describes an earlier generation.
	stale bool
}

func (c condition) String() string {
	text := fmt.Sprintf("condition %s is %s", c.conditionType, c.status)
	if c.reason != "" {
		text += " (" + c.reason + ")"
	}
	return withMessage(text, c.message)
}

// findCondition ignores case, as `kubectl wait` does. It returns the last match, because some operators
// append conditions instead of updating them.
func findCondition(u *unstructured.Unstructured, conditionType string) (condition, bool) {
	for _, c := range slices.Backward(readConditions(u)) {
		if strings.EqualFold(c.conditionType, conditionType) {
			return c, true
		}
	}
	return condition{}, false
}

// readConditions reads status.conditions, which may be a list, a single condition, or a map keyed by type.
func readConditions(u *unstructured.Unstructured) []condition {
	var conditions []condition
	add := func(conditionType string, fields map[string]any) {
		if conditionType == "" {
			return
		}
		conditions = append(conditions, condition{
			conditionType: conditionType,
			status:        normalizeConditionStatus(fields["status"]),
			reason:        object.String(fields, "reason"),
			message:       object.String(fields, "message"),
			stale:         isStale(u, fields),
		})
	}
	for _, fields := range object.Maps(u.Object, "status", "conditions") {
		add(object.String(fields, "type"), fields)
	}
	asMap := object.Map(u.Object, "status", "conditions")
	add(object.String(asMap, "type"), asMap)
	for _, conditionType := range slices.Sorted(maps.Keys(asMap)) {
		fields := object.Map(asMap, conditionType)
		if fields["status"] != nil {
			add(conditionType, fields)
		}
	}
	return conditions
}

// normalizeConditionStatus converts booleans, and "true" or "false" in any case, to "True" and "False".
func normalizeConditionStatus(value any) string {
	text := fmt.Sprint(value)
	switch {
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
