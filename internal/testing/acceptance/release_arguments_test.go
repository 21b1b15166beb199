package acceptance

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

func TestReleaseOutputsAndNotes(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Chart(acctest.NewChart("1.0.0", settings, acctest.Secret("s", "hunter2")).
		With("templates/NOTES.txt", "key is {{ .Values.key }}"))
	w.Write("outputs.tf", `output "notes" {
		value     = coalesce(`+release+`.notes, "null")
		sensitive = true
	}`)
	const arguments = localChart + `
		patches  = [{ target = { kind = "ConfigMap" }, patch = yamlencode({ data = { patched = "yes" } }) }]
		wait_for = [{ object = "ConfigMap/settings", path = ".data.patched", value = "yes" }]
		`
	const outputs = `outputs = {
		key      = { object = "ConfigMap/settings", path = ".data.key" }
		password = { object = "Secret/s", path = ".data.key" }
	}
	`
	w.Release("test", arguments+setKey("1"))
	w.Apply()
	require.Equal(t, "key is 1", w.Output("notes"))

	// New outputs need no revision, and an upgrade changes only the results of the objects that it writes.
	w.Release("test", arguments+outputs+setKey("1"))
	w.Apply().Lacks("hunter2")
	require.Equal(t, 1, revision(w))
	w.Release("test", arguments+outputs+setKey("2"))
	w.Apply().Has(`"key" = "1" -> (known after apply)`).Lacks("sensitive_results")
	state := w.State("test").Attributes
	require.Equal(t, map[string]string{"key": "2"}, state.Results)
	require.Equal(t, map[string]string{"password": "hunter2"}, state.SensitiveResults)

	w.Release("test", arguments+`set_wo = [{ name = "key", value = "`+marker+`" }]
		outputs = { uid = { object = "ConfigMap/settings", path = ".metadata.uid" } }`)
	w.Apply()
	require.Equal(t, "null", w.Output("notes"))
	require.Equal(t, map[string]string{"uid": w.UID("ConfigMap/settings")}, w.State("test").Attributes.SensitiveResults)
	requireNoMarker(t, "state", w.Read("terraform.tfstate"))
}

func TestMoveOfAPostRenderedReleaseThatReusesValues(t *testing.T) {
	w := acctest.NewWorkspace(t)
	useOtherProviders(w, "terraform-provider-helm")
	w.Chart(acctest.NewChart("1.0.0", settings, acctest.ConfigMap("random", "{{ randAlpha 16 }}")))
	const reusing = localChart + "reuse_values = true\n"
	const postRendered = reusing + `postrender = { binary_path = "sed", args = ["s/plain/rendered/"] }` + "\n"
	w.Helm("install", "test", "./app", "--set", "key=plain")
	w.Write("old.tf", `resource "helm_release" "test" {
		name            = "test"
		namespace       = "$NS"
		upgrade_install = true
		`+postRendered+"}")
	w.Run(0, "apply", "-auto-approve")
	random := w.Field("ConfigMap/random", ".data.key")

	w.Write("old.tf", moved("helm_release.test", release))
	w.Release("test", reusing)
	w.Plan().Has(`- binary_path = "sed" -> null`)
	w.Release("test", postRendered)
	w.Apply().Has("0 added, 1 changed, 0 destroyed")
	require.Equal(t, 2, revisions(w))
	require.Equal(t, random, w.Field("ConfigMap/random", ".data.key"))

	w.Release("test", postRendered+`description = "upgraded"`)
	w.Apply()
	require.Equal(t, 3, revisions(w))
	require.Equal(t, "rendered", w.Field("ConfigMap/settings", ".data.key"))
}
