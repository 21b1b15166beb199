package lightrun

import (
	"cmp"
	"context"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// Observe returns the operator's summary. It reports no drift for a workload that has lost the agent, because
// the operator repairs that itself.
func (a *Agent) Observe(
	_ context.Context, _ *typed.Scope, agent *unstructured.Unstructured,
) (Status, []drift.Finding, error) {
	if agent == nil {
		return "", nil, nil
	}
	return Status(summaryOf(agent)), nil, nil
}

// summaryOf returns the type of the agent's newest condition. The operator never clears the older conditions.
func summaryOf(agent *unstructured.Unstructured) string {
	status := object.Map(agent.Object, "status")
	return cmp.Or(object.String(status, "workloadStatus"), object.String(status, "deploymentStatus"))
}

// permanentFailure matches the operator's errors that its retries cannot fix.
var permanentFailure = regexp.MustCompile(
	`already patched|unable to find matching container|invalid configuration|1024 chars`)

// agentReadiness is ready once the operator has patched the workload. It says nothing about the pods.
func agentReadiness(agent *unstructured.Unstructured) readiness.Result {
	summary := summaryOf(agent)
	conditions := object.Maps(agent.Object, "status", "conditions")
	i := slices.IndexFunc(conditions, func(condition typed.Fields) bool { return condition["type"] == summary })
	if i < 0 {
		return readiness.Waiting("it has no status. Check that the operator is running and watches this namespace")
	}
	message := object.String(conditions[i], "message")
	switch {
	case object.Int64(conditions[i], "observedGeneration") != agent.GetGeneration():
		return readiness.NotObserved(agent)
	case summary == "Ready":
		return readiness.Done
	case permanentFailure.MatchString(message):
		return readiness.Result{State: readiness.Failed, Reason: message}
	default:
		return readiness.Waiting("%s: %s", summary, message)
	}
}

// workloadReadiness also checks that the operator has patched the workload, because the workload may have been
// recreated after the agent's status was written.
func (a *Agent) workloadReadiness(workload *unstructured.Unstructured) readiness.Result {
	if agentOf(workload) != a.Name {
		return readiness.Waiting("the operator has not patched it yet")
	}
	return readiness.Evaluate(workload)
}
