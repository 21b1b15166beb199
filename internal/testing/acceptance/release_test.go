package acceptance

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

const (
	release    = "kubewright_helm_release.test"
	localChart = "chart = \"./app\"\n"
	// settings shows the value "key".
	settings = `{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {key: {{ .Values.key | default "unset" | quote }} }}`
)

func setKey(value string) string {
	return fmt.Sprintf("set = [{ name = \"key\", value = %q }]\n", value)
}

func revision(w *acctest.Workspace) int { return w.State("test").Attributes.Metadata.Revision }

func revisions(w *acctest.Workspace) int { return len(w.List("Secret", "owner=helm")) }

func TestReleaseLifecycle(t *testing.T) {
	w := acctest.NewWorkspace(t)
	proxy := w.ThroughProxy()
	w.Chart(acctest.NewChart("1.0.0", settings, acctest.Secret("s", "1"), acctest.ConfigMap("old", "1")).With("Chart.yaml", "appVersion: v7"))
	w.Release("test", localChart+setKey("1"))
	w.Apply().Has(`+ "ConfigMap/$NS/settings"`, `"Secret/$NS/s" = "revision 1"`, `app_version = "v7"`, `version = "1.0.0"`)
	require.Equal(t, "deployed", w.State("test").Attributes.Status)

	// A folder's content counts, not its version; and only what changed is written.
	w.Chart(acctest.NewChart("1.0.0", settings, acctest.Secret("s", "1"), acctest.ConfigMap("new", "1")))
	proxy.Writes()
	w.Apply().Has(`- "ConfigMap/$NS/old"`, `+ "ConfigMap/$NS/new"`, "revision = 1 -> (known after apply)")
	require.NotContains(t, fmt.Sprint(proxy.Writes()), "configmaps/settings")
	require.Nil(t, w.Get("ConfigMap/old"))
	require.Equal(t, 2, revision(w))

	// Neither another spelling of the same values nor an argument of ours makes a revision.
	w.Release("test", localChart+`values = ["# the same\nkey: 1"]`+"\nmax_history = 2\n"+noWait)
	w.Apply()
	require.Empty(t, proxy.Writes())

	w.Release("test", localChart+setKey("2")+"max_history = 2")
	w.Apply()
	require.Equal(t, "2", w.Field("ConfigMap/settings", ".data.key"))
	require.Equal(t, []int{3, 2}, []int{revision(w), revisions(w)})

	w.Release("test", localChart)
	w.Apply()
	require.Equal(t, "unset", w.Field("ConfigMap/settings", ".data.key"), "values that are taken away must not be reused")

	require.NoError(t, os.RemoveAll(w.Path("app")))
	w.ApplyFails().Has("no such folder")
	w.Destroy()
	require.Nil(t, w.Get("ConfigMap/settings"))
	require.Empty(t, w.List("Secret", ""))
}

func TestReleaseDriftIsRepairedWithoutARevision(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.DeleteAfterwards("CustomResourceDefinition/widgets.$NS.test")
	w.Chart(acctest.NewChart("1.0.0", settings, acctest.Secret("s", "1"), acctest.Widget("w", "{size: 1}"), acctest.Deployment("web", 0, image)).
		With("crds/widget.yaml", acctest.WidgetCRD("Namespaced", acctest.FreeSchema)))
	w.Release("test", localChart+noWait+"\n"+`ignore_fields = [{ object = "Deployment/web", path = ".spec.replicas" }]`)
	w.Apply()

	w.Edit(widget, "{spec: {size: 2}}")
	w.Edit("Deployment/web", "{spec: {replicas: 1, paused: true}}")
	w.Delete("ConfigMap/settings")
	w.Apply().Has(".spec.size was changed by someone", "ConfigMap/$NS/settings: missing").Lacks(".spec.replicas was", "known after apply")
	require.Equal(t, "1", w.Field(widget, ".spec.size"))
	require.Equal(t, "1", w.Field("Deployment/web", ".spec.replicas"))
	require.NotNil(t, w.Get("ConfigMap/settings"))

	secret := w.Get("Secret/s")
	w.Delete("Secret/s")
	w.Create(fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: s, annotations: {meta.helm.sh/release-name: test, meta.helm.sh/release-namespace: %s}}}", secret.GetNamespace()))
	w.Apply().Has("deleted and created again")
	require.Equal(t, "1", w.Field("Secret/s", ".data.key"))
	require.Equal(t, 1, revisions(w))
}

