package engine

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/deletion"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
)

// undeclared turns the task into that of an object that is only recorded.
func undeclared(r *run, _ *task) { r.tasks = nil }

// startRemoval orphans dependents, because the gate then has nothing to ask the cluster.
func startRemoval(r *run, t *task, intent deletion.Intent) *removal {
	r.DeleteOptions.Propagation = metav1.DeletePropagationOrphan
	return r.newRemoval([]*task{t}, r.deletionIntent(intent))
}

func TestWantsDeleted(t *testing.T) {
	decisions[bool]{
		"ours":              {given{applied: configMap, arrange: undeclared}, true},
		"its label is gone": {given{applied: configMap, live: unlabelled, arrange: undeclared}, true},
		"still declared":    {given{applied: configMap}, false},
		"absent":            {given{applied: configMap, absent: true, arrange: undeclared}, false},
		"terminating":       {given{applied: configMap, live: terminating, arrange: undeclared}, false},
		"taken over":        {given{applied: configMap, live: theirs, arrange: undeclared}, false},
		"replaced":          {given{applied: configMap, live: replaced, arrange: undeclared}, false},
		"only patched":      {given{applied: configMap, appliedAs: ownership.Patch, arrange: undeclared}, false},
		"shared":            {given{applied: configMap, role: Share, arrange: undeclared}, false},
		"kept":              {given{applied: configMap, policy: Policy{Keep: true}, arrange: undeclared}, false},
		"kept by Helm":      {given{applied: configMap, policy: keptByHelm, arrange: undeclared}, false},
	}.check(t, func(r *run, t *task) bool { return startRemoval(r, t, deletion.Destroy).wantsDeleted(t) })
}

func TestObjectsThatStayProtectTheirNamespace(t *testing.T) {
	decisions[bool]{
		"deleted":     {given{applied: configMap, arrange: undeclared}, false},
		"terminating": {given{applied: configMap, live: terminating, arrange: undeclared}, false},
		"absent":      {given{applied: configMap, absent: true, arrange: undeclared}, false},
		"declared":    {given{applied: configMap, absent: true}, true},
		"used":        {given{applied: configMap, appliedAs: ownership.Use, arrange: undeclared}, true},
		"spared":      {given{applied: pvc, policy: Policy{SpareData: true}, arrange: undeclared}, true},
	}.check(t, func(r *run, pruned *task) bool {
		m := startRemoval(r, pruned, deletion.Prune)
		assert.NoError(t, m.reviewContents(t.Context(), []*task{pruned}))
		return slices.Contains(m.gate.Staying, pruned.id)
	})
}

func TestPruneOfDataIsRefused(t *testing.T) {
	refusals{
		"allow_data_loss": {given{applied: pvc, policy: Policy{AllowDataLoss: true}, arrange: undeclared}, ""},
		"no longer ours":  {given{applied: pvc, live: theirs, arrange: undeclared}, ""},
		"a PVC": {
			given{applied: pvc, arrange: undeclared},
			"this would delete PersistentVolumeClaim/default/a",
		},
	}.check(t, func(r *run, pruned *task) error {
		return startRemoval(r, pruned, deletion.Prune).reviewContents(t.Context(), []*task{pruned})
	})
}

func TestPVCsOfADeletedStatefulSetMayGoWithTheirNamespace(t *testing.T) {
	db := statefulSet("data", "1Gi")
	for name, test := range map[string]struct {
		given                 given
		intent                deletion.Intent
		forUs, forAllSiblings int
	}{
		"destroyed":    {given{applied: db}, deletion.Destroy, 1, 1},
		"pruned":       {given{applied: db}, deletion.Prune, 1, 0},
		"already gone": {given{applied: db, absent: true}, deletion.Destroy, 1, 1},
		"terminating":  {given{applied: db, live: terminating}, deletion.Destroy, 1, 1},
		"taken over":   {given{applied: db, live: theirs}, deletion.Destroy, 0, 0},
	} {
		t.Run(name, func(t *testing.T) {
			test.given.arrange = undeclared
			r, set := test.given.start(t)
			m := startRemoval(r, set, test.intent)
			require.NoError(t, m.reviewContents(t.Context(), []*task{set}))
			_, templates := r.siblings.Progress()
			require.Len(t, m.gate.Templates, test.forUs)
			require.Len(t, templates, test.forAllSiblings)
		})
	}
}

func TestRemovalThatSendsNothing(t *testing.T) {
	type outcome struct {
		done     bool
		warnings []string
	}
	done := outcome{done: true}
	decisions[outcome]{
		"absent":         {given{applied: configMap, absent: true, arrange: undeclared}, done},
		"still declared": {given{applied: configMap}, done},
		"used":           {given{applied: configMap, appliedAs: ownership.Use, arrange: undeclared}, done},
		"shared":         {given{applied: configMap, role: Share, arrange: undeclared}, done},
		"terminating":    {given{applied: configMap, live: terminating, arrange: undeclared}, outcome{}},
		"a kept patch": {
			given{applied: configMap, appliedAs: ownership.Patch, policy: Policy{Keep: true}, arrange: undeclared},
			done,
		},
		"taken over": {
			given{applied: configMap, live: theirs, arrange: undeclared},
			outcome{true, []string{notOwnedSummary}},
		},
	}.check(t, func(r *run, task *task) outcome {
		done, err := startRemoval(r, task, deletion.Destroy).removeOne(t.Context(), task)
		assert.NoError(t, err)
		return outcome{done, summariesOf(r.result().Warnings)}
	})
}

func TestGateKnowsTheObjectsOfTheResource(t *testing.T) {
	gate := New(nil, Operators{}).Gate(inventoryOf(t, configMap), Policy{})
	require.True(t, gate.Owns(parse(t, "ConfigMap/default/a metadata: {uid: uid-a}")))
	require.True(t, gate.Owns(parse(t, "Pod/default/b metadata: {labels: {kubewright.io/owner: us}}")))
	require.False(t, gate.Owns(parse(t, "ConfigMap/default/a "+recreated)))
}
