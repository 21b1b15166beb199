package acceptance

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

const nothingButImports = "to import, 0 to add, 0 to change, 0 to destroy"

// generateConfig imports into a second workspace, with the first one's provider block.
func generateConfig(w *acctest.Workspace, address, id string) (*acctest.Workspace, acctest.Output) {
	other := acctest.WorkspaceOn(w.Cluster)
	other.Write("provider.tf", w.Read("provider.tf"))
	other.Write("import.tf", fmt.Sprintf("import {\nto = %s\nid = %q\n}", address, id))
	return other, other.Plan("-generate-config-out", "generated.tf", "-out", "plan")
}

// requireGeneratedConfigPlansEmpty returns that configuration.
func requireGeneratedConfigPlansEmpty(t *testing.T, w *acctest.Workspace, address, id string) string {
	t.Helper()
	other, plan := generateConfig(w, address, id)
	plan.Has(nothingButImports)
	other.Apply("plan")
	require.NoError(t, os.Remove(other.Path("terraform.tfstate"))) // The objects stay the first workspace's.
	return other.Read("generated.tf")
}

// requireImportKeeps forgets a resource, imports it and applies, which must leave these objects in place.
func requireImportKeeps(t *testing.T, w *acctest.Workspace, address, id string, objects ...string) acctest.Output {
	t.Helper()
	uids := func() (uids []string) {
		for _, name := range objects {
			uids = append(uids, w.UID(name))
		}
		return uids
	}
	before := uids()
	w.Run(0, "state", "rm", address)
	w.Run(0, "import", address, w.Expand(id))
	output := w.Apply().Has("0 added", "0 destroyed")
	require.Equal(t, before, uids())
	return output
}

func TestImport(t *testing.T) {
	w := acctest.NewWorkspace(t)
	proxy := w.ThroughProxy()
	w.Create(`{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {key: a, dropped: b, theirs: c}}`)
	uid := w.UID("ConfigMap/c")
	w.Blueprint("test", "", `{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {key: a, dropped: b}}`)
	w.Run(1, "import", blueprint, w.Expand("ConfigMap/$NS/absent")).Has("ConfigMap/$NS/absent does not exist")
	w.Run(0, "import", blueprint, w.Expand("configmap/$NS/c"))
	declared := w.Read("test.yaml")
	w.Write("test.yaml", acctest.ConfigMap("c, namespace: default", "a"))
	w.ApplyFails().Has("ConfigMap/$NS/c was imported or moved, but the configuration declares only ConfigMap/default/c")
	require.Empty(t, proxy.Writes())
	w.Write("test.yaml", declared)
	w.Apply().Has("0 to add, 1 to change, 0 to destroy")
	require.Equal(t, uid, w.UID("ConfigMap/c"))

	// The declared fields are ours alone now, so they go when they are no longer declared.
	w.Blueprint("test", "", acctest.ConfigMap("c", "a"))
	w.Apply()
	require.JSONEq(t, `{"key": "a", "theirs": "c"}`, w.Field("ConfigMap/c", ".data"))
	w.Destroy()
	require.Nil(t, w.Get("ConfigMap/c"))
}

func TestImportBlockWithClusterAndColon(t *testing.T) {
	w := acctest.NewWorkspace(t)
	role := `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: "$NS:reader"}}`
	w.Create(role)
	uid := w.UID("ClusterRole/$NS:reader")
	w.Provider(fmt.Sprintf("clusters = { edge = { config_path = %q } }", w.Kubeconfig))
	w.Blueprint("test", `cluster = "edge"`, role)
	w.Write("import.tf", "import {\nto = "+blueprint+"\nid = \"edge:ClusterRole/$NS:reader\"\n}")
	w.Apply().Has("1 to import, 0 to add, 1 to change, 0 to destroy")
	require.Equal(t, uid, w.UID("ClusterRole/$NS:reader"))
}

func TestImportOfOneObjectRecoversALostBundle(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Blueprint("test", "", acctest.ConfigMap("a", "1"))
	w.Apply()
	w.Blueprint("test", "", acctest.ConfigMap("a", "1"), acctest.ConfigMap("b", "1"))
	w.Apply()
	w.Run(0, "state", "rm", blueprint)
	w.Run(0, "import", blueprint, w.Expand("ConfigMap/$NS/a"))
	w.Apply().Has("will be taken over", "ConfigMap/$NS/b has the id")
	w.Destroy()
	require.Nil(t, w.Get("ConfigMap/b"))
}

