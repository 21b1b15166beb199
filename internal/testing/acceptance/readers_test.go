package acceptance

import (
	"fmt"
	"regexp"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/knownvalue"
	"github.com/hashicorp/terraform-plugin-testing/statecheck"
	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

func TestObjectDataSources(t *testing.T) {
	t.Parallel()
	c := acctest.SharedCluster(t)
	c.Create(acctest.Deployment("web", 0, image))
	c.Create(acctest.ConfigMap("b, labels: {pick: me}", "2"))
	c.Create(acctest.ConfigMap("a, labels: {pick: me}", "1"))
	c.Create(acctest.ConfigMap("other", "3"))
	c.Create(`{apiVersion: v1, kind: Secret, stringData: {text: plain}, data: {binary: /w==},
		metadata: {name: s, annotations: {kubectl.kubernetes.io/last-applied-configuration: plain}}}`)

	runSteps(t, c, resource.TestCase{Steps: []resource.TestStep{
		{
			Config:      `data "kubewright_object" "absent" {` + "\nkind = \"ConfigMap\"\nname = \"absent\"\nnamespace = \"$NS\"\n}",
			ExpectError: regexp.MustCompile(`ConfigMap/\w+/absent does not exist`),
		},
		{
			Config: `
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
				    can(regex("plain|cGxhaW4", jsonencode([data.kubewright_object.secret.object, data.kubewright_objects.secrets.objects]))),
				  ])
				}`,
			ConfigStateChecks: []statecheck.StateCheck{
				statecheck.ExpectKnownOutputValue("read", knownvalue.StringExact(`[1,["ConfigMap 1","ConfigMap 2"],[],{"text":"plain"},"/w==",false]`)),
			},
		},
	}})
}

func TestManifestDecode(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Create(acctest.WidgetCRD("Namespaced", acctest.FreeSchema))
	spec := `{"big": 9007199254740993, "empty": {}, "list": [1, "a", null, [true]], "on": 0.1}`
	w.Write("test.yaml", acctest.Widget("w", spec)+"\n---\n---\n{apiVersion: v1, kind: List, items: ["+acctest.ConfigMap("c", "1")+"]}")
	w.Write("outputs.tf", `
		locals { objects = provider::kubewright::manifest_decode(file("test.yaml")) }
		output "exact" { value = local.objects[0].spec.on == 0.1 && length(provider::kubewright::manifest_decode("")) == 0 }`)
	w.Resource("test", "definition = local.objects")
	w.Apply()
	require.Equal(t, "true", w.Output("exact"))
	require.Equal(t, `{"big":9007199254740993,"empty":{},"list":[1,"a",null,[true]],"on":0.1}`, w.Field(widget, ".spec"))
	require.NotNil(t, w.Get("ConfigMap/c"))

	w.Write("test.yaml", "\nkind: ConfigMap")
	w.PlanFails().Has("yaml:2: the object has no apiVersion")
}

// The token of an account that the same apply creates logs a second provider in.
func TestServiceAccountToken(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Blueprint("account", `outputs = { name = { object = "ServiceAccount/robot", path = ".metadata.name" } }`,
		"{apiVersion: v1, kind: ServiceAccount, metadata: {name: robot}}",
		`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: robot},
		  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}, subjects: [{kind: ServiceAccount, name: robot}]}`)
	w.Write("token.tf", fmt.Sprintf(`
		ephemeral "kubewright_service_account_token" "robot" {
		  name               = kubewright_blueprint_resource.account.results.name
		  namespace          = "$NS"
		  expiration_seconds = 600
		}
		provider "kubewright" {
		  alias      = "robot"
		  kubernetes = { host = %q, cluster_ca_certificate = %q, token = ephemeral.kubewright_service_account_token.robot.token }
		}`, w.Config.Host, w.Config.CAData))
	w.Blueprint("test", "provider = kubewright.robot", acctest.ConfigMap("c", "1"))
	w.Apply()
	require.NotNil(t, w.Get("ConfigMap/c"))
	require.NotContains(t, w.Read("terraform.tfstate"), "eyJhbGci", "a JWT is in state")

	w.Blueprint("test", "provider = kubewright.robot", acctest.ConfigMap("c, namespace: default", "1"))
	w.ApplyFails().Has("system:serviceaccount:$NS:robot")
}
