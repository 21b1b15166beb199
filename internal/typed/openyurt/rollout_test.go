package openyurt

import (
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
)

func childAt(pool, revision string) *unstructured.Unstructured {
	child := parseObject("{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: shop}}")
	child.SetName("web-" + pool)
	child.SetLabels(map[string]string{childPoolLabel: pool, revisionLabel: revision})
	return child
}

func TestChildrenAreCurrent(t *testing.T) {
	type children = []*unstructured.Unstructured
	const observed = "observedGeneration: 2, currentRevision: r2"
	failed := func(condition string) string {
		return observed + ", conditions: [{type: " + condition + ", status: 'False', message: quota}]"
	}
	east := childAt("east", "r2")
	west := childAt("west", "r2")
	terminating := west.DeepCopy()
	terminating.SetDeletionTimestamp(new(metav1.Now()))
	for name, tc := range map[string]struct {
		version, status string
		children        children
		waitingFor      string
	}{
		"current":                {"v1beta1", observed, children{east}, ""},
		"not observed":           {"v1beta1", "observedGeneration: 1", children{east}, "controller is not running"},
		"no child":               {"v1beta1", observed, nil, "the pool east has no workload yet"},
		"extra child":            {"v1beta1", observed, children{east, west}, "web-west has not been deleted"},
		"terminating child":      {"v1beta1", observed, children{east, terminating}, ""},
		"old revision":           {"v1beta1", observed, children{childAt("east", "r1")}, "has not been updated"},
		"v1alpha1 revision":      {"v1alpha1", observed, children{childAt("east", "r3")}, ""},
		"edit not yet reverted":  {"v1alpha1", observed, children{childAt("east", "stale")}, "has not been updated"},
		"create failed":          {"v1alpha1", failed("PoolProvisioned"), children{east}, "is False: quota"},
		"update failed":          {"v1alpha1", failed("PoolUpdated"), children{east}, "PoolUpdated is False"},
		"daemon's update failed": {"v1alpha1", failed("WorkLoadUpdated"), children{east}, "WorkLoadUpdated is False"},
		"AppReady is ignored":    {"v1beta1", failed("AppReady"), children{east}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			parent := parseObject("{metadata: {generation: 2}, status: {" + tc.status + "}}")
			parent.SetGroupVersionKind(parentKind(YurtAppSet, tc.version))
			result := childrenAreCurrent(parent, tc.children, []string{"east"})
			require.Equal(t, tc.waitingFor == "", result == readiness.Done, result.Reason)
			require.Contains(t, result.Reason, tc.waitingFor)
		})
	}
}
