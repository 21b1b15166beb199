package engine

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

func TestPlanNamesObjectsWithoutACluster(t *testing.T) {
	for name, test := range map[string]struct {
		namespace    string
		manifests    []string
		prior        records
		want         string
		scopeUnknown bool
	}{
		"no namespace anywhere": {manifests: []string{"ConfigMap/a"}, want: "ConfigMap/default/a"},
		"the default namespace": {namespace: "n", manifests: []string{"ConfigMap/a"}, want: "ConfigMap/n/a"},
		"its own namespace":     {namespace: "n", manifests: []string{"ConfigMap/m/a"}, want: "ConfigMap/m/a"},
		"a cluster-scoped kind": {namespace: "n", manifests: []string{"Node/m/a"}, want: "Node/a"},
		"a custom object without any namespace is cluster-scoped": {
			manifests: []string{"Widget.example.com/a"},
			want:      "Widget.example.com/a",
		},
		"a custom object with a namespace keeps it": {
			manifests: []string{"Widget.example.com/m/a"},
			want:      "Widget.example.com/m/a",
		},
		"a custom object may need the default namespace": {
			namespace:    "n",
			manifests:    []string{"Widget.example.com/a"},
			want:         "Widget.example.com/n/a",
			scopeUnknown: true,
		},
		"a declared CRD is namespaced": {
			manifests: []string{"Widget.example.com/a", widgetCRD("Namespaced", "v1")},
			want:      "Widget.example.com/default/a",
		},
		"a declared CRD is cluster-scoped": {
			manifests: []string{"Widget.example.com/m/a", widgetCRD("Cluster", "v1")},
			want:      "Widget.example.com/a",
		},
		"the inventory shows the scope": {
			namespace: "n",
			manifests: []string{"Widget.example.com/a"},
			prior:     records{"Widget.example.com/b": {}},
			want:      "Widget.example.com/a",
		},
	} {
		t.Run(name, func(t *testing.T) {
			declaration := declare(t, test.manifests...)
			declaration.Namespace = test.namespace
			plan := mustPlan(t, declaration, test.prior.inventory(t))
			require.Equal(t, test.want, plan.items[0].id.String())
			_, known := plan.Summaries(nil)
			require.Equal(t, !test.scopeUnknown, known)
		})
	}
}

func TestPlanRejectsInvalidObjects(t *testing.T) {
	for name, test := range map[string]struct {
		manifests []string
		want      string
	}{
		"a duplicate": {
			[]string{"ConfigMap/a", "ConfigMap/default/a"},
			"main.yaml:2: duplicate object: ConfigMap/default/a is declared at main.yaml:1 too",
		},
		"a cluster-scoped duplicate with a namespace": {
			[]string{"Widget.example.com/a", "Widget.example.com/m/a"},
			"duplicate object: Widget.example.com/m/a",
		},
		"a version that the declared CRD does not serve": {
			[]string{widgetCRD("Cluster", "v2", "v3"), widget},
			"main.yaml:2: the CRD of Widget.example.com serves v2, v3, not v1",
		},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := NewPlan(declare(t, test.manifests...), inventory.Inventory{})
			require.ErrorContains(t, err, test.want)
			_, err = NewPartialPlan(declare(t, test.manifests...), inventory.Inventory{})
			require.ErrorContains(t, err, test.want)
		})
	}
}

func TestClusterScopedObjectKeepsItsRecordIfItsManifestGainsANamespace(t *testing.T) {
	prior := records{"Widget.example.com/a": {UID: "1"}}.inventory(t)
	r := startRun(t, declare(t, "Widget.example.com/m/a"), prior)
	require.Equal(t, records{"Widget.example.com/m/a": {UID: "1"}}.inventory(t), r.inventory)
}

