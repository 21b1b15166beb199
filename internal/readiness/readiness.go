// Package readiness decides whether an object is ready. Each rule is a pure function of the object.
package readiness

import (
	"fmt"

	"github.com/fluxcd/cli-utils/pkg/kstatus/status"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// State says whether an object is pending, ready or failed.
type State int

const (
	// Pending means that the object may still become ready.
	Pending State = iota
	// Ready means that there is nothing left to wait for.
	Ready
	// Failed means that the object will not become ready unless it is changed.
	Failed
)

// Result is an object's state and, unless it is ready, the reason. The reason may quote the object's fields.
type Result struct {
	State  State
	Reason string
}

// Rule decides whether an object is ready.
type Rule func(*unstructured.Unstructured) Result

// Done is the result for an object that is ready.
var Done = Result{State: Ready}

// Waiting returns a pending result with a formatted reason.
func Waiting(format string, args ...any) Result {
	return Result{Pending, fmt.Sprintf(format, args...)}
}

// NotObserved returns the pending result for an object whose status describes an earlier generation.
func NotObserved(u *unstructured.Unstructured) Result {
	return Waiting("its controller has not seen generation %d yet", u.GetGeneration())
}

// Evaluate is the default rule. It uses this package's rule for the object's kind, or kstatus if there is none.
func Evaluate(u *unstructured.Unstructured) Result {
	kind := u.GroupVersionKind().GroupKind()
	if rule, ok := rulesByKind[kind.String()]; ok {
		return rule(u)
	}
	if rule, ok := operatorRules[kind.String()]; ok {
		return rule(u)
	}
	if object.IsBuiltInGroup(kind.Group) {
		return fromKstatus(u)
	}
	return customResource(u)
}

// RecoverableFailure describes a failure that the object's controller clears once its cause is gone, such as a missed
// progress deadline. It returns "" if there is none, or if the failure is final, as a Job's is.
func RecoverableFailure(u *unstructured.Unstructured) string {
	kind := u.GroupVersionKind().GroupKind()
	if kind == object.Deployment {
		// The condition outlasts a change of generation that starts no rollout, such as a new number of replicas.
		if progressing, _ := findCondition(u, "Progressing"); progressing.reason == "ProgressDeadlineExceeded" {
			return progressing.String()
		}
	}
	if object.IsBuiltInGroup(kind.Group) || rulesByKind[kind.String()] != nil {
		return ""
	}
	// An earlier generation's failure counts too, because the controller may repeat it before it looks again.
	u = u.DeepCopy()
	u.SetGeneration(0)
	if result := Evaluate(u); result.State == Failed {
		return result.Reason
	}
	return ""
}

// StillFailing is the result for a failure that the object had before the apply. The apply may have removed the cause,
// as by adding a missing ConfigMap, and the controller needs time to notice.
func StillFailing(reason string) Result {
	return Waiting("it has not recovered from an earlier failure: %s", reason)
}

// ExceptEarlierFailure returns a rule for which the failure that an object already has is only pending.
func (r Rule) ExceptEarlierFailure(earlier *unstructured.Unstructured) Rule {
	return func(u *unstructured.Unstructured) Result {
		result := r(u)
		if result.State == Failed && earlier != nil && result == r(earlier) {
			return StillFailing(result.Reason)
		}
		return result
	}
}

func fromKstatus(u *unstructured.Unstructured) Result {
	if status.GetLegacyConditionsFn(u) == nil { // kstatus has only its generic rules for this kind.
		u = withNormalizedStatus(u)
	}
	result, err := status.Compute(u)
	switch {
	case err != nil:
		return Waiting("its status cannot be read: %v", err)
	case result.Status == status.CurrentStatus:
		return Done
	case result.Status == status.FailedStatus:
		return Result{Failed, result.Message}
	default:
		return Result{Pending, result.Message}
	}
}

// customResource adds one check to kstatus: a Ready condition must be true for the current generation.
func customResource(u *unstructured.Unstructured) Result {
	result := fromKstatus(u)
	_, hasReadyCondition := findCondition(u, "Ready")
	if !hasReadyCondition || result.State == Failed {
		return result
	}
	fromCondition := Condition("Ready", "True")(u)
	if fromCondition.State != Ready {
		return fromCondition
	}
	return result
}
