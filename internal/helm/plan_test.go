package helm

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/changeset"
	"github.com/kubewright/terraform-provider-kubewright/internal/chart"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/deletion"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

func TestPlanWithoutACluster(t *testing.T) {
	withValue := func(template string) acctest.Chart {
		return acctest.NewChart("1.0.0", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n  a: v"+template)
	}
	crd := strings.ReplaceAll(acctest.WidgetCRD("Cluster", acctest.FreeSchema), "$NS", "shop")
	widget := `{{ if .Capabilities.APIVersions.Has "shop.test/v2/Widget" }}` +
		"{apiVersion: shop.test/v2, kind: Widget, metadata: {name: w}}{{ end }}"
	const configMap = "ConfigMap/shop/a"
	const crdID = "CustomResourceDefinition.apiextensions.k8s.io/widgets.shop.test"
	for name, test := range map[string]struct {
		chart   acctest.Chart
		objects []string
		exact   bool
	}{
		"a plain chart":      {withValue("1"), []string{configMap}, true},
		"a random value":     {withValue("{{ randAlpha 5 }}"), []string{configMap}, true},
		"a lookup":           {withValue(`{{ len (lookup "v1" "Secret" "a" "b") }}`), []string{configMap}, false},
		"install or upgrade": {withValue("{{ .Release.IsInstall }}"), []string{configMap}, false},
		"a version constraint": {
			withValue("1").With("Chart.yaml", `kubeVersion: "< 1.20"`), []string{configMap}, true,
		},
		"a hook": {acctest.NewChart("1.0.0", acctest.Hook("pre-install", "", acctest.ConfigMap("a", "1"))), nil, true},
		"a kind from the chart's own CRD": {
			acctest.NewChart("1.0.0", widget).With("crds/a.yaml", crd), []string{crdID, "Widget.shop.test/w"}, false,
		},
		"a repeated CRD": {
			acctest.NewChart("1.0.0", crd).With("crds/a.yaml", crd).With("crds/b.yaml", crd), []string{crdID}, true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			result, err := Plan(t.Context(), nil, specOf(t, test.chart), Prior{})
			require.NoError(t, err)
			require.Empty(t, result.Warnings)
			require.Equal(t, test.exact, result.Exact)
			var objects []string
			for _, id := range result.Plan.IDs() {
				objects = append(objects, id.String())
			}
			require.ElementsMatch(t, test.objects, objects)
		})
	}
}

func TestPlanOfAMovedReleaseIsNotExact(t *testing.T) {
	result, err := Plan(t.Context(), nil, specOf(t, acctest.NewChart("1.0.0")), Prior{Inventory: MovedInventory(true)})
	require.NoError(t, err)
	require.False(t, result.Exact)
}

func TestRenderFailureIsAWarningIfTheClusterMayFixIt(t *testing.T) {
	const lookup = `{{ $found := lookup "v1" "Secret" "a" "b" }}`
	needsSecret := acctest.NewChart("1.0.0", lookup+`{{ required "the Secret is missing" $found.data }}`)
	result, err := Plan(t.Context(), nil, specOf(t, needsSecret), Prior{})
	require.NoError(t, err)
	require.Nil(t, result.Plan)
	require.Equal(t, engine.WouldFailSummary+" (shop/web)", result.Warnings[0].Summary)
	require.Contains(t, result.Warnings[0].Detail, "the Secret is missing")

	for want, source := range map[string]acctest.Chart{
		"always fails":       acctest.NewChart("1.0.0", `{{ fail "always fails" }}`),
		"unclosed action":    acctest.NewChart("1.0.0", lookup+"{{ .Values"),
		"of the schema":      needsSecret.With("values.schema.json", `{"required": ["absent"]}`),
		"is a library chart": acctest.NewChart("1.0.0").With("Chart.yaml", "type: library"),
	} {
		spec := specOf(t, source)
		// These values are redacted from the words that identify the kind of error.
		spec.Values = chart.Values{"a": "parse", "b": "specifications"}
		_, err := Plan(t.Context(), nil, spec, Prior{})
		require.ErrorContains(t, err, want)
	}
}

func TestPlanRefusesToPruneDataUnlessTheClusterMayKeepIt(t *testing.T) {
	pvc := object.ID{Kind: "PersistentVolumeClaim", Namespace: "shop", Name: "data"}
	inv := inventory.Inventory{
		Owner:   "us",
		Records: map[object.ID]inventory.Record{pvc: {Namespaced: true, HoldsData: true}},
	}
	_, err := Plan(t.Context(), nil, specOf(t, acctest.NewChart("1.0.0")), Prior{Inventory: inv})
	require.ErrorAs(t, err, new(*deletion.DataLossError))

	conditional := `{{ if lookup "v1" "Secret" "a" "b" }}` + acctest.PVC("data", "a") + "{{ end }}"
	result, err := Plan(t.Context(), nil, specOf(t, acctest.NewChart("1.0.0", conditional)), Prior{Inventory: inv})
	require.NoError(t, err)
	require.True(t, result.Changes.Lists(changeset.Delete, pvc))
}

func TestCompareValues(t *testing.T) {
	installed := map[string]any{
		"kept":        1.0,
		"dropped":     map[string]any{"a": 1},
		"nested":      map[string]any{"kept": 1, "dropped": 1, "retyped": true},
		"nested.kept": 1,
		"replaced":    map[string]any{"a": 1},
	}
	configured := map[string]any{
		"kept":     int64(1),
		"nested":   map[string]any{"kept": 1, "retyped": "true"},
		"replaced": nil,
		"new":      1,
	}
	missing, changed := compareValues("", installed, configured)
	require.Equal(t, []string{"dropped", "nested.dropped", `nested\.kept`}, missing)
	require.Equal(t, []string{"nested.retyped", "replaced"}, changed)
}