func TestPlanRefusesADangerousPrune(t *testing.T) {
	const data = "PersistentVolumeClaim/default/data"
	wasImported := inventory.Record{Imported: true, Namespaced: true}
	withData := records{data: {HoldsData: true}}
	for name, test := range map[string]struct {
		policy Policy
		prior  records
		want   string
	}{
		"an object without data":    {prior: records{"Secret/default/b": {}}},
		"data":                      {prior: withData, want: "this would delete " + data},
		"data with allow_data_loss": {policy: Policy{AllowDataLoss: true}, prior: withData},
		"data that is kept":         {policy: Policy{Keep: true}, prior: withData},
		"data that is spared":       {policy: Policy{SpareData: true}, prior: withData},
		"data that was only used":   {prior: records{data: {HoldsData: true, Mode: inventory.Used}}},
		"an import whose name matches nothing": {
			policy: Policy{AllowDataLoss: true},
			prior:  records{"ConfigMap/other/a": wasImported},
			want:   "ConfigMap/other/a was imported or moved, but the configuration declares only ConfigMap/default/a",
		},
		"one of several imported objects": {
			prior: records{"ConfigMap/other/a": wasImported, "ConfigMap/default/a": wasImported},
		},
	} {
		t.Run(name, func(t *testing.T) {
			declaration := declare(t, configMap)
			declaration.Policy = test.policy
			_, err := NewPlan(declaration, test.prior.inventory(t))
			requireError(t, test.want, err)
		})
	}
}

func TestPartialPlanPrunesNothingAndSkipsOtherIgnores(t *testing.T) {
	declaration := declare(t, configMap)
	declaration.Ignore = []Ignore{{Object: new(parseID(t, "Secret/b")), Path: object.MustParsePath(".data")}}
	plan, err := NewPartialPlan(declaration, inventoryOf(t, pvc))
	require.NoError(t, err)
	require.Empty(t, plan.pruned)
	require.Empty(t, plan.items[0].ignored)
	require.False(t, declaration.Ignore[0].optional, "the caller's ignores must not change")
}

func TestPlanListsChanges(t *testing.T) {
	prior := inventoryOf(t, configMap, "ConfigMap/same", "ConfigMap/removed")
	prior.Records[parseID(t, "ConfigMap/default/shared")] = inventory.Record{Mode: inventory.Shared, Namespaced: true}
	changes, err := mustPlan(t, declare(t, changedConfigMap, "ConfigMap/same", secret), prior).Changes()
	require.NoError(t, err)
	want := []string{"create Secret/default/a", "delete ConfigMap/default/removed", "update ConfigMap/default/a"}
	require.Equal(t, want, changes.Keys())
}

func TestForgetDropsOnlyPrunedObjects(t *testing.T) {
	prior := inventoryOf(t, configMap, "ConfigMap/forgotten", "ConfigMap/pruned")
	plan := mustPlan(t, declare(t, configMap), prior)
	plan.Forget([]object.ID{parseID(t, "ConfigMap/default/a"), parseID(t, "ConfigMap/default/forgotten")})
	require.Equal(t, []string{"ConfigMap/default/pruned"}, namesOf(plan.pruned))
	require.Equal(t, []string{"ConfigMap/default/a", "ConfigMap/default/pruned"}, namesOf(plan.prior.IDs()))
	require.Len(t, prior.Records, 3, "the caller's inventory must not change")
}

func TestWhatCountsAsAChange(t *testing.T) {
	const exported = configMap + ", metadata: {uid: '7', labels: {kubewright.io/owner: them}}, status: {}"
	decisions[bool]{
		"a new object":      {given{}, true},
		"the same manifest": {given{applied: configMap}, false},
		"another value":     {given{applied: configMap, declared: changedConfigMap}, true},
		"an ignored value":  {given{applied: configMap, declared: changedConfigMap, ignore: ".data.k"}, false},
		"exported metadata": {given{applied: configMap, declared: exported}, false},
	}.check(t, func(_ *run, t *task) bool { return t.changed })
}

