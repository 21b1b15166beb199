package lightrun

import (
	"cmp"
	"context"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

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

func (a *Agent) awaitRollout(site *typed.Site) func(context.Context, engine.Result) error {
	return func(ctx context.Context, _ engine.Result) error {
		if !site.Wait {
			return nil
		}
		if err := site.Await(ctx, isInjected, a.Main()); err != nil {
			return err
		}
		return site.Await(ctx, func(workload *unstructured.Unstructured) readiness.Verdict {
			if workload.GetAnnotations()[agentAnnotation] != a.Name { // It was made anew, and the agent's status is older.
				return readiness.Waiting("the operator has not patched it yet")
			}
			return readiness.Of(workload)
		}, a.workload())
	}
}

// Inspect implements typed.Design. The operator itself mends a workload that loses the agent.
func (a *Agent) Inspect(_ context.Context, _ *typed.Site, main *unstructured.Unstructured) ([]string, error) {
	if main != nil {
		a.Status = summaryOf(main)
	}
	return nil, nil
}

// Destroy implements typed.Design. The engine's order suits: the agent, whose finalizer
// un-patches the workload, is gone before the Secret is deleted.
func (a *Agent) Destroy(ctx context.Context, site *typed.Site) error { return site.Remove(ctx) }

// retire deletes a live agent, which may be nil, if it reaches further than this one: the operator
// un-patches only what an agent names when it is deleted. Unlike a replacement, this comes after the survey.
func (a *Agent) retire(ctx context.Context, site *typed.Site, live *unstructured.Unstructured) error {
	if live == nil || site.Shares(live) {
		return nil
	}
	old := specOf(live)
	isDropped := func(name string) bool { return !slices.Contains(a.Containers, name) }
	if old.WorkloadType == a.WorkloadType && old.WorkloadName == a.WorkloadName && !slices.ContainsFunc(old.Containers, isDropped) {
		return nil
	}
	return site.Recreate(ctx, live)
}
