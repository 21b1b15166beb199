package lightrun

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/typedtest"
)

func TestAgentReadiness(t *testing.T) {
	for name, c := range map[string]struct {
		summary, failure string
		generation       int
		want             readiness.Result
	}{
		"ready after a failure": {"workloadStatus: Ready", "already patched", 1, readiness.Done},
		"old operator":          {"deploymentStatus: Ready", "", 1, readiness.Done},
		"transient failure": {
			"workloadStatus: ReconcileFailed", "not found", 1, readiness.Waiting("ReconcileFailed: not found"),
		},
		"permanent failure": {
			"workloadStatus: ReconcileFailed", "already patched", 1,
			readiness.Result{State: readiness.Failed, Reason: "already patched"},
		},
		"older generation": {
			"workloadStatus: Ready", "", 2, readiness.NotObserved(typedtest.Object(t, "{metadata: {generation: 2}}")),
		},
		"no summary": {
			"other: field", "", 1,
			readiness.Waiting("it has no status. Check that the operator is running and watches this namespace"),
		},
	} {
		agent := typedtest.Object(t, fmt.Sprintf(`{metadata: {generation: %d}, status: {%s, conditions: [
			{type: Ready, observedGeneration: 1}, {type: ReconcileFailed, observedGeneration: 1, message: %q}]}}`,
			c.generation, c.summary, c.failure))
		require.Equal(t, c.want, agentReadiness(agent), name)
	}
}

func TestWorkloadIsNotReadyUntilItIsPatched(t *testing.T) {
	a := newAgent()
	require.Contains(t, a.workloadReadiness(typedtest.Object(t, deployment("", ""))).Reason, "has not patched it")
	workload := typedtest.Object(t, deployment(patched, ""))
	require.Equal(t, readiness.Evaluate(workload), a.workloadReadiness(workload))
}

func TestObserve(t *testing.T) {
	for want, agent := range map[Status]*unstructured.Unstructured{
		"":      nil,
		"Ready": typedtest.Object(t, "{status: {workloadStatus: Ready}}"),
	} {
		status, findings, err := newAgent().Observe(t.Context(), nil, agent)
		require.NoError(t, err)
		require.Empty(t, findings)
		require.Equal(t, want, status)
	}
}