func TestReleaseCRDs(t *testing.T) {
	const crd = "CustomResourceDefinition/widgets.$NS.test"
	chart := func(version, fields, spec string) acctest.Chart {
		return acctest.NewChart(version, acctest.Widget("w", spec)).With("crds/widget.yaml",
			acctest.WidgetCRD("Namespaced", "{type: object, properties: {spec: {type: object, properties: {"+fields+"}}}}"))
	}
	first := chart("1.0.0", "size: {type: integer}", "{size: 1}")
	second := chart("2.0.0", "size: {type: integer}, colour: {type: string}", "{size: 1, colour: red}")

	t.Run("are upgraded first, shared, and never deleted", func(t *testing.T) {
		w := acctest.NewWorkspace(t)
		w.DeleteAfterwards(crd)
		w.Chart(first)
		w.Release("test", localChart)
		w.Apply()
		w.Chart(second)
		w.Apply().Has(`~ "CustomResourceDefinition.apiextensions.k8s.io/widgets.$NS.test"`)
		require.Equal(t, "red", w.Field(widget, ".spec.colour"))

		w.Chart(chart("3.0.0", "size: {type: integer}, colour: {type: string}, more: {type: string}", "{}").Named("other").With("templates/0.yaml", settings))
		w.Release("other", `chart = "./other"`)
		w.Apply()
		require.Contains(t, w.Field(crd, ".spec"), "more")
		w.Destroy()
		require.NotNil(t, w.Get(crd))
		require.Nil(t, w.Get(widget))
	})
	t.Run("create and skip", func(t *testing.T) {
		w := acctest.NewWorkspace(t)
		w.DeleteAfterwards(crd)
		w.Chart(first.With("templates/0.yaml", settings))
		w.Release("test", localChart+`crds = "skip"`)
		w.Apply()
		require.Nil(t, w.Get(crd))
		w.Release("test", localChart+`crds = "create"`)
		w.Apply()
		w.Chart(second.With("templates/0.yaml", settings))
		w.Apply()
		require.NotContains(t, w.Field(crd, ".spec"), "colour")
		w.Release("test", localChart)
		w.Apply()
		require.Contains(t, w.Field(crd, ".spec"), "colour")
	})
	t.Run("among the templates are not deleted either", func(t *testing.T) {
		w := acctest.NewWorkspace(t)
		w.DeleteAfterwards(crd)
		w.Chart(acctest.NewChart("1.0.0", first.Files["crds/widget.yaml"], acctest.Widget("w", "{size: 1}")))
		w.Release("test", localChart)
		w.Apply()
		w.Destroy()
		uid := w.UID(crd)
		w.Apply()
		require.Equal(t, uid, w.UID(crd))
	})
}

