package engine

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// noCluster is the engine of a plan whose cluster is not known yet.
var noCluster *Engine

func TestSelectPreviews(t *testing.T) {
	applying := func(r *run, _ *task) { r.applying.Store(true) }
	// Each case wants the priorities of the selected objects.
	decisions[[]int]{
		"unchanged":               {given{applied: configMap}, nil},
		"new":                     {given{}, []int{0}},
		"a new CRD":               {given{declared: widgetCRD("Namespaced", "v1")}, []int{-1}},
		"changed":                 {given{applied: configMap, declared: changedConfigMap}, []int{0}},
		"recreated":               {given{applied: secret, declared: changedSecret}, []int{1}},
		"changed and unconfirmed": {given{applied: secret, declared: changedSecret, arrange: unconfirmed}, []int{2}},
		"recreated, with data":    {given{applied: pvc, declared: changedPVC}, []int{3}},
		"still used":              {given{applied: configMap, appliedAs: ownership.Use, policy: ifExistsUse}, nil},
		"no longer used":          {given{applied: configMap, appliedAs: ownership.Use}, []int{0}},
		"still patched":           {given{applied: configMap, appliedAs: ownership.Patch, policy: ifExistsPatch}, nil},
		"no longer patched":       {given{applied: configMap, appliedAs: ownership.Patch}, []int{0}},
		"a declared patch":        {given{applied: configMap, appliedAs: ownership.Patch, role: Patch}, nil},
		"new, during an apply":    {given{arrange: applying}, nil},
		"recreated, in an apply":  {given{applied: secret, declared: changedSecret, arrange: applying}, []int{1}},
	}.check(t, func(r *run, _ *task) (priorities []int) {
		for _, p := range r.selectPreviews() {
			priorities = append(priorities, r.priority(p))
		}
		return priorities
	})
}

func TestPreviewWithoutACluster(t *testing.T) {
	for name, test := range map[string]struct {
		applied, declared string
		warnings          []string
		refusal           string
	}{
		"an update":        {configMap, changedConfigMap, nil, ""},
		"a prune":          {configMap, secret, nil, ""},
		"a recreation":     {secret, changedSecret, []string{recreateSummary}, ""},
		"a larger volume":  {statefulSet("data", "1Gi"), statefulSet("data", "2Gi"), []string{keptPodsSummary}, ""},
		"a recreated PVC":  {pvc, changedPVC, nil, "this would recreate PersistentVolumeClaim/default/a"},
		"a renamed volume": {statefulSet("data", "1Gi"), statefulSet("new", "1Gi"), nil, "volumeClaimTemplate data"},
	} {
		t.Run(name, func(t *testing.T) {
			plan := mustPlan(t, declare(t, test.declared), inventoryOf(t, test.applied))
			warnings, err := noCluster.Preview(t.Context(), plan)
			requireError(t, test.refusal, err)
			require.Equal(t, test.warnings, summariesOf(warnings))
		})
	}
}

func TestPreviewWarnsOfNewOwnership(t *testing.T) {
	succeedsThem := func(r *run, _ *task) { r.inventory.Predecessor = them }
	decisions[[]string]{
		"an update": {given{applied: configMap, action: ownership.Update}, nil},
		"a create":  {given{absent: true, action: ownership.Create}, nil},
		"adoption":  {given{action: ownership.Adopt}, []string{adoptSummary}},
		"abandoned": {given{live: abandoned, action: ownership.Resume}, nil},
		"not listed": {
			given{live: theirs, action: ownership.Resume, arrange: succeedsThem},
			[]string{predecessorSummary},
		},
	}.check(t, func(r *run, t *task) []string {
		r.previewOwnership(&preview{task: t})
		return summariesOf(r.result().Warnings)
	})
}

