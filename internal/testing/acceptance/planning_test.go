package acceptance

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

func TestKindAndNamespaceFromOtherResources(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Blueprint("base", "", acctest.WidgetCRD("Cluster", acctest.FreeSchema), acctest.Namespace("$NS-new"))
	w.Blueprint("test", "", acctest.Widget("w", "{}"), acctest.ConfigMap("c, namespace: $NS-new", "1"))
	w.Apply().Has("objects = (known after apply)", "create Widget.$NS.test/$NS/w", "create ConfigMap/$NS-new/c")
	require.Contains(t, w.State("test").Attributes.Objects, w.Expand(widget))

	// State knows the kind's scope now, so the plan names a second object too.
	w.Blueprint("test", "", acctest.Widget("w", "{}"), acctest.Widget("x", "{}"))
	w.Apply().Has(`+ "Widget.$NS.test/x"`, `- "ConfigMap/$NS-new/c"`)
}

// connectThrough makes the default cluster's settings the output of a resource.
func connectThrough(w *acctest.Workspace, proxy *acctest.Proxy) {
	w.Write("cluster.tf", fmt.Sprintf(`resource "terraform_data" "cluster" { input = { host = %q, ca = %q } }`,
		proxy.URL, proxy.CA))
	w.Provider(`kubernetes = {
		host                   = terraform_data.cluster.output.host
		cluster_ca_certificate = terraform_data.cluster.output.ca
	}`)
}

func TestClusterNotThereYet(t *testing.T) {
	w := acctest.NewWorkspace(t)
	proxy := w.NewProxy()
	connectThrough(w, proxy)
	w.Blueprint("test", "", acctest.ConfigMap("c", "1"))
	w.Plan("-out", "plan").Has("objects = (known after apply)", "create ConfigMap/$NS/c")
	require.Empty(t, proxy.Requests())
	w.Apply("plan")
	require.Equal(t, "1", w.Field("ConfigMap/c", ".data.key"))
}

func TestNoSilentFallback(t *testing.T) {
	w := acctest.NewWorkspace(t)
	ambient, first, second := w.NewProxy(), w.NewProxy(), w.NewProxy()
	w.Write(".kube/config", kubeconfigFor(ambient))
	w.Env = []string{
		"HOME=" + w.Dir,
		"KUBECONFIG=" + w.Path(".kube/config"),
		"KUBE_CONFIG_PATH=" + w.Path(".kube/config"),
		"KUBERNETES_MASTER=" + ambient.URL,
	}
	connectThrough(w, first)
	w.Blueprint("test", "", acctest.ConfigMap("c", "1"))
	w.Apply()
	first.Requests()

	// The cluster is replaced by one that lacks the object: one apply fills it.
	connectThrough(w, second)
	w.Delete("ConfigMap/c")
	w.Plan("-out", "plan").Has("0 to add, 2 to change, 0 to destroy")
	w.Apply("plan")
	require.Equal(t, "1", w.Field("ConfigMap/c", ".data.key"))
	require.Empty(t, first.Requests())

	for settings, message := range map[string]string{
		`kubernetes = { host = "" }`:            "its source is empty",
		`kubernetes = { config_path = "" }`:     "its source is empty",
		`kubernetes = {}`:                       "its source is empty",
		`kubernetes = { config_path = "none" }`: "no such file",
		`clusters = {}`:                         "there is no default cluster",
	} {
		w.Provider(settings)
		w.ApplyFails().Has(message)
		require.NotNil(t, w.State("test"))
	}
	require.Empty(t, ambient.Requests())
}

func TestTextNotKnownYet(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Write("later.tf", `resource "terraform_data" "later" {}`)
	text := acctest.ConfigMap("a", "1") + "\n---\n" + acctest.ConfigMap("b", "${terraform_data.later.id}")
	w.BlueprintWith("test", "yaml = <<-END\n"+text+"\nEND")
	w.BlueprintWith("deep", `definition = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = "c" },
		data = { key = terraform_data.later.id } }`)
	w.Apply()
	first := w.Field("ConfigMap/b", ".data.key")
	require.Len(t, first, 36)
	require.Equal(t, first, w.Field("ConfigMap/c", ".data.key"))

	w.Apply("-replace", "terraform_data.later").Has("1 to add, 2 to change, 1 to destroy")
	require.NotEqual(t, first, w.Field("ConfigMap/b", ".data.key"))
}

func TestSeveralClusters(t *testing.T) {
	w := acctest.NewWorkspace(t)
	other := acctest.OwnCluster(t)
	other.Create(acctest.Namespace(w.Namespace))
	w.Provider(fmt.Sprintf("clusters = { one = { config_path = %q }, two = { config_content = file(%q) } }",
		w.Kubeconfig, other.Kubeconfig))
	w.Blueprint("test", `for_each = toset(["one", "two"])
		cluster = each.key
		template_variables = { cluster = each.key }`,
		acctest.ConfigMap("same", "{{ cluster }}"), acctest.ConfigMap("{{ cluster }}", "1"))
	w.Apply()
	require.Equal(t, "one", w.Field("ConfigMap/same", ".data.key"))
	require.Equal(t, "two", other.Field(w.Expand("ConfigMap/$NS/same"), ".data.key"))
	require.Nil(t, w.Get("ConfigMap/two"))
	require.Nil(t, other.Get(w.Expand("ConfigMap/$NS/one")))

	w.Blueprint("typo", `cluster = "three"`, acctest.ConfigMap("c", "1"))
	w.PlanFails().Has(`"three" is not a key of the provider's clusters, which are ["one" "two"]`)
}
