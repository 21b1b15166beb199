// Package readiness judges whether an object is ready. Each rule is a pure function of the object.
package readiness

import (
	"fmt"
	"strings"

	"github.com/fluxcd/cli-utils/pkg/kstatus/status"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// State is how far an object is.
type State int

// The states of an object.
const (
	Pending State = iota
	Ready
	// Failed is for what no amount of waiting will heal.
	Failed
)

// Verdict is a state with, unless it is Ready, the reason. A reason may quote the object.
type Verdict struct {
	State  State
	Reason string
}

// Rule judges an object.
type Rule func(*unstructured.Unstructured) Verdict

// Done is the verdict on an object that is ready.
var Done = Verdict{State: Ready}

// Waiting is the verdict on an object that may yet become ready.
func Waiting(format string, args ...any) Verdict {
	return Verdict{Pending, fmt.Sprintf(format, args...)}
}

// Of is the rule for any object: ours where kstatus would pass too early or never, else kstatus.
func Of(u *unstructured.Unstructured) Verdict {
	if rule := rules[u.GroupVersionKind().GroupKind().String()]; rule != nil {
		return rule(u)
	}
	if object.IsBuiltInGroup(u.GroupVersionKind().Group) {
		return standard(u)
	}
	return custom(u)
}

func standard(u *unstructured.Unstructured) Verdict {
	if status.GetLegacyConditionsFn(u) == nil { // kstatus has no rule of its own for the kind.
		u = conventional(u)
	}
	result, err := status.Compute(u)
	switch {
	case err != nil:
		return Waiting("its status cannot be read: %v", err)
	case result.Status == status.CurrentStatus:
		return Done
	case result.Status == status.FailedStatus:
		return Verdict{Failed, result.Message}
	default:
		return Verdict{Pending, result.Message}
	}
}

// custom also holds a Ready condition to the generation that it speaks of.
func custom(u *unstructured.Unstructured) Verdict {
	verdict := standard(u)
	if _, ok := conditionOf(u, "Ready"); ok && verdict.State != Failed {
		if own := Condition("Ready", "True")(u); own.State != Ready {
			return own
		}
	}
	return verdict
}

// Condition is the rule that a condition has a status, and speaks of the current generation.
func Condition(conditionType, want string) Rule {
	return func(u *unstructured.Unstructured) Verdict {
		found, ok := conditionOf(u, conditionType)
		switch {
		case !ok:
			return Waiting("it has no condition %s yet%s", conditionType, otherConditions(u))
		case !strings.EqualFold(found.status, want):
			return Waiting("%s", found)
		case found.stale || isStale(u, object.Map(u.Object, "status")):
			return NotObserved(u)
		default:
			return Done
		}
	}
}

// NotObserved is the verdict on an object whose status speaks of an earlier generation.
func NotObserved(u *unstructured.Unstructured) Verdict {
	return Waiting("its controller has not seen generation %d yet", u.GetGeneration())
}

type condition struct {
	kind, status, reason, message string
	stale                         bool
}

func (c condition) String() string {
	text := fmt.Sprintf("condition %s is %s", c.kind, c.status)
	if c.reason != "" {
		text += " (" + c.reason + ")"
	}
	if c.message != "" {
		text += ": " + c.message
	}
	return text
}

// conditionOf ignores case, as kubectl wait does. Some operators append, so the last one counts.
func conditionOf(u *unstructured.Unstructured, conditionType string) (found condition, ok bool) {
	for _, c := range conditionsOf(u) {
		if strings.EqualFold(c.kind, conditionType) {
			found, ok = c, true
		}
	}
	return found, ok
}

func otherConditions(u *unstructured.Unstructured) string {
	var kinds []string
	for _, c := range conditionsOf(u) {
		kinds = append(kinds, c.kind)
	}
	if len(kinds) == 0 {
		return ""
	}
	return ", only " + strings.Join(kinds, ", ")
}

// Holding returns the text of each of the conditions that is true.
func Holding(u *unstructured.Unstructured, conditionTypes ...string) (texts []string) {
	for _, conditionType := range conditionTypes {
		if c, ok := conditionOf(u, conditionType); ok && c.status == "True" {
			texts = append(texts, c.String())
		}
	}
	return texts
}