func TestPreviewOfAnotherResourcesObject(t *testing.T) {
	destroysThem := func(r *run, _ *task) { _ = r.siblings.PlanDestroy(them) }
	const renamed = "this plan destroys the resource with id them"
	refusals{
		"an update fails":         {given{live: theirs}, "belongs to another resource"},
		"a create may replace it": {given{live: theirs, arrange: creating}, ""},
		"a renamed resource":      {given{live: theirs, arrange: all(creating, destroysThem)}, renamed},
		"an update with use":      {given{policy: ifExistsUse, live: theirs, arrange: destroysThem}, ""},
		"renamed, with use": {
			given{policy: ifExistsUse, live: theirs, arrange: all(creating, destroysThem)},
			renamed,
		},
	}.check(t, func(r *run, task *task) error {
		p := &preview{task: task}
		err := r.dryRunOne(t.Context(), p)
		return errors.Join(err, p.refusal)
	})
}

func TestCustomObjectWaitsForItsChangedCRD(t *testing.T) {
	prior := inventoryOf(t, oldCRD)
	for crd, want := range map[string]bool{oldCRD: false, newCRD: true} {
		r := startRun(t, declare(t, widget, "Gadget.example.com/a", crd), prior)
		require.Equal(t, want, r.updatesCRDOf(r.tasks[0]))
		require.False(t, r.updatesCRDOf(r.tasks[1]))
	}
}

func TestReplacementOfDataIsRefusedWithoutACluster(t *testing.T) {
	require.NoError(t, noCluster.CheckReplace(t.Context(), inventoryOf(t, configMap)))
	err := noCluster.CheckReplace(t.Context(), inventoryOf(t, configMap, pvc))
	require.ErrorContains(t, err, "this would replace the resource by deleting PersistentVolumeClaim/default/a, and")
}

func TestPreviewDestroyWithoutACluster(t *testing.T) {
	withData := inventoryOf(t, configMap, pvc, "Namespace/n")
	require.Empty(t, noCluster.PreviewDestroy(t.Context(), inventoryOf(t, configMap), Policy{}))
	require.Empty(t, noCluster.PreviewDestroy(t.Context(), withData, Policy{Keep: true}))
	require.Equal(t, []Warning{{
		Summary: "The destroy deletes data, such as Namespace/n",
		Detail: "It deletes Namespace/n, PersistentVolumeClaim/default/a. " +
			`To keep them, first apply on_destroy = "keep".`,
	}}, noCluster.PreviewDestroy(t.Context(), withData, Policy{}))
}

func TestIgnoredPathIsNotCalledMisspeltWithoutACluster(t *testing.T) {
	plan := mustPlan(t, declare(t, configMap), inventory.Inventory{})
	require.Empty(t, noCluster.CheckIgnores(t.Context(), plan, []Ignore{{Path: object.MustParsePath(".spec")}}))
}

func TestResultAccumulatesSteps(t *testing.T) {
	first := Warning{"first", "a"}
	second := Warning{"first", "b"}
	result := Result{Inventory: inventoryOf(t, secret), Warnings: []Warning{first}, SkipTaint: true}
	next := lastApply(t, declare(t, configMap), ownership.Create)
	next.Warnings = []Warning{second, first}
	result.Add(next)
	require.Equal(t, Result{next.Inventory, next.Live, []Warning{first, second}, true}, result)
}

func TestWarningsAreGroupedBySummary(t *testing.T) {
	a := object.ID{Kind: "Secret", Name: "a"}
	b := object.ID{Kind: "Secret", Name: "b"}
	lines := warningLines{
		"applied": {{text: "b"}, {text: "a"}, {text: "b"}},
		"one":     {{"c", &a}},
		"several": {{"b", &b}, {"a", &a}},
	}
	want := []Warning{{"applied", "a\nb"}, {"one (Secret/a)", "c"}, {"several (Secret/a and others)", "a\nb"}}
	require.Equal(t, want, lines.warnings())
}

func TestLongWarningsAreCut(t *testing.T) {
	for count, lastLine := range map[int]string{20: "object 19", 23: "and 3 more"} {
		lines := warningLines{}
		for i := range count {
			lines[adoptSummary] = append(lines[adoptSummary], warningLine{text: fmt.Sprintf("object %02d", i)})
		}
		shown := strings.Split(lines.warnings()[0].Detail, "\n")
		require.Equal(t, lastLine, shown[len(shown)-1])
	}
}
