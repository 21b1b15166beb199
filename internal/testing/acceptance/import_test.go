package acceptance

import (
	"fmt"
	"os"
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

// requireGeneratedConfigPlansEmpty imports into a second workspace, and returns the generated configuration.
func requireGeneratedConfigPlansEmpty(t *testing.T, w *acctest.Workspace, address, id string) string {
	t.Helper()
	other, plan := generateConfig(w, address, id)
	plan.Has(nothingButImports)
	other.Apply("plan")
	require.NoError(t, os.Remove(other.Path("terraform.tfstate"))) // The objects stay the first workspace's.
	return other.Read("generated.tf")
}

// requireImportKeeps removes a resource from state, imports it and applies. These objects must not be recreated.
func requireImportKeeps(t *testing.T, w *acctest.Workspace, address, id string, objects ...string) {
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
	w.Apply().Has("0 added", "0 destroyed")
	require.Equal(t, before, uids())
}

func TestImportCommand(t *testing.T) {
	w := acctest.NewWorkspace(t)
	proxy := w.ThroughProxy()
	w.Create(`{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {key: a, theirs: c}}`)
	uid := w.UID("ConfigMap/c")
	w.Blueprint("test", "", acctest.ConfigMap("c", "a"))
	w.Run(1, "import", blueprint, w.Expand("ConfigMap/$NS/absent")).Has("ConfigMap/$NS/absent does not exist")
	w.Run(0, "import", blueprint, w.Expand("configmap/$NS/c"))
	require.Empty(t, proxy.Writes())
	w.Apply().Has("0 to add, 1 to change, 0 to destroy")
	require.Equal(t, uid, w.UID("ConfigMap/c"))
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

func TestGeneratedBlueprintWritesNothing(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Create(acctest.Deployment("web", 0, image+`, args: ["${a}", "%{b}"], resources: {limits: {cpu: 0.5}}`))
	w.Edit("Deployment/web", "{spec: {template: {metadata: {annotations: {kubectl.kubernetes.io/restartedAt: once}}}}}")
	w.AwaitField("Deployment/web", ".status.observedGeneration", "2")
	other, plan := generateConfig(w, blueprint, "Deployment/$NS/web")
	plan.Has(nothingButImports).Lacks("status", "deployment.kubernetes.io/revision", "restartedAt", "Warning: Another")
	other.Apply("plan")
	require.Equal(t, "2", w.Field("Deployment/web", ".metadata.generation"), "nothing was written")
}

func TestGeneratedConfigurationNeitherShowsNorLosesSecrets(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Blueprint("test", "", acctest.Secret("s", marker))
	w.Run(0, "apply", "-auto-approve")
	w.Chart(acctest.NewChart("1.0.0", settings))
	w.Helm("install", "test", "./app", "--set", "key="+marker)

	other := acctest.WorkspaceOn(w.Cluster)
	other.Write("imports.tf", `
		import {
		  to = kubewright_blueprint_resource.test
		  id = "Secret/$NS/s"
		}
		import {
		  to = kubewright_helm_release.test
		  id = "$NS/test"
		}`)
	plan := other.Plan("-generate-config-out", "generated.tf", "-out", "plan").Has(
		"2 "+nothingButImports,
		"carries the id "+w.State("test").Attributes.ID,
		"The imported release is left as it is")
	other.Apply("plan")
	requireNoMarker(t, "the import", plan.Text+other.Read("generated.tf")+other.Read("terraform.tfstate"))

	other.Write("generated_override.tf", `resource "kubewright_blueprint_resource" "test" { wait = false }`)
	other.Apply().Has("1 changed")
	require.Equal(t, marker, w.Field("Secret/s", ".data.key"))

	other.Write("release_override.tf",
		fmt.Sprintf(`resource "kubewright_helm_release" "test" { chart = %q }`, w.Path("app")))
	other.Plan().Has("The apply would reset these in $NS/test: key.")
}
