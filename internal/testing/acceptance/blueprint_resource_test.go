package acceptance

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/knownvalue"
	"github.com/hashicorp/terraform-plugin-testing/plancheck"
	"github.com/hashicorp/terraform-plugin-testing/statecheck"
	"github.com/hashicorp/terraform-plugin-testing/terraform"
	"github.com/hashicorp/terraform-plugin-testing/tfjsonpath"
	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

func TestBlueprintLifecycle(t *testing.T) {
	t.Parallel()
	c := acctest.SharedCluster(t)
	config := func(port int) string {
		return fmt.Sprintf(`
			resource "kubewright_blueprint_resource" "test" {
			  namespace = "$NS"
			  definition = [
			    { apiVersion = "v1", kind = "ServiceAccount", metadata = { name = "web" }, automountServiceAccountToken = false },
			    { apiVersion = "v1", kind = "Service", metadata = { name = "web" }, spec = { type = "NodePort", ports = [{ port = %d }] } },
			  ]
			  outputs = {
			    port    = { object = "Service/web", path = ".spec.ports[0].nodePort" }
			    mounted = { object = "ServiceAccount/web", path = ".automountServiceAccountToken" }
			  }
			}`, port)
	}
	digest := knownvalue.StringExact("revision 1")
	objects := knownvalue.MapExact(map[string]knownvalue.Check{c.Expand("Service/$NS/web"): digest, c.Expand("ServiceAccount/$NS/web"): digest})
	results := tfjsonpath.New("results")

	runSteps(t, c, resource.TestCase{
		Steps: []resource.TestStep{
			{
				Config: config(80),
				ConfigPlanChecks: resource.ConfigPlanChecks{PreApply: []plancheck.PlanCheck{
					plancheck.ExpectKnownValue(blueprint, tfjsonpath.New("objects"), objects),
				}},
				ConfigStateChecks: []statecheck.StateCheck{
					statecheck.ExpectKnownValue(blueprint, results.AtMapKey("port"), knownvalue.StringRegexp(regexp.MustCompile(`^3\d{4}$`))),
				},
			},
			{
				Config: config(81),
				ConfigPlanChecks: resource.ConfigPlanChecks{PreApply: []plancheck.PlanCheck{
					plancheck.ExpectResourceAction(blueprint, plancheck.ResourceActionUpdate),
					plancheck.ExpectUnknownValue(blueprint, results.AtMapKey("port")),
					plancheck.ExpectKnownValue(blueprint, results.AtMapKey("mounted"), knownvalue.StringExact("false")),
				}},
			},
			{
				PreConfig:          func() { c.Delete("ServiceAccount/web") },
				RefreshState:       true,
				ExpectNonEmptyPlan: true,
				Check:              resource.TestCheckResourceAttr(blueprint, "drift.0", c.Expand("ServiceAccount/$NS/web: missing")),
			},
			{Config: config(81), Check: resource.TestCheckResourceAttr(blueprint, "drift.#", "0")},
		},
		CheckDestroy: func(*terraform.State) error {
			if c.Get("Service/web") != nil || c.Get("ServiceAccount/web") != nil {
				return errors.New("objects are left")
			}
			return nil
		},
	})
}

func TestIdentityInABundle(t *testing.T) {
	w := acctest.NewWorkspace(t)
	proxy := w.ThroughProxy()
	a, b, c := acctest.ConfigMap("a", "1"), acctest.ConfigMap("b", "1"), acctest.ConfigMap("c", "1")
	w.Blueprint("test", "", a, b, c)
	w.Apply()
	require.Len(t, proxy.Writes(), 3+1, "one for each, and one that marks the create as finished")

	b = acctest.ConfigMap("b", "2")
	w.Blueprint("test", "", a, b, c)
	w.Apply().Has(`~ "ConfigMap/$NS/b"`).Lacks("ConfigMap/$NS/a")
	require.Regexp(t, `^PATCH \S+/configmaps/b\?\S+$`, strings.Join(proxy.Writes(), "\n"))

	w.Blueprint("test", "", c, "# reordered\n"+a, b)
	w.PlanIsEmpty()

	w.Blueprint("test", "", c, b)
	w.Apply().Has(`- "ConfigMap/$NS/a"`)
	require.Regexp(t, `^DELETE \S+/configmaps/a$`, strings.Join(proxy.Writes(), "\n"))
	require.Nil(t, w.Get("ConfigMap/a"))
}

func TestRemovedFieldIsRemoved(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Blueprint("test", "", `{apiVersion: v1, kind: Secret, metadata: {name: s, labels: {a: b}}, stringData: {old: x, new: x}}`)
	w.Apply()
	w.Blueprint("test", "", `{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {new: x}}`)
	w.Apply()
	require.JSONEq(t, `{"new": "x"}`, w.Field("Secret/s", ".data"))
	require.Empty(t, w.Field("Secret/s", ".metadata.labels.a"))
}

func TestShowValues(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Blueprint("test", "show_values = true", acctest.ConfigMap("c", "before"), acctest.Secret("s", "hunter-one"))
	w.Apply()
	w.Blueprint("test", "show_values = true", acctest.ConfigMap("c", "after"), acctest.Secret("s", "hunter-two"))
	w.Apply().Has(`~ key = "before" -> "after"`, `"revision 1" -> "revision 2"`).Lacks("hunter")
}

func TestAPIVersionChangeKeepsTheObject(t *testing.T) {
	w := acctest.NewWorkspace(t)
	crd := acctest.WidgetCRD("Namespaced", acctest.FreeSchema)
	w.Blueprint("test", "", crd, acctest.Widget("w", "{size: 1}"))
	w.Apply()
	uid := w.UID(widget)

	retired := strings.Replace(crd, "name: v1, served: true", "name: v1, served: false", 1)
	w.Blueprint("test", "", retired, strings.Replace(acctest.Widget("w", "{size: 1}"), "/v1", "/v2", 1))
	w.Apply().Has("1 to change, 0 to destroy")
	require.Equal(t, uid, w.UID(widget))
}

func TestCRDAndObjectGainAFieldTogether(t *testing.T) {
	w := acctest.NewWorkspace(t)
	schema := "{type: object, properties: {spec: {type: object, properties: {%s}}}}"
	w.Blueprint("test", "", acctest.WidgetCRD("Namespaced", fmt.Sprintf(schema, "a: {type: integer}")), acctest.Widget("w", "{a: 1}"))
	w.Apply()
	w.Blueprint("test", "", acctest.WidgetCRD("Namespaced", fmt.Sprintf(schema, "a: {type: integer}, b: {type: integer}")), acctest.Widget("w", "{a: 1, b: 2}"))
	w.Apply().Lacks("would fail")
	require.Equal(t, "2", w.Field(widget, ".spec.b"))
}

func TestNamespaceOnAClusterWideCustomKind(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Create(acctest.WidgetCRD("Cluster", acctest.FreeSchema))
	w.Blueprint("test", "", acctest.Widget("w, namespace: one", "{}"))
	w.Apply()
	uid := w.UID(widget)
	for _, metadata := range []string{"w, namespace: two", "w"} {
		w.Blueprint("test", "", acctest.Widget(metadata, "{}"))
		w.Apply()
		require.Equal(t, uid, w.UID(widget))
	}
	require.Contains(t, w.State("test").Attributes.Objects, w.Expand(widget))
}