func TestGeneratedBlueprintTracksDriftAndTakesEdits(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Create(acctest.Deployment("web", 0, image+`, args: ["${a}", "%{b}"], resources: {limits: {cpu: 0.5}}`))
	w.Edit("Deployment/web", "{spec: {template: {metadata: {annotations: {kubectl.kubernetes.io/restartedAt: once}}}}}")
	w.AwaitField("Deployment/web", ".status.observedGeneration", "2")
	replicaSets := len(w.List("ReplicaSet", ""))
	other, plan := generateConfig(w, blueprint, "Deployment/$NS/web")
	plan.Has(nothingButImports).Lacks("status", "deployment.kubernetes.io/revision", "restartedAt", "Warning: Another")
	other.Apply("plan")
	require.Equal(t, "2", w.Field("Deployment/web", ".metadata.generation"), "nothing was written")

	w.Edit("Deployment/web", "{metadata: {labels: {theirs: a}}}")
	other.PlanIsEmpty()
	w.Edit("Deployment/web", "{spec: {revisionHistoryLimit: 1}}")
	other.Apply().Has(".spec.revisionHistoryLimit was changed by someone")
	require.Equal(t, other.State("test").Attributes.ID, w.Get("Deployment/web").GetLabels()["kubewright.io/owner"])
	require.LessOrEqual(t, len(w.List("ReplicaSet", "")), replicaSets, "no pod would have been restarted")
	other.Destroy()
	require.Nil(t, w.Get("Deployment/web"))
}

func TestGeneratedSecretNeitherShowsNorLosesItsData(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Blueprint("test", "", acctest.Secret("s", marker))
	w.Apply()
	other, plan := generateConfig(w, blueprint, "Secret/$NS/s")
	plan.Has(nothingButImports, "carries the id "+w.State("test").Attributes.ID)
	other.Apply("plan")
	requireNoMarker(t, "the import", plan.Text+other.Read("generated.tf")+other.Read("terraform.tfstate"))

	other.Write("generated_override.tf", `resource "kubewright_blueprint_resource" "test" { wait = false }`)
	other.Apply().Has("1 changed")
	require.Equal(t, marker, w.Field("Secret/s", ".data.key"))
}

func TestGeneratedReleaseIsLeftAsItIs(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Chart(acctest.NewChart("1.0.0", settings))
	w.Helm("install", "test", "./app", "--set", "key="+marker)
	other, plan := generateConfig(w, "kubewright_helm_release.test", "$NS/test")
	plan.Has(nothingButImports, "The imported release is left as it is")
	other.Apply("plan")
	requireNoMarker(t, "the import", plan.Text+other.Read("generated.tf")+other.Read("terraform.tfstate"))

	other.Write("generated_override.tf", fmt.Sprintf(`resource "kubewright_helm_release" "test" { chart = %q }`, w.Path("app")))
	other.Plan().Has("The apply would reset these in $NS/test: key.")
}

func TestFieldsThatLeaveAnImportedDefinition(t *testing.T) {
	for owned, want := range map[bool]string{true: "[81]", false: "[80,81]"} {
		t.Run(fmt.Sprint("own_imported_fields is ", owned), func(t *testing.T) {
			w := acctest.NewWorkspace(t)
			w.Create("{apiVersion: v1, kind: Service, metadata: {name: web, labels: {dropped: a}}, spec: {ports: [{name: p80, port: 80, targetPort: 1}]}}")
			other, _ := generateConfig(w, blueprint, "Service/$NS/web")
			other.Apply("plan")
			address := w.Field("Service/web", ".spec.clusterIP")
			w.Edit("Service/web", "{metadata: {labels: {later: a}}}")

			edited := strings.NewReplacer("= 80\n", "= 81\n", `"p80"`, `"p81"`, "dropped", "renamed", "= true", fmt.Sprint("= ", owned)).Replace(other.Read("generated.tf"))
			other.Write("generated.tf", edited)
			require.Equal(t, !owned, strings.Contains(other.Apply().Text, "first apply since the import"))
			require.JSONEq(t, want, w.Field("Service/web", ".spec.ports[*].port"))
			labels := w.Get("Service/web").GetLabels()
			require.Subset(t, labels, map[string]string{"renamed": "a", "later": "a"})
			require.Equal(t, !owned, labels["dropped"] != "")
			require.Equal(t, address, w.Field("Service/web", ".spec.clusterIP"))
		})
	}
}
