package acceptance

import (
	"errors"
	"fmt"
	"regexp"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/knownvalue"
	"github.com/hashicorp/terraform-plugin-testing/plancheck"
	"github.com/hashicorp/terraform-plugin-testing/statecheck"
	"github.com/hashicorp/terraform-plugin-testing/terraform"
	"github.com/hashicorp/terraform-plugin-testing/tfjsonpath"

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
			    { apiVersion = "v1", kind = "ServiceAccount", metadata = { name = "web" },
			      automountServiceAccountToken = false },
			    { apiVersion = "v1", kind = "Service", metadata = { name = "web" },
			      spec = { type = "NodePort", ports = [{ port = %d }] } },
			  ]
			  outputs = {
			    port    = { object = "Service/web", path = ".spec.ports[0].nodePort" }
			    mounted = { object = "ServiceAccount/web", path = ".automountServiceAccountToken" }
			  }
			}`, port)
	}
	firstRevision := knownvalue.StringExact("revision 1")
	objects := knownvalue.MapExact(map[string]knownvalue.Check{
		c.Expand("Service/$NS/web"):        firstRevision,
		c.Expand("ServiceAccount/$NS/web"): firstRevision,
	})
	nodePort := knownvalue.StringRegexp(regexp.MustCompile(`^3\d{4}$`))
	missing := c.Expand("ServiceAccount/$NS/web: missing")
	results := tfjsonpath.New("results")

	runSteps(t, c, resource.TestCase{
		Steps: []resource.TestStep{
			{
				Config: config(80),
				ConfigPlanChecks: resource.ConfigPlanChecks{PreApply: []plancheck.PlanCheck{
					plancheck.ExpectKnownValue(blueprint, tfjsonpath.New("objects"), objects),
				}},
				ConfigStateChecks: []statecheck.StateCheck{
					statecheck.ExpectKnownValue(blueprint, results.AtMapKey("port"), nodePort),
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
				Check:              resource.TestCheckResourceAttr(blueprint, "drift.0", missing),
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

func TestShowValues(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Blueprint("test", "show_values = true", acctest.ConfigMap("c", "before"), acctest.Secret("s", "hunter-one"))
	w.Apply()
	w.Blueprint("test", "show_values = true", acctest.ConfigMap("c", "after"), acctest.Secret("s", "hunter-two"))
	w.Apply().Has(`~ key = "before" -> "after"`, `"revision 1" -> "revision 2"`).Lacks("hunter")
}

func TestPlanNamesTheObjectsThatChange(t *testing.T) {
	w := acctest.NewWorkspace(t)
	unchanged := acctest.ConfigMap("a", "1")
	w.Blueprint("test", "", unchanged, acctest.ConfigMap("b", "1"), acctest.ConfigMap("c", "1"))
	w.Run(0, "apply", "-auto-approve")
	w.Blueprint("test", "", acctest.ConfigMap("c", "1"), "# reordered\n"+unchanged, acctest.ConfigMap("b", "1"))
	w.PlanIsEmpty()

	w.Blueprint("test", "", unchanged, acctest.ConfigMap("b", "2"), acctest.ConfigMap("d", "1"))
	w.Apply().
		Has(`~ "ConfigMap/$NS/b"`, `- "ConfigMap/$NS/c"`, `+ "ConfigMap/$NS/d"`, "1 to change, 0 to destroy").
		Lacks("ConfigMap/$NS/a")
}
