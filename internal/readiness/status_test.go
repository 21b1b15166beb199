package readiness

import (
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

func withStatus(t *testing.T, kind, status string) *unstructured.Unstructured {
	t.Helper()
	return parseObject(t, kind, "status: "+status)
}

const customKind = "a.test/v1 Thing"

func TestUnconventionalStatus(t *testing.T) {
	for status, want := range map[string]Result{
		`text`:                              Done,
		`[a]`:                               Done,
		`{observedGeneration: "2"}`:         Done,
		`{observedGeneration: 7d9c6f}`:      Done,
		`{observedGeneration: "586795497"}`: Done,
		`{observedGeneration: null}`:        Done,
		`{conditions: [text]}`:              Done,
		`{conditions: {pools: [a]}}`:        Done,

		`{observedGeneration: "1"}`:                    {Pending, "latest observed generation is 1"},
		`{conditions: [{type: Ready, status: true}]}`:  Done,
		`{conditions: [{type: Ready, status: false}]}`: {Pending, "condition Ready is False"},
		`{conditions: {Ready: {status: "True"}}}`:      Done,
		`{conditions: {Ready: {status: "False"}}}`:     {Pending, "condition Ready is False"},
		`{conditions: {type: Ready, status: "False"}}`: {Pending, "condition Ready is False"},

		`{conditions: [{type: Ready, status: "True", observedGeneration: "1"}]}`:             {Pending, "not seen"},
		`{conditions: [{type: Reconciling, status: "True", message: busy, reason: 1}]}`:      {Pending, "busy"},
		`{conditions: [text, {type: Stalled, status: true, message: stuck}]}`:                {Failed, "stuck"},
		`{observedGeneration: x, conditions: [{type: Stalled, status: "True", message: m}]}`: {Failed, "m"},
	} {
		got := Evaluate(withStatus(t, customKind, status))
		require.Equal(t, want.State, got.State, status)
		require.Contains(t, got.Reason, want.Reason, status)
	}
}

func TestMalformedFieldDoesNotHideTheRestOfTheStatus(t *testing.T) {
	stalled := withStatus(t, customKind,
		`{observedGeneration: "2", conditions: [{type: Stalled, status: "True", message: out of quota}]}`)
	require.Equal(t, Result{Failed, "out of quota"}, Evaluate(stalled))
	unconventional := withStatus(t, customKind, `{observedGeneration: 7d9c6f, conditions: {pools: [a]}}`)
	require.Equal(t, Done, Evaluate(unconventional))
}

func TestUnreadableStatusIsPending(t *testing.T) {
	got := Evaluate(withStatus(t, "apps/v1 StatefulSet", `{observedGeneration: "2"}`))
	require.Equal(t, Pending, got.State)
	require.Contains(t, got.Reason, "its status cannot be read: looking up status.observedGeneration")
}

func TestFieldWaitsForAnObservedGenerationString(t *testing.T) {
	rule := Field(object.MustParsePath(".status.phase"), new("Healthy"))
	stale := withStatus(t, customKind, `{observedGeneration: "1", phase: Healthy}`)
	require.Equal(t, NotObserved(stale), rule(stale))
	require.Equal(t, Done, rule(withStatus(t, customKind, `{observedGeneration: "2", phase: Healthy}`)))
}
