package engine

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
)

func TestSummaries(t *testing.T) {
	digest := mustPlan(t, declare(t, configMap), inventory.Inventory{}).items[0].digest[:16]
	for name, test := range map[string]struct {
		applied, declared string
		showValues        bool
		before, want      string
	}{
		"a new object":               {declared: configMap, want: "revision 1"},
		"an unchanged object":        {configMap, configMap, false, "revision 7", "revision 7"},
		"a changed object":           {configMap, changedConfigMap, false, "revision 7", "revision 8"},
		"state has no revision":      {configMap, configMap, false, NotApplied, "revision 2"},
		"old state has its digest":   {configMap, configMap, false, digest, digest},
		"a new Secret is not shown":  {declared: secret, showValues: true, want: "revision 1"},
		"an unchanged Secret":        {secret, secret, true, "revision 7", "revision 7"},
		"a changed Secret counts up": {secret, changedSecret, true, "revision 1", "revision 2"},
		"values are shown on request": {
			declared:   "Pod/a",
			showValues: true,
			want:       `{"apiVersion":"v1","kind":"Pod","metadata":{"name":"a","namespace":"default"}}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			var prior inventory.Inventory
			if test.applied != "" {
				prior = inventoryOf(t, test.applied)
			}
			declaration := declare(t, test.declared)
			declaration.ShowValues = test.showValues
			plan := mustPlan(t, declaration, prior)
			key := plan.IDs()[0].String()
			summaries, _ := plan.Summaries(map[string]string{key: test.before})
			require.Equal(t, map[string]string{key: test.want}, summaries)
		})
	}
}

func TestSummariesAfterAFailureDescribeTheCluster(t *testing.T) {
	prior := inventoryOf(t, "Pod/written", "Pod/rejected")
	declaration := declare(t, "Pod/written spec: {}", "Pod/rejected spec: {}", "Pod/unconfirmed", "Pod/skipped")
	after := inventoryOf(t, "Pod/written spec: {}", "Pod/rejected")
	after.Records[parseID(t, "Pod/default/unconfirmed")] = inventory.Record{}
	before := map[string]string{
		"Pod/default/written":     "revision 1",
		"Pod/default/rejected":    "revision 1",
		"Pod/default/unconfirmed": "revision 1",
	}
	require.Equal(t, map[string]string{
		"Pod/default/written":     "revision 2",
		"Pod/default/rejected":    "revision 1",
		"Pod/default/unconfirmed": NotApplied,
	}, mustPlan(t, declaration, prior).SummariesAfter(after, before))
}

func TestRecordAsShownKeepsTheNextPlanEmpty(t *testing.T) {
	inv := inventoryOf(t, changedConfigMap, changedSecret, "Pod/same")
	mustPlan(t, declare(t, configMap, secret, "Pod/same", "Pod/new"), inv).RecordAsShown(inv)
	require.Len(t, inv.Records, 3)
	require.Empty(t, inv.Records[parseID(t, "Secret/default/a")].Planned)
	require.Empty(t, inv.Records[parseID(t, "Pod/default/same")].Planned)

	before := map[string]string{"ConfigMap/default/a": "revision 1"}
	summaries, _ := mustPlan(t, declare(t, configMap), inv).Summaries(before)
	require.Equal(t, before, summaries)
}