func TestWriteOnlyContentChangesOnlyWithItsVersion(t *testing.T) {
	writeOnly := func(text, version string) Declaration {
		declaration := declare(t, text)
		declaration.Objects[0].WriteOnlyVersion = &version
		return declaration
	}
	id := parseID(t, "ConfigMap/default/a")
	prior := lastApply(t, writeOnly(configMap, "1"), ownership.Create).Inventory
	require.True(t, prior.Records[id].Sensitive)
	require.False(t, mustPlan(t, writeOnly(changedConfigMap, "1"), prior).IsChanged(id))
	require.True(t, mustPlan(t, writeOnly(configMap, "2"), prior).IsChanged(id))
}

func TestIgnoresApplyToTheObjectsThatTheyName(t *testing.T) {
	declaration := declare(t, configMap, "ConfigMap/b data: {k: v}")
	first := object.MustParsePath(".data.k")
	second := object.MustParsePath(".binaryData")
	declaration.Ignore = []Ignore{{Path: first}, {Object: new(parseID(t, "ConfigMap/b")), Path: second}}
	plan := mustPlan(t, declaration, inventory.Inventory{})
	require.Equal(t, []object.Path{first}, plan.items[0].ignored)
	require.Equal(t, []object.Path{first, second}, plan.items[1].ignored)
	require.True(t, plan.Declares(plan.items[0].id, first), "an ignored field is still declared")
	require.False(t, plan.Declares(plan.items[0].id, second))

	declaration.Ignore[1].Object.Name = "typo"
	_, err := NewPlan(declaration, inventory.Inventory{})
	require.ErrorAs(t, err, new(*ArgumentError))
	require.ErrorContains(t, err, "ignore_fields: ConfigMap/typo is not one of this resource's objects")
}

func TestExpectationsNameOneObject(t *testing.T) {
	for name, test := range map[string]struct {
		manifests []string
		object    *object.ID
		want      string
	}{
		"the only object": {manifests: []string{configMap}},
		"a full name":     {manifests: []string{configMap, secret}, object: new(parseID(t, "ConfigMap/default/a"))},
		"a partial name":  {manifests: []string{configMap, secret}, object: new(parseID(t, "ConfigMap/a"))},
		"no name":         {manifests: []string{configMap, secret}, want: "wait_for: object may be left out only"},
		"an unknown name": {
			manifests: []string{configMap},
			object:    new(parseID(t, "Secret/a")),
			want:      "wait_for: Secret/a is not one of",
		},
	} {
		t.Run(name, func(t *testing.T) {
			declaration := declare(t, test.manifests...)
			declaration.Expectations = []Expectation{{Argument: "wait_for", Object: test.object}}
			plan, err := NewPlan(declaration, inventory.Inventory{})
			requireError(t, test.want, err)
			if err == nil {
				require.Len(t, plan.items[0].expectations, 1)
			}
		})
	}
}

func TestDigestDependsOnContentButNotOnOrder(t *testing.T) {
	digest := func(manifests ...string) string {
		return mustPlan(t, declare(t, manifests...), inventory.Inventory{}).Digest()
	}
	require.Equal(t, digest(configMap, secret), digest(secret, configMap))
	require.NotEqual(t, digest(secret), digest(changedSecret))
	require.NotEqual(t, digest("Secret/m/a"), digest("Secret/n/a"))
}

func TestApplyOrderIsByWaveAndThenByStage(t *testing.T) {
	declaration := declare(t, "Namespace/late", "Pod/a", "ConfigMap/a", "Namespace/n", "ConfigMap/b", "Pod/early")
	declaration.Objects[0].Wave = 1
	declaration.Objects[5].Wave = -1
	var groups [][]string
	for _, tasks := range applyOrder(startRun(t, declaration, inventory.Inventory{}).tasks) {
		groups = append(groups, namesOf(idsOf(tasks)))
	}
	require.Equal(t, [][]string{
		{"Pod/default/early"},
		{"Namespace/n"},
		{"ConfigMap/default/a", "ConfigMap/default/b"},
		{"Pod/default/a"},
		{"Namespace/late"},
	}, groups)
}
