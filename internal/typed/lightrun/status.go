package lightrun

import (
	"cmp"
	"context"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// summaryOf returns the type of the condition that was written last. The others are history.
func summaryOf(agent *unstructured.Unstructured) string {
	return cmp.Or(object.Text(agent.Object, "status", "workloadStatus"), object.Text(agent.Object, "status", "deploymentStatus"))
}

var needsAChange = regexp.MustCompile(`already patched|unable to find matching container|invalid configuration|1024 chars`)

// isInjected says that the operator has patched the workload, and nothing of its pods.
func isInjected(agent *unstructured.Unstructured) readiness.Verdict {
	summary := summaryOf(agent)
	for _, condition := range object.Maps(agent.Object, "status", "conditions") {
		switch message := object.Text(condition, "message"); {
		case condition["type"] != summary:
		case object.Integer(condition, "observedGeneration") != agent.GetGeneration():
			return readiness.NotObserved(agent)
		case summary == "Ready":
			return readiness.Done
		case needsAChange.MatchString(message):
			return readiness.Verdict{State: readiness.Failed, Reason: message}
		default:
			return readiness.Waiting("%s: %s", summary, message)
		}
	}
	return readiness.Waiting("it has no status: the operator is not running, or does not watch this namespace")
}

// PostApply implements typed.Reconciler. It waits for the workload's rollout.
func (a *Agent) PostApply(ctx context.Context, scope *typed.Scope, _ Facts, _ engine.Snapshot) error {
	if !scope.Wait {
		return nil
	}
	if err := scope.Await(ctx, isInjected, a.Main()); err != nil {
		return err
	}
	return scope.Await(ctx, func(workload *unstructured.Unstructured) readiness.Verdict {
		if workload.GetAnnotations()[agentAnnotation] != a.Name { // It was made anew, and the agent's status is older.
			return readiness.Waiting("the operator has not patched it yet")
		}
		return readiness.Of(workload)
	}, a.workload())
}

// Observe implements typed.Reconciler. The operator itself mends a workload that loses the agent.
func (a *Agent) Observe(_ context.Context, _ *typed.Scope, main *unstructured.Unstructured) (Status, []drift.Finding, error) {
	if main == nil {
		return "", nil, nil
	}
	return Status(summaryOf(main)), nil, nil
}

// Destroy implements typed.Reconciler. The engine's order suits: the agent, whose finalizer
// un-patches the workload, is gone before the Secret is deleted.
func (a *Agent) Destroy(ctx context.Context, scope *typed.Scope) error { return scope.Remove(ctx) }

// PreApply implements typed.PreApplier. It deletes a live agent, which may be nil, if it reaches further than this one: the operator
// un-patches only what an agent names when it is deleted. Unlike a replacement, this comes after the survey.
func (a *Agent) PreApply(ctx context.Context, scope *typed.Scope, _ Facts, objects engine.Snapshot) error {
	live := objects[a.Main()]
	if live == nil || scope.Shares(live) {
		return nil
	}
	old := specOf(live)
	isDropped := func(name string) bool { return !slices.Contains(a.Containers, name) }
	if old.WorkloadType == a.WorkloadType && old.WorkloadName == a.WorkloadName && !slices.ContainsFunc(old.Containers, isDropped) {
		return nil
	}
	return scope.Recreate(ctx, live)
}

var _ typed.PreApplier[Facts] = (*Agent)(nil)
