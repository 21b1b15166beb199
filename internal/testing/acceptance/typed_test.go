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

const afterOperators = "depends_on = [kubewright_blueprint_resource.operators]\n"

// writeTypedResources writes four typed resources, for three operators, and gives each these further arguments.
func writeTypedResources(w *acctest.Workspace, arguments string) {
	arguments = "\nwait = false\n" + arguments
	writeNodePool(w, "pool", arguments)
	w.WriteResource("united_deployment", "web", webWithoutPools+"pools = { east = {} }"+arguments)
	volume(w, "1Gi", 1, arguments)
	agent(w, "agent", inShop+arguments)
}

func TestTypedResourcesCanBePlannedBeforeTheirOperators(t *testing.T) {
	w := moduleWorkspace(t)
	writeTypedResources(w, `timeouts = { create = "2s" }`)
	// The output of the apply includes its plan.
	w.ApplyFails().Lacks(engine.WouldFailSummary).Has(
		"4 to add",
		"OpenYurt is not installed, or",
		"so Jiva 3.1 or later is not installed",
		"so the Lightrun operator is not installed")

	documents := []string{javaApp(""), agentSecret}
	for _, operator := range []standin.Operator{standin.YurtManager, standin.Jiva, standin.Lightrun} {
		documents = append(documents, operator.CRDs(t)...)
	}
	w.Blueprint("operators", "wait = false", documents...)
	writeTypedResources(w, afterOperators)
	w.Apply().Has("5 added", "3.6.0 is assumed")
	require.Equal(t, "YurtAppSet", w.State("web").Attributes.Kind)

	requireUnknownValuesReplaceNothing(w)
	requireObjectsAreRecreatedWithTheirCRDs(w)
	w.Destroy()
}

func requireUnknownValuesReplaceNothing(w *acctest.Workspace) {
	w.Write("later.tf", `resource "terraform_data" "later" { input = { replicas = 1, text = "a" } }`)
	writeTypedResources(w, afterOperators+"labels = { later = terraform_data.later.output.text }")
	w.WriteResource("jiva_volume", "db", afterOperators+`
		name      = "$NS"
		namespace = "$NS"
		capacity  = "1Gi"
		replicas  = terraform_data.later.output.replicas
		wait      = false`)
	w.Apply().Has("1 to add, 4 to change, 0 to destroy")
}

func requireObjectsAreRecreatedWithTheirCRDs(w *acctest.Workspace) {
	for _, crd := range []string{
		"nodepools.apps.openyurt.io",
		"yurtappsets.apps.openyurt.io",
		"jivavolumes.openebs.io",
		"lightrunjavaagents.agents.lightrun.com",
	} {
		w.Delete("CustomResourceDefinition/" + crd)
		w.AwaitGone("CustomResourceDefinition/" + crd)
	}
	w.Apply().Has("NodePool.apps.openyurt.io/$NS-pool: missing", "JivaVolume.openebs.io/$NS/$NS: missing", "5 changed")
}

// invalidResource is a resource that Terraform must reject with the given message.
type invalidResource struct{ kind, arguments, message string }

// requireRejectedWithoutACluster plans all the resources in one command.
func requireRejectedWithoutACluster(t *testing.T, resources []invalidResource) {
	w := acctest.NewWorkspace(t)
	w.Provider(`kubernetes = { config_path = "not-yet-written" }`)
	var messages []string
	for i, resource := range resources {
		w.WriteResource(resource.kind, fmt.Sprint("r", i), resource.arguments)
		messages = append(messages, resource.message)
	}
	w.PlanFails().Has(messages...)
}

const validInjection = "name = \"a\"\nserver_hostname = \"lightrun.test\"\n" + inShop

// Terraform reports these errors before it plans anything.
func TestTypedSchemasRejectInvalidArguments(t *testing.T) {
	requireRejectedWithoutACluster(t, []invalidResource{
		{"node_pool", `name = "Pool"`, "RFC 1123 label"},
		{"node_pool", "name = \"a\"\nnode_taints = [{ key = \"a\", effect = \"Never\" }]", "node_taints[0].effect"},
		{"united_deployment", webWithoutPools, "one (and only one) of [pool_selector"},
		{"jiva_volume", "name = \"db\"\ncapacity = \"5G\"", "a whole number of gibibytes"},
		{"jiva_volume", "name = \"1.db\"\ncapacity = \"5Gi\"", "start with a letter"},
		{"agent_injection", strings.Replace(validInjection, "lightrun.test", "https://a.test", 1), "without https://"},
		{"agent_injection", validInjection + `config = { a = "1\nb=2" }`, "must be one line"},
	})
}

func TestTypedResourcesAreCheckedWithoutACluster(t *testing.T) {
	const (
		east = webWithoutPools + "pools = { east = "
		db   = "name = \"db\"\ncapacity = \"1Gi\"\n"
		vm   = "name = \"vm\"\nmemory = \"1Gi\"\ndisks = [{ name = \"a\" }]\n" +
			`networks = [{ name = "n" }, { name = "n" }]`
	)
	requireRejectedWithoutACluster(t, []invalidResource{
		{"node_pool", "name = \"a\"\nnode_labels = { \"apps.openyurt.io/nodepool\" = \"b\" }", "decides which pool"},
		{"node_pool", "name = \"a\"\noverrides = { metadata = { name = \"b\" } }", "cannot change which object this"},
		{"united_deployment", east + "{} }\nstatefulset_spec = { a = 1 }", "only one of deployment_spec and"},
		{"united_deployment", east + `{ images = { ap = "a" } } }`, `east: images: the template has no container "ap"`},
		{"united_deployment", east + `{ patch = "[{op: add}]" } }`, "east.patch:1: this is a list, but must be a YAML"},
		{"kubevirt_vm", vm, "a: it needs a capacity"},
		{"kubevirt_vm", vm, "two are named n"},
		{"jiva_volume", db + "overrides = { spec = { policy = {} } }", "operator overwrites or ignores spec.policy"},
		{"agent_injection", validInjection + `cli_flags = "` + strings.Repeat("x", 1000) + `"`, "JVM reads only 1024"},
	})
}
