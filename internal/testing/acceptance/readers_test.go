package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

const dataSourcesConfig = `
data "kubewright_object" "web" {
  kind      = "Deployment"
  name      = "web"
  namespace = "$NS"
  wait_for  = [{ condition = "Available" }]
}
data "kubewright_object" "secret" {
  api_version = "v1"
  kind        = "Secret"
  name        = "s"
  namespace   = "$NS"
}
data "kubewright_objects" "picked" {
  kind           = "ConfigMap"
  namespace      = "$NS"
  label_selector = "pick in (me, you)"
}
data "kubewright_objects" "secrets" {
  kind           = "Secret"
  field_selector = "metadata.namespace=$NS"
}
data "kubewright_objects" "none" {
  kind      = "Job.batch"
  namespace = "$NS"
}
output "read" {
  value = jsonencode([
    data.kubewright_object.web.object.status.observedGeneration,
    [for o in data.kubewright_objects.picked.objects : "${o.kind} ${o.data.key}"],
    data.kubewright_objects.none.objects,
    nonsensitive(data.kubewright_object.secret.sensitive_data),
    nonsensitive(data.kubewright_objects.secrets.sensitive_data_base64["Secret/$NS/s"].binary),
    can(regex("plain|cGxhaW4", jsonencode([
      data.kubewright_object.secret.object,
      data.kubewright_objects.secrets.objects,
    ]))),
  ])
}`

func TestObjectDataSources(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Create(acctest.Deployment("web", 0, image))
	w.Create(acctest.ConfigMap("b, labels: {pick: me}", "2"))
	w.Create(acctest.ConfigMap("a, labels: {pick: me}", "1"))
	w.Create(acctest.ConfigMap("other", "3"))
	w.Create(`{apiVersion: v1, kind: Secret, stringData: {text: plain}, data: {binary: /w==},
		metadata: {name: s, annotations: {kubectl.kubernetes.io/last-applied-configuration: plain}}}`)

	w.Write("main.tf", `
		data "kubewright_object" "absent" {
		  kind      = "ConfigMap"
		  name      = "absent"
		  namespace = "$NS"
		}`)
	w.PlanFails().Has("ConfigMap/$NS/absent does not exist")

	w.Write("main.tf", dataSourcesConfig)
	w.Apply()
	require.Equal(t, `[1,["ConfigMap 1","ConfigMap 2"],[],{"text":"plain"},"/w==",false]`, w.Output("read"))
	w.Remove("main") // Otherwise the final destroy would wait for the Deployment, which is deleted first.
}

func TestManifestDecode(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Create(acctest.WidgetCRD("Namespaced", acctest.FreeSchema))
	spec := `{"big": 9007199254740993, "empty": {}, "list": [1, "a", null, [true]], "on": 0.1}`
	list := "{apiVersion: v1, kind: List, items: [" + acctest.ConfigMap("c", "1") + "]}"
	w.Write("test.yaml", acctest.Widget("w", spec)+"\n---\n---\n"+list)
	w.Write("outputs.tf", `
		locals { objects = provider::kubewright::manifest_decode(file("test.yaml")) }
		output "exact" {
		  value = local.objects[0].spec.on == 0.1 && length(provider::kubewright::manifest_decode("")) == 0
		}`)
	w.BlueprintWith("test", "definition = local.objects")
	w.Apply()
	require.Equal(t, "true", w.Output("exact"))
	require.Equal(t, strings.ReplaceAll(spec, " ", ""), w.Field(widget, ".spec"))
	require.NotNil(t, w.Get("ConfigMap/c"))

	w.Write("test.yaml", "\nkind: ConfigMap")
	w.PlanFails().Has("yaml:2: the object has no apiVersion")
}

// A second provider authenticates with the token of a ServiceAccount that the same apply creates.
func TestServiceAccountToken(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Blueprint("account", `outputs = { name = { object = "ServiceAccount/robot", path = ".metadata.name" } }`,
		"{apiVersion: v1, kind: ServiceAccount, metadata: {name: robot}}",
		`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: robot},
		  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin},
		  subjects: [{kind: ServiceAccount, name: robot}]}`)
	w.Write("token.tf", fmt.Sprintf(`
		ephemeral "kubewright_service_account_token" "robot" {
		  name               = kubewright_blueprint_resource.account.results.name
		  namespace          = "$NS"
		  expiration_seconds = 600
		}
		provider "kubewright" {
		  alias      = "robot"
		  kubernetes = {
		    host                   = %q
		    cluster_ca_certificate = %q
		    token                  = ephemeral.kubewright_service_account_token.robot.token
		  }
		}`, w.Config.Host, w.Config.CAData))
	w.Blueprint("test", "provider = kubewright.robot", acctest.ConfigMap("c", "1"))
	w.Apply()
	require.NotNil(t, w.Get("ConfigMap/c"))
	require.NotContains(t, w.Read("terraform.tfstate"), "eyJhbGci", "a JWT is in state")

	w.Blueprint("test", "provider = kubewright.robot", acctest.ConfigMap("c, namespace: default", "1"))
	w.ApplyFails().Has("system:serviceaccount:$NS:robot")
}
