package acceptance

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

func TestKindNotServedYet(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Blueprint("test", "", acctest.Widget("w, namespace: $NS-new", "{size: 1}"),
		acctest.WidgetCRD("Namespaced", acctest.FreeSchema), acctest.Namespace("$NS-new"))
	w.Apply().Has(`+ "Widget.$NS.test/$NS-new/w"`).Lacks("would fail")
	require.Equal(t, "1", w.Field("Widget.$NS.test/$NS-new/w", ".spec.size"))
	w.Destroy()
	require.Nil(t, w.Get("CustomResourceDefinition/widgets.$NS.test"))
	require.Nil(t, w.Get("Namespace/$NS-new"))
}

func TestKindAndNamespaceFromOtherResources(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Blueprint("base", "", acctest.WidgetCRD("Cluster", acctest.FreeSchema), acctest.Namespace("$NS-new"))
	w.Blueprint("test", "", acctest.Widget("w", "{}"), acctest.ConfigMap("c, namespace: $NS-new", "1"))
	w.Apply().Has("objects = (known after apply)", "add Widget.$NS.test/$NS/w", "add ConfigMap/$NS-new/c")
	require.Contains(t, w.State("test").Attributes.Objects, w.Expand(widget))

	// State knows the kind's scope now, so the plan names a second object too.
	w.Blueprint("test", "", acctest.Widget("w", "{}"), acctest.Widget("x", "{}"))
	w.Apply().Has(`+ "Widget.$NS.test/x"`, `- "ConfigMap/$NS-new/c"`)
}

func TestKindThatIsNeverServed(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Blueprint("test", "", acctest.ConfigMap("c", "1"), `{apiVersion: extensions/v1beta1, kind: Ingress, metadata: {name: i}}`)
	w.ApplyFails().Has("(test.yaml:3)", "does not serve the kind Ingress in extensions/v1beta1, but has Ingress in networking.k8s.io/v1")
	require.Nil(t, w.Get("ConfigMap/c"))

	w.Blueprint("test", "", acctest.Widget("w", "{}"))
	w.ApplyFails().Has("does not serve the kind Widget in $NS.test/v1", "add depends_on")
	require.Nil(t, w.State("test"))
}

// connectThrough makes the default cluster's settings the output of a resource.
func connectThrough(w *acctest.Workspace, proxy *acctest.Proxy) {
	w.Write("cluster.tf", fmt.Sprintf(`resource "terraform_data" "cluster" { input = { host = %q, ca = %q } }`, proxy.URL, proxy.CA))
	w.Provider("kubernetes = { host = terraform_data.cluster.output.host, cluster_ca_certificate = terraform_data.cluster.output.ca }")
}

func TestClusterNotThereYet(t *testing.T) {
	w := acctest.NewWorkspace(t)
	proxy := w.NewProxy()
	connectThrough(w, proxy)
	w.Blueprint("test", "", acctest.ConfigMap("c", "1"))
	w.Plan("-out", "plan").Has("objects = (known after apply)", "add ConfigMap/$NS/c")
	require.Empty(t, proxy.Requests())
	w.Apply("plan")
	require.Equal(t, "1", w.Field("ConfigMap/c", ".data.key"))
}

func TestNoSilentFallback(t *testing.T) {
	w := acctest.NewWorkspace(t)
	ambient, first, second := w.NewProxy(), w.NewProxy(), w.NewProxy()
	w.Write(".kube/config", kubeconfigFor(ambient))
	w.Env = []string{"HOME=" + w.Dir, "KUBECONFIG=" + w.Path(".kube/config"), "KUBE_CONFIG_PATH=" + w.Path(".kube/config"), "KUBERNETES_MASTER=" + ambient.URL}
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
	w.Resource("test", "yaml = <<-END\n"+acctest.ConfigMap("a", "1")+"\n---\n"+acctest.ConfigMap("b", "${terraform_data.later.id}")+"\nEND")
	w.Resource("deep", `definition = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = "c" }, data = { key = terraform_data.later.id } }`)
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
	w.Provider(fmt.Sprintf("clusters = { one = { config_path = %q }, two = { config_content = file(%q) } }", w.Kubeconfig, other.Kubeconfig))
	w.Blueprint("test", `for_each = toset(["one", "two"])
		cluster = each.key
		template_variables = { cluster = each.key }`, acctest.ConfigMap("same", "{{ cluster }}"), acctest.ConfigMap("{{ cluster }}", "1"))
	w.Apply()
	require.Equal(t, "one", w.Field("ConfigMap/same", ".data.key"))
	require.Equal(t, "two", other.Field(w.Expand("ConfigMap/$NS/same"), ".data.key"))
	require.Nil(t, w.Get("ConfigMap/two"))
	require.Nil(t, other.Get(w.Expand("ConfigMap/$NS/one")))

	w.Blueprint("typo", `cluster = "three"`, acctest.ConfigMap("c", "1"))
	w.PlanFails().Has(`"three" is not a key of the provider's clusters, which are ["one" "two"]`)
}

