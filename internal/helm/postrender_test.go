package helm_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/chart"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/patch"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

// patchKey sets the key of the ConfigMaps whose name matches.
func (r *testRelease) patchKey(name, value string) {
	r.Spec.PostRender.Patches = []patch.Patch{{Target: patch.Target{"name": name}, Text: "data: {key: " + value + "}"}}
}

func TestHelmStoresThePatchedRevision(t *testing.T) {
	r := newRelease(t, chartOf(settings, acctest.Hook("pre-install,pre-upgrade", "", acctest.ConfigMap("hook", "1"))))
	r.patchKey("settings|hook", "first")
	r.Apply()
	require.Equal(t, "first", r.Key())
	require.Equal(t, "first", r.Field("ConfigMap/hook", ".data.key"))

	r.patchKey("absent", "second")
	r.TryApply().FailedWith("patches[0] matches no object")
	require.Equal(t, 1, r.Revisions())

	r.patchKey("settings|hook", "second")
	r.requirePlanned(r.Apply(), "change ConfigMap/$NS/settings")
	require.Equal(t, "second", r.Field("ConfigMap/hook", ".data.key"))
	r.CLI.Helm("get", "manifest", "test").Has("key: second")
	r.CLI.Helm("get", "hooks", "test").Has("key: second")
	r.CLI.Helm("rollback", "test", "1")
	require.Equal(t, "first", r.Key())
}

func TestAdoptionOfARandomChartAppliesNewPatches(t *testing.T) {
	for value, wantRevisions := range map[string]int{"unset": 1, "patched": 2} {
		t.Run(value, func(t *testing.T) {
			r := newRelease(t, chartOf(settings, acctest.ConfigMap("random", "{{ randAlpha 16 }}")))
			r.CLI.Helm("install", "test", "./app")
			r.IfExists = ownership.IfExistsAdopt
			r.patchKey("settings", value)
			r.Apply()
			require.Equal(t, value, r.Key())
			require.Equal(t, wantRevisions, r.Revisions())
		})
	}
}

func TestReuseValues(t *testing.T) {
	const shown = `{{ .Values.nested.a }} {{ .Values.nested.b }} {{ .Values.default }}`
	app := chartOf(acctest.ConfigMap("settings", shown))
	r := newRelease(t, app.With("values.yaml", "default: old"))
	r.CLI.Helm("install", "test", "./app", "--set", "nested.a=1,nested.b=1")
	r.IfExists = ownership.IfExistsAdopt
	r.Spec.ReuseValues = true
	r.Apply().Lacks("would reset", "would fail")
	require.Equal(t, 1, r.Revisions())

	r.SetChart(app.With("values.yaml", "default: new"))
	r.Spec.Values = chart.Values{"nested": map[string]any{"b": "2"}}
	r.requirePlanned(r.Apply(), "change ConfigMap/$NS/settings")
	require.Equal(t, "1 2 old", r.Key())
}
