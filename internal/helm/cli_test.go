package helm_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/chart"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

// withExtras has an object and a field that exist only if the value "extra" is set.
var withExtras = chartOf(
	settings,
	"{{ if .Values.extra }}"+acctest.ConfigMap("extra", "1")+"{{ end }}",
	`{apiVersion: v1, kind: ConfigMap, metadata: {name: growing},
  data: {always: '1' {{ if .Values.extra }}, extra: '1' {{ end }} }}`,
)

func TestHelmCLIWorksOnTheRelease(t *testing.T) {
	r := newRelease(t, withExtras)
	r.SetKey("first")
	r.Apply()
	r.SetKey("second")
	r.Spec.Description = "by Terraform"
	r.Apply()
	r.CLI.Helm("list").Has("test $NS 2", "deployed app-1.0.0")
	r.CLI.Helm("history", "test").Has("superseded", "by Terraform")
	r.CLI.Helm("get", "values", "test").Has("key: second")
	r.CLI.Helm("get", "manifest", "test").Has("name: settings")

	r.CLI.Helm("rollback", "test", "1")
	require.Equal(t, "first", r.Key())
	r.Apply().Has("upgraded or rolled back outside this resource, to revision 3", ".data.key was changed by helm")
	require.Equal(t, "second", r.Key())

	r.CLI.Helm("upgrade", "test", "./app", "--reuse-values", "--set", "extra=true")
	report := r.Apply().Has("outside this resource, to revision 5")
	r.requirePlanned(report, "delete ConfigMap/$NS/extra")
	require.Nil(t, r.Get("ConfigMap/extra"))
	require.JSONEq(t, `{"always": "1"}`, r.Field("ConfigMap/growing", ".data"))

	r.CLI.Helm("uninstall", "test")
	r.Apply().Has("release $NS/test: missing")
	require.Equal(t, 1, r.Revision.Number)

	r.CLI.Helm("upgrade", "test", "./app", "--set", "extra=true")
	r.Destroy()
	require.Nil(t, r.Get("ConfigMap/extra"))
}

func TestAdoptAndKeepAReleaseOfTheHelmCLI(t *testing.T) {
	r := newRelease(t, withExtras)
	r.CLI.Helm("install", "test", "./app", "--set", "key=theirs,extra=true")
	r.Spec.Values = chart.Values{"key": "theirs", "extra": true}
	r.TryApply().FailedWith("the release $NS/test already exists", `Import it, or set if_exists = "adopt"`)

	r.IfExists = ownership.IfExistsAdopt
	r.Keep = true
	r.Apply()
	r.Destroy()
	r.CLI.Helm("status", "test").Has("STATUS: deployed", "REVISION: 1")

	r.Keep = false
	r.Spec.Values = nil
	r.Apply().Has("would remove these from $NS/test: ConfigMap/$NS/extra", "would reset these in $NS/test: extra, key")
	require.Nil(t, r.Get("ConfigMap/extra"))
}

func TestObjectsAndReleasesOfOtherOwnersAreLeftAlone(t *testing.T) {
	withHook := chartOf(settings, acctest.Hook("pre-install", "", acctest.ConfigMap("hook", "1")))
	r := newRelease(t, withHook)
	r.Create(acctest.ConfigMap("settings", "theirs"))
	r.TryApply().FailedWith("ConfigMap/$NS/settings", "already exists")
	require.Nil(t, r.Get("ConfigMap/hook"))
	require.Zero(t, r.Revisions())

	r.Delete("ConfigMap/settings")
	r.Apply()
	other := r.Another(withHook)
	other.SetKey("2")
	other.IfExists = ownership.IfExistsAdopt
	other.TryApply().FailedWith("belongs to another resource")

	r.CLI.Helm("uninstall", "test")
	r.CLI.Helm("install", "test", "./app")
	r.Destroy().Has("no longer owns was left alone")
	require.NotNil(t, r.Get("ConfigMap/settings"))
}
