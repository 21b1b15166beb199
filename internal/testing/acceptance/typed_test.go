package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest/standin"
)

func TestTypedResourcesComeBeforeTheirOperators(t *testing.T) {
	w := moduleWorkspace(t)
	all := func(arguments string) {
		arguments = "\nwait = false\n" + arguments
		pool(w, "pool", arguments)
		w.Typed("united_deployment", "web", spreadWeb+"pools = { east = {} }"+arguments)
		volume(w, "1Gi", 1, arguments)
		agent(w, "agent", inShop+arguments)
	}
	all(`timeouts = { create = "2s" }`)
	w.Plan().Has("4 to add").Lacks(engine.WouldFailSummary)
	w.ApplyFails().Has("OpenYurt is not installed, or", "so Jiva 3.1 or later is not installed", "so the Lightrun operator is not installed")

	documents := []string{javaApp(""), agentSecret}
	for _, operator := range []standin.Operator{standin.YurtManager, standin.Jiva, standin.Lightrun} {
		documents = append(documents, operator.CRDs(t)...)
	}
	w.Blueprint("operators", "wait = false", documents...)
	all("depends_on = [kubewright_blueprint_resource.operators]")
	w.Apply().Has("5 added", "3.6.0 is assumed")
	require.Equal(t, "YurtAppSet", w.State("web").Attributes.Kind)

	// Values that are unknown in the plan replace nothing.
	w.Write("later.tf", `resource "terraform_data" "later" { input = { replicas = 1, text = "a" } }`)
	all("depends_on = [kubewright_blueprint_resource.operators]\nlabels = { later = terraform_data.later.output.text }")
	w.Typed("jiva_volume", "db", "name = \"$NS\"\nnamespace = \"$NS\"\ncapacity = \"1Gi\"\nwait = false\nreplicas = terraform_data.later.output.replicas\n"+
		"depends_on = [kubewright_blueprint_resource.operators]")
	w.Apply().Has("1 to add, 4 to change, 0 to destroy")

	// With its CRD, each has lost its object.
	for _, crd := range []string{"nodepools.apps.openyurt.io", "yurtappsets.apps.openyurt.io", "jivavolumes.openebs.io", "lightrunjavaagents.agents.lightrun.com"} {
		w.Delete("CustomResourceDefinition/" + crd)
		w.AwaitGone("CustomResourceDefinition/" + crd)
	}
	w.Apply().Has("NodePool.apps.openyurt.io/$NS-pool: missing", "JivaVolume.openebs.io/$NS/$NS: missing", "5 changed")
	w.Destroy()
}

func TestSpreadClaimsAreGuarded(t *testing.T) {
	w := moduleWorkspace(t)
	standin.YurtManager.Define(t, w.Cluster)
	w.Create(yurtManager("manager", "example.test/yurt-manager:v1.8.0"))
	stateful := strings.Replace(spreadWeb, "deployment_spec = {", `statefulset_spec = { volumeClaimTemplates = [{ metadata = { name = "data" } }],`, 1) +
		"pools = { east = {} }\nwait = false\n"
	w.Typed("united_deployment", "web", stateful)
	w.Apply()
	w.Typed("united_deployment", "web", strings.Replace(stateful, "east", "eats", 1))
	w.PlanFails().Has("this leaves out east", "allow_data_loss")
	relabelled := strings.Replace(stateful, `app = "web"`, `app = "other"`, 1)
	w.Typed("united_deployment", "web", relabelled)
	w.PlanFails().Has("This change would lose data")
	w.Typed("united_deployment", "web", relabelled+"allow_data_loss = true")
	w.Plan().Has("must be replaced")
}

