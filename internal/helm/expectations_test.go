package helm_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
)

func TestAFailedExpectationIsRolledBack(t *testing.T) {
	r := newRelease(t, chartOf(settings))
	r.Spec.Atomic = true
	r.Apply()

	r.SetKey("other")
	refuse := func(*unstructured.Unstructured) readiness.Result {
		return readiness.Result{State: readiness.Failed, Reason: "it is refused"}
	}
	r.Spec.Expectations = []engine.Expectation{{Argument: "wait_for", Rule: refuse}}
	r.TryApply().FailedWith("ConfigMap/$NS/settings", "it is refused", "was rolled back to revision 1")
	require.Equal(t, "unset", r.Key())
}

func TestARepairChecksItsPlan(t *testing.T) {
	r := newRelease(t, chartOf(settings))
	r.Apply()
	r.Delete("ConfigMap/settings")
	r.Spec.CheckPlan = func(*engine.Plan) error { return errors.New("refused") }
	r.TryApply().FailedWith("refused")
	require.Nil(t, r.Get("ConfigMap/settings"))
}