func TestWebhookStillStarting(t *testing.T) {
	w := acctest.NewWorkspace(t)
	var firstCall atomic.Pointer[time.Time]
	var denials atomic.Int32
	w.Webhook("configmaps", func(u *unstructured.Unstructured) acctest.Admission {
		switch u.GetName() {
		case "late":
			firstCall.CompareAndSwap(nil, new(time.Now()))
			return acctest.Admission{Down: time.Since(*firstCall.Load()) < 20*time.Second}
		case "denied":
			denials.Add(1)
			return acctest.Admission{Denial: "not on my watch"}
		}
		return acctest.Admission{}
	})
	w.Blueprint("test", "", acctest.ConfigMap("late", "1"))
	w.Apply().Lacks("would fail")

	w.Blueprint("test", "", acctest.ConfigMap("late", "1"), acctest.ConfigMap("denied", "1"))
	w.ApplyFails().Has("the apply would fail", "Error: Cannot apply", "ConfigMap/$NS/denied", "not on my watch")
	require.EqualValues(t, 3, denials.Load(), "two dry runs and one write")
}

func TestBundleWithItsOwnWebhook(t *testing.T) {
	w := acctest.NewWorkspace(t)
	proxy := w.ThroughProxy()
	w.Blueprint("test", "", `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: $NS}
webhooks:
- name: test.kubewright.io
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig: {service: {namespace: $NS, name: absent}, caBundle: Cg==}
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: $NS}}
  rules: [{apiGroups: [apps], apiVersions: [v1], operations: [CREATE], resources: [deployments]}]`,
		acctest.Widget("w", "{}"), acctest.Deployment("operator", 0, image), acctest.ConfigMap("c", "1"), acctest.WidgetCRD("Namespaced", acctest.FreeSchema))
	w.Apply()
	require.Regexp(t, `customresourcedefinitions.*configmaps.*deployments.*widgets/w.*validatingwebhook`, strings.Join(proxy.Writes(), " "))

	w.Edit("ValidatingWebhookConfiguration/$NS", strings.Replace(`{webhooks: `+w.Field("ValidatingWebhookConfiguration/$NS", ".webhooks")+`}`,
		`"clientConfig":{`, `"clientConfig":{"caBundle":"aW5qZWN0ZWQ=",`, 1))
	w.PlanIsEmpty()
	w.Destroy()
	require.Regexp(t, `validatingwebhook.*widgets/w.*deployments.*configmaps.*customresourcedefinitions`, strings.Join(proxy.Writes(), " "))
}

func TestPlanWarnsOfRejections(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Blueprint("test", "", acctest.Deployment("web", 0, image+", imagePolicy: Always"))
	w.Plan().Has("the apply would fail", "Deployment.apps/$NS/web (test.yaml:2)", "imagePolicy: field not declared in schema")
	w.ApplyFails().Has("Error: Cannot apply", "imagePolicy: field not declared in schema")
	require.Nil(t, w.State("test"))

	w.Blueprint("test", "", acctest.Deployment("web", 0, image+", resources: {limits: {cpu: 1, memory: 512MB}}"))
	w.Plan().Has("not a quantity such as 512Mi or 250m: " + container + ".resources.limits.memory")
}
