package provider_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/acctest/standin"
)

func TestQueryFindsWhatImportsWithoutAChange(t *testing.T) {
	w := moduleWorkspace(t)
	for _, operator := range []standin.Operator{standin.YurtManager, standin.Jiva, standin.Lightrun, standin.KubeVirt} {
		operator.Define(t, w.Cluster)
	}
	const later = "\nwait = false\ndepends_on = [kubewright_blueprint_resource.test]\n"
	w.Blueprint("test", noWait, javaApp(""), agentSecret, acctest.ConfigMap("found, labels: {a: b}", "1"), acctest.ConfigMap("other", "1"))
	w.Chart(acctest.NewChart("1.0.0", settings))
	w.Release("release", localChart)
	pool(w, "pool", later)
	w.Typed("united_deployment", "web", spreadWeb+"pools = { east = {} }"+later)
	volume(w, "1Gi", 1, `operator_version = "3.6.0"`+later)
	agent(w, "agent", inShop+later)
	virtualMachine(w, small+scratchDisk+later)
	w.Typed("container_vm", "dev", fmt.Sprintf("name = \"dev\"\nnamespace = \"$NS\"\nimage = \"sshd\"\nssh_authorized_keys = [%q]%s", scenarioKey, later))
	w.Run(0, "apply", "-auto-approve")

	other := acctest.WorkspaceOn(w.Cluster)
	other.UseNewTerraform()
	other.Provider(fmt.Sprintf("clusters = { edge = { config_path = %q } }", w.Kubeconfig))
	var queries strings.Builder
	for kind, arguments := range map[string]string{
		"blueprint_resource": "kind = \"ConfigMap\"\nlabel_selector = \"a=b\"", "helm_release": "", "node_pool": "", "united_deployment": "",
		"jiva_volume": `namespace = "$NS"`, "agent_injection": "", "kubevirt_vm": "", "container_vm": "", "local_volume": "",
	} {
		fmt.Fprintf(&queries, "list \"kubewright_%s\" \"all\" {\nprovider = kubewright\nconfig {\ncluster = \"edge\"\n%s\n}\n}\n", kind, arguments)
	}
	other.Write("all.tfquery.hcl", queries.String())
	other.Run(0, "query", "-generate-config-out", "generated.tf").
		Has("cluster=edge,object=ConfigMap/$NS/found", "name=release,namespace=$NS", "name=$NS-pool").Lacks("/other", "shop")
	other.Plan("-out", "plan").Has("8 " + nothingButImports)
	other.Apply("plan")
	require.NotContains(t, other.Read("generated.tf"), "overrides = {")
}