func TestFailedPoolKeepsItsNodes(t *testing.T) {
	w := moduleWorkspace(t)
	standin.YurtManager.Define(t, w.Cluster)
	idleNodes(w, 1)
	pool(w, "a", "nodes = [\"$NS-1\"]\ntimeouts = { create = \"5s\" }")
	w.ApplyFails().Has("Is OpenYurt's manager running?", "no state was saved")
	uid := w.UID("NodePool/$NS-a")
	pool(w, "a", "nodes = [\"$NS-1\"]\nwait = false")
	w.Apply()
	require.Equal(t, uid, w.UID("NodePool/$NS-a"))

	w.Edit("Node/$NS-1", "{metadata: {labels: {openyurt.io/is-edge-worker: 'true'}}}")
	pool(w, "a", "nodes = []")
	w.Plan().Has("Leaving restarts containers")
}

func TestTypedResourcesAreCheckedWithoutACluster(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Provider(`kubernetes = { config_path = "not-yet-written" }`)
	const (
		east      = spreadWeb + "pools = { east = "
		db        = "name = \"db\"\ncapacity = \"1Gi\"\n"
		twoFaults = "disks = [{ name = \"a\" }]\nnetworks = [{ name = \"n\" }, { name = \"n\" }]"
		inject    = "name = \"a\"\nserver_hostname = \"lightrun.test\"\n" + inShop
	)
	type fault struct{ kind, arguments, reason string }
	requireAll := func(faults []fault) {
		var reasons []string
		for i, f := range faults {
			w.Typed(f.kind, fmt.Sprint("r", i), f.arguments)
			defer w.Remove(fmt.Sprint("r", i))
			reasons = append(reasons, f.reason)
		}
		w.PlanFails().Has(reasons...)
	}
	requireAll([]fault{ // Terraform reports these before it plans anything.
		{"node_pool", `name = "Pool"`, "RFC 1123 label"},
		{"node_pool", "name = \"a\"\nnode_taints = [{ key = \"a\", effect = \"Never\" }]", "node_taints[0].effect"},
		{"united_deployment", spreadWeb, "one (and only one) of [pool_selector"},
		{"jiva_volume", "name = \"db\"\ncapacity = \"5G\"", "a whole number of gibibytes"},
		{"jiva_volume", "name = \"1.db\"\ncapacity = \"5Gi\"", "start with a letter"},
		{"agent_injection", strings.Replace(inject, "lightrun.test", "https://lightrun.test", 1), "without https://"},
		{"agent_injection", inject + `config = { a = "1\nb=2" }`, "must be one line"},
	})
	requireAll([]fault{
		{"node_pool", "name = \"a\"\nnode_labels = { \"" + poolLabel + "\" = \"b\" }", "makes a node a member"},
		{"node_pool", "name = \"a\"\noverrides = { metadata = { name = \"b\" } }", "cannot change which object this is"},
		{"united_deployment", east + "{} }\nstatefulset_spec = { serviceName = \"web\" }", "only one of deployment_spec and statefulset_spec"},
		{"united_deployment", strings.Replace(east, "image =", "imagee =", 1) + "{} }", `unknown field "spec.template.spec.containers[0].imagee"`},
		{"united_deployment", east + `{ images = { ap = "a" } } }`, `east: images: the template has no container "ap"`},
		{"united_deployment", strings.Replace(east, `"1"`, "1", 1) + "{} }", "spec.template.spec.containers.env.value must be of the type string, not number"},
		{"united_deployment", east + `{ patch = "spec: {template: {spec: {containers: [{name: ap}]}}}" } }`, `patch: the template has no container "ap"`},
		{"united_deployment", east + `{ patch = "spec: {replicas: 2}" } }`, "patch cannot set the replicas"},
		{"united_deployment", east + `{ patch = "[{op: add}]" } }`, "east.patch:1: this is a list, but must be a YAML map"},
		{"kubevirt_vm", "name = \"vm\"\n" + small + twoFaults, "a: it needs a capacity"},
		{"kubevirt_vm", "name = \"vm\"\n" + small + twoFaults, "two are named n"},
		{"jiva_volume", db + "overrides = { spec = { policy = {} } }", "the operator overwrites or ignores spec.policy"},
		{"agent_injection", inject + `cli_flags = "` + strings.Repeat("x", 1000) + `"`, "a JVM reads only 1024"},
	})
}