func TestReleaseWithRandomTemplatesSettles(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Chart(acctest.NewChart("1.0.0", settings,
		`{apiVersion: v1, kind: Secret, metadata: {name: tls}, data: {cert: {{ (genCA "ca" 1).Cert | b64enc }} }}`,
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: "random-{{ randAlpha 5 | lower }}"}}`))
	w.Release("test", localChart)
	w.Run(0, "plan", "-out", "plan").Has("Planned objects", "add Secret/$NS/tls")
	w.Apply("plan")
	certificate := w.Field("Secret/tls", ".data.cert")

	w.Delete("Secret/tls")
	w.Apply()
	require.Equal(t, certificate, w.Field("Secret/tls", ".data.cert"), "a repair must not render again")
	w.Release("test", localChart+setKey("2"))
	w.Apply()
	require.NotEqual(t, certificate, w.Field("Secret/tls", ".data.cert"))
	require.Len(t, w.List("ConfigMap", "app.kubernetes.io/managed-by=Helm"), 2)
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
	w.Blueprint("first", "", acctest.ConfigMap("first", "made in the same apply"))
	w.Release("test", localChart+"depends_on = [kubewright_blueprint_resource.first]")
	w.Apply()
	require.JSONEq(t, `{"found": "made in the same apply", "version": "1", "apps": "true", "other": "false"}`, w.Field("ConfigMap/seen", ".data"))

	w.Chart(acctest.NewChart("1.0.0", settings).With("Chart.yaml", `kubeVersion: "< 1.20"`))
	w.ApplyFails().Has("requires kubeVersion: < 1.20")
	require.Equal(t, 1, revisions(w))
}

func TestReleaseIsPlannedWithoutACluster(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Chart(acctest.NewChart("1.0.0", settings))
	w.Release("test", localChart+setKey("1"))
	w.Provider(`kubernetes = { config_path = "not-written-yet" }`)
	w.Plan().Has(`+ "ConfigMap/$NS/settings"`)

	w.Write("later.tf", fmt.Sprintf(`resource "terraform_data" "later" { input = { path = %q, key = "later" } }`, w.Kubeconfig))
	w.Provider(`kubernetes = { config_path = terraform_data.later.output.path }`)
	w.Plan().Has("add ConfigMap/$NS/settings")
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

func TestReleaseNamespace(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.DeleteAfterwards("Namespace/$NS-new")
	w.Chart(acctest.NewChart("1.0.0", settings))
	write := func(namespace, arguments string) {
		w.Write("test.tf", fmt.Sprintf("resource \"kubewright_helm_release\" \"test\" {\nname = \"test\"\nnamespace = %q\n%s%s\n}", namespace, localChart, arguments))
	}
	write("$NS-new", "")
	w.ApplyFails().Has("the namespace $NS-new does not exist. Set create_namespace = true")
	require.Nil(t, w.State("test"))
	write("$NS-new", "create_namespace = true")
	w.Apply()

	write("$NS", "")
	w.Apply().Has("forces replacement")
	require.NotNil(t, w.Get("ConfigMap/settings"))
	require.Nil(t, w.Get("ConfigMap/$NS-new/settings"))
	require.Nil(t, w.Get("Namespace/$NS-new").GetDeletionTimestamp())
}

func TestReleaseGuardsData(t *testing.T) {
	w := acctest.NewWorkspace(t)
	kept := "{apiVersion: v1, kind: ConfigMap, metadata: {name: kept, annotations: {helm.sh/resource-policy: keep}}, immutable: true, data: {key: first}}"
	w.Chart(acctest.NewChart("1.0.0", settings, kept, acctest.Claim("data", "a")))
	w.Release("test", localChart+noWait)
	w.Apply()
	uid := w.UID(claim)

	w.Write("test.tf", "resource \"kubewright_helm_release\" \"test\" {\nname = \"renamed\"\nnamespace = \"$NS\"\n"+localChart+"}")
	w.PlanFails().Has("would lose data", "PersistentVolumeClaim/$NS/data")
	w.Release("test", localChart+noWait)
	for _, chart := range []acctest.Chart{acctest.NewChart("1.0.0", settings), acctest.NewChart("1.0.0", settings, acctest.Claim("data", "b"))} {
		w.Chart(chart)
		w.PlanFails().Has("would lose data", "PersistentVolumeClaim/$NS/data")
	}
	require.Equal(t, uid, w.UID(claim))

	w.Release("test", localChart+"allow_data_loss = true")
	w.Chart(acctest.NewChart("1.0.0", settings, strings.Replace(kept, "first", "second", 1)))
	w.PlanFails().Has("ConfigMap/$NS/kept is never deleted, so it cannot be recreated")
	w.Chart(acctest.NewChart("1.0.0", settings))
	w.Apply()
	require.Nil(t, w.Get(claim))
	require.NotNil(t, w.Get("ConfigMap/kept"))
}
