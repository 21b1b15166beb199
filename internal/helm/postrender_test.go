package helm_test

import (
	"strings"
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
	r.requirePlanned(r.Apply(), "update ConfigMap/$NS/settings")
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

func TestTakeoverOfAChartWhoseInstallHasOtherObjects(t *testing.T) {
	onInstall := func(value string) string {
		return "{{ if .Release.IsInstall }}" + acctest.ConfigMap("install", value) + "\n{{ end }}"
	}
	onUpgrade := "{{ if .Release.IsUpgrade }}" + acctest.Secret("upgrade", "1") + "\n{{ end }}"
	for name, test := range map[string]struct {
		chart     acctest.Chart
		isPatched bool
	}{
		"plain":   {chartOf(settings, onInstall("1"), onUpgrade), false},
		"patched": {chartOf(settings, onInstall("{{ randAlpha 16 }}")), true},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRelease(t, test.chart)
			r.CLI.Helm("install", "test", "./app")
			r.IfExists = ownership.IfExistsAdopt
			if test.isPatched {
				r.patchKey("settings", "unset")
			}
			r.Apply()
			require.Equal(t, 1, r.Revisions())
			require.NotNil(t, r.Get("ConfigMap/install"))
		})
	}
}

func TestSubchartNotes(t *testing.T) {
	r := newRelease(t, chartOf(settings).
		With("charts/sub/Chart.yaml", "{apiVersion: v2, name: sub, version: 1.0.0}").
		With("charts/sub/templates/NOTES.txt", "from the subchart"))
	for _, isOn := range []bool{true, false, true} { // An install, and two upgrades.
		r.Spec.SubchartNotes = isOn
		r.Apply()
		require.Equal(t, isOn, strings.Contains(r.Revision.Notes, "from the subchart"), r.Revision.Number)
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
	r.Apply().Has("The changes are known only after apply", "update ConfigMap/$NS/settings")
	require.Equal(t, "1 2 old", r.Key())
}
