package journal

import (
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/heartbeat"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/kubetest"
)

// anchorWith returns the anchor Secret/n/a of a create.
func anchorWith(t *testing.T, owner string, state State, j Journal) *unstructured.Unstructured {
	t.Helper()
	anchor := kubetest.Object(t, "Secret/n/a")
	ownership.SetLabel(anchor, ownership.Label, owner)
	ownership.SetLabel(anchor, ownership.UnfinishedLabel, string(state))
	ownership.SetAnnotation(anchor, ownership.JournalAnnotation, j.String())
	return anchor
}

func TestAnchorStates(t *testing.T) {
	for name, test := range map[string]struct {
		owner            string
		state            State
		stopped, tracked bool
	}{
		"running, or killed":         {"them", Running, false, false},
		"abandoned while running":    {ownership.Nobody, Running, true, false},
		"failed, with tainted state": {"them", Failed, true, true},
		"failed, without state":      {ownership.Nobody, Failed, true, false},
		"left to its replacement":    {"them", Replaced, true, false},
	} {
		anchor := anchorWith(t, test.owner, test.state, Journal{})
		require.Equal(t, test.stopped, HasStopped(anchor), name)
		require.Equal(t, test.tracked, IsTracked(anchor), name)
	}
}

func TestAnchorOf(t *testing.T) {
	require.Equal(t, "Secret/n/a", AnchorOf(anchorWith(t, "them", Running, Journal{})))
	other := kubetest.Object(t, "Pod/n/b metadata: {annotations: {kubewright.io/anchor: Secret/n/a}}")
	require.Equal(t, "Secret/n/a", AnchorOf(other))
	require.Empty(t, AnchorOf(anchorWith(t, "them", Finished, Journal{})))
}

func TestIsAnchorOf(t *testing.T) {
	anchor := anchorWith(t, "them", Running, Journal{Resumed: []string{"earlier"}})
	require.True(t, IsAnchorOf(anchor, "them"))
	require.True(t, IsAnchorOf(anchor, "earlier"))
	require.False(t, IsAnchorOf(anchor, "other"))
	require.False(t, IsAnchorOf(anchorWith(t, "them", Finished, Journal{}), "them"))
	require.False(t, IsAnchorOf(nil, "them"))
}

func TestActivityChangesWithEveryWrite(t *testing.T) {
	before := Activity(anchorWith(t, "them", Running, Journal{}))
	beating := anchorWith(t, "them", Running, Journal{})
	require.Equal(t, before, Activity(beating))
	ownership.SetAnnotation(beating, heartbeat.Annotation, "now")
	require.NotEqual(t, before, Activity(beating))
	require.NotEqual(t, before, Activity(anchorWith(t, "other", Running, Journal{})))
	require.NotEqual(t, before, Activity(anchorWith(t, "them", Failed, Journal{})))
}

func TestOverlapDependsOnTheAnchorsState(t *testing.T) {
	for name, test := range map[string]struct {
		state    State
		declared string
		want     Overlap
	}{
		"killed, with the same objects":  {Running, "Secret/n/a", SameResource},
		"killed, with other objects":     {Running, "Secret/n/b", Unrelated},
		"tainted, with the same objects": {Failed, "Secret/n/a", Partial},
		"tainted, with other objects":    {Failed, "Secret/n/b", Unrelated},
		"replaced, with other objects":   {Replaced, "Secret/n/b", SameResource},
	} {
		declared := []object.ID{object.IDOf(kubetest.Object(t, test.declared))}
		require.Equal(t, test.want, OverlapWith(anchorWith(t, "them", test.state, Journal{}), declared), name)
	}
}

func TestResumeAddsTheObjectsAndOwnersOfAnAnchor(t *testing.T) {
	pod := object.ID{Kind: "Pod", Namespace: "n", Name: "b"}
	var j Journal
	require.True(t, j.IsEmpty())
	j.Resume(anchorWith(t, "them", Failed, Journal{Objects: []object.ID{pod}, Resumed: []string{"first"}, Keep: true}))
	j.Resume(anchorWith(t, ownership.Nobody, Failed, Journal{Resumed: []string{"them"}}))
	require.False(t, j.IsEmpty())
	require.JSONEq(t, `{"objects":["Pod/n/b","Secret/n/a"],"resumed":["first","them"],"keep":true}`, j.String())
}

func TestWrittenBy(t *testing.T) {
	const (
		ours    = "labels: {kubewright.io/owner: us}"
		applied = "managedFields: [{manager: kubewright}]"
	)
	for metadata, want := range map[string]bool{
		ours + ", " + applied: true,
		ours:                  false,
		applied:               false,
		ours + ", " + applied + ", deletionTimestamp: '2020-01-01T00:00:00Z'": false,
	} {
		live := kubetest.Object(t, "Pod/n/a metadata: {"+metadata+"}")
		require.Equal(t, want, WrittenBy(live, "earlier", "us"), metadata)
	}
}
