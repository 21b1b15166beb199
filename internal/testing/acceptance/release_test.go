package acceptance

import (
	"fmt"
	"net/http"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

const (
	release    = "kubewright_helm_release.test"
	localChart = "chart = \"./app\"\n"
	// settings is a ConfigMap that shows the value "key".
	settings = `{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, ` +
		`data: {key: {{ .Values.key | default "unset" | quote }} }}`
)

func setKey(value string) string {
	return fmt.Sprintf("set = [{ name = \"key\", value = %q }]\n", value)
}

func revision(w *acctest.Workspace) int { return w.State("test").Attributes.Metadata.Revision }

func revisions(w *acctest.Workspace) int { return len(w.List("Secret", "owner=helm")) }

func TestReleaseLifecycle(t *testing.T) {
	w := acctest.NewWorkspace(t)
	proxy := w.ThroughProxy()
	first := acctest.NewChart("1.0.0", settings, acctest.Secret("s", "1"), acctest.ConfigMap("old", "1"))
	w.Chart(first.With("Chart.yaml", "appVersion: v7"))
	w.Release("test", localChart+setKey("1"))
	w.Apply().
		Has(`+ "ConfigMap/$NS/settings"`, `"Secret/$NS/s" = "revision 1"`).
		Has(`app_version = "v7"`, `version = "1.0.0"`)
	require.Equal(t, "deployed", w.State("test").Attributes.Status)

	// A change in a folder upgrades the release without a new version, and only the changed objects are written.
	w.Chart(acctest.NewChart("1.0.0", settings, acctest.Secret("s", "1"), acctest.ConfigMap("new", "1")))
	proxy.Writes()
	w.Apply().Has(`- "ConfigMap/$NS/old"`, `+ "ConfigMap/$NS/new"`, "revision = 1 -> (known after apply)")
	require.NotContains(t, fmt.Sprint(proxy.Writes()), "configmaps/settings")
	require.Nil(t, w.Get("ConfigMap/old"))
	require.Equal(t, 2, revision(w))

	// Equivalent values and the provider's own arguments create no revision.
	w.Release("test", localChart+`values = ["# the same\nkey: 1"]`+"\nmax_history = 2\n"+noWait)
	w.Apply()
	require.Empty(t, proxy.Writes())

	// A repair creates no revision either, and its plan is fully known.
	w.Delete("ConfigMap/settings")
	w.Apply().Has("ConfigMap/$NS/settings: missing").Lacks("known after apply")
	require.Equal(t, 2, revisions(w))

	w.Release("test", localChart+setKey("2")+"max_history = 2")
	w.Apply()
	require.Equal(t, "2", w.Field("ConfigMap/settings", ".data.key"))
	require.Equal(t, 3, revision(w))
	require.Equal(t, 2, revisions(w))

	w.Release("test", localChart)
	w.Apply()
	require.Equal(t, "unset", w.Field("ConfigMap/settings", ".data.key"), "removed values must not be reused")

	require.NoError(t, os.RemoveAll(w.Path("app")))
	w.ApplyFails().Has("no such folder")
	w.Destroy()
	require.Nil(t, w.Get("ConfigMap/settings"))
	require.Empty(t, w.List("Secret", ""))
}

func TestReleaseWithRandomTemplatesAppliesASavedPlan(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Chart(acctest.NewChart("1.0.0", settings,
		`{apiVersion: v1, kind: Secret, metadata: {name: tls}, data: {cert: {{ (genCA "ca" 1).Cert | b64enc }} }}`,
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: "random-{{ randAlpha 5 | lower }}"}}`))
	w.Release("test", localChart)
	w.Run(0, "plan", "-out", "plan").Has(`"create Secret/$NS/tls"`, `"create ConfigMap/$NS/random-*"`)
	w.Apply("plan")
	require.Len(t, w.State("test").Attributes.Objects, 3)
}

func TestReleaseTemplatesSeeTheCluster(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Chart(acctest.NewChart("1.0.0", `apiVersion: v1
kind: ConfigMap
metadata: {name: seen}
data:
  found: {{ (lookup "v1" "ConfigMap" .Release.Namespace "first").data.key | quote }}
  version: {{ .Capabilities.KubeVersion.Major | quote }}
  apps: {{ .Capabilities.APIVersions.Has "apps/v1/Deployment" | quote }}
  other: {{ .Capabilities.APIVersions.Has "extensions/v1beta1" | quote }}`))
	w.Blueprint("first", "", acctest.ConfigMap("first", "created in the same apply"))
	w.Release("test", localChart+"depends_on = [kubewright_blueprint_resource.first]")
	w.Apply()
	const want = `{"found": "created in the same apply", "version": "1", "apps": "true", "other": "false"}`
	require.JSONEq(t, want, w.Field("ConfigMap/seen", ".data"))
}

func TestReleaseIsPlannedWithoutACluster(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Chart(acctest.NewChart("1.0.0", settings))
	w.Release("test", localChart+setKey("1"))
	w.Provider(`kubernetes = { config_path = "not-written-yet" }`)
	w.Plan().Has(`+ "ConfigMap/$NS/settings"`)

	const later = `resource "terraform_data" "later" { input = { path = %q, key = "later" } }`
	w.Write("later.tf", fmt.Sprintf(later, w.Kubeconfig))
	w.Provider(`kubernetes = { config_path = terraform_data.later.output.path }`)
	w.Plan().Has(`"create ConfigMap/$NS/settings"`)
	w.Release("test", localChart+`set = [{ name = "key", value = terraform_data.later.output.key }]`)
	w.Apply()
	require.Equal(t, "later", w.Field("ConfigMap/settings", ".data.key"))
}

func TestReleaseStaysInStateThroughServerErrors(t *testing.T) {
	w := acctest.NewWorkspace(t)
	proxy := w.ThroughProxy()
	w.Chart(acctest.NewChart("1.0.0", settings))
	w.Release("test", localChart)
	w.Apply()
	proxy.Intercept(func(rw http.ResponseWriter, _ *http.Request, _ http.Handler) {
		http.Error(rw, "release: not found", http.StatusInternalServerError)
	})
	w.ApplyFails("-refresh-only").Has("reading the history of the release $NS/test")
	proxy.Intercept(nil)
	w.PlanIsEmpty()
}

func TestReleaseIsReplacedInAnotherNamespace(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.DeleteOnCleanup("Namespace/$NS-new")
	w.Chart(acctest.NewChart("1.0.0", settings))
	w.WriteResource("helm_release", "test", localChart+`
		name             = "test"
		namespace        = "$NS-new"
		create_namespace = true`)
	w.Apply()

	w.Release("test", localChart)
	w.Apply().Has("forces replacement")
	require.NotNil(t, w.Get("ConfigMap/settings"))
	require.Nil(t, w.Get("ConfigMap/$NS-new/settings"))
	require.Nil(t, w.Get("Namespace/$NS-new").GetDeletionTimestamp())
}

func TestReleaseWithDataIsNotReplaced(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Chart(acctest.NewChart("1.0.0", acctest.PVC("data", "a")))
	w.Release("test", localChart+noWait)
	w.Apply()

	w.WriteResource("helm_release", "test", localChart+`
		name      = "renamed"
		namespace = "$NS"`)
	w.PlanFails().Has("would lose data", "PersistentVolumeClaim/$NS/data")
}
