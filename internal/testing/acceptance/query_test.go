package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

func queryFindsEverythingImportable(t *testing.T, w *acctest.Workspace) {
	createOneOfEachType(w)
	other := acctest.WorkspaceOn(w.Cluster)
	other.UseNewTerraform()
	other.Provider(fmt.Sprintf(`
		clusters = { edge = { config_path = %q } }
		hosts    = { n1 = { gone = true } }`, w.Kubeconfig))
	var queries strings.Builder
	for kind, arguments := range map[string]string{
		"blueprint_resource": "kind = \"ConfigMap\"\nlabel_selector = \"a=b\"",
		"helm_release":       "",
		"node_pool":          "",
		"united_deployment":  "",
		"jiva_volume":        `namespace = "$NS"`,
		"agent_injection":    "",
		"kubevirt_vm":        "",
		"container_vm":       "",
		"local_volume":       "",
	} {
		fmt.Fprintf(&queries, `
			list "kubewright_%s" "all" {
			  provider = kubewright
			  config {
			    cluster = "edge"
			    %s
			  }
			}`, kind, arguments)
	}
	other.Write("all.tfquery.hcl", queries.String())
	other.Run(0, "query", "-generate-config-out", "generated.tf").
		Has("cluster=edge,object=ConfigMap/$NS/found", "name=release,namespace=$NS", "name=$NS-pool", "name=local").
		Lacks("not-local", "/other", "shop")
	other.Plan("-out", "plan").Has("9 " + nothingButImports)
	other.Apply("plan")
	require.NotContains(t, other.Read("generated.tf"), "overrides = {")
}

// createOneOfEachType also creates a ConfigMap and a PV that the query must not find.
func createOneOfEachType(w *acctest.Workspace) {
	const later = "\nwait = false\ndepends_on = [kubewright_blueprint_resource.test]\n"
	w.Blueprint("test", noWait,
		javaApp(""), agentSecret, acctest.ConfigMap("found, labels: {a: b}", "1"), acctest.ConfigMap("other", "1"))
	w.Chart(acctest.NewChart("1.0.0", settings))
	w.Release("release", localChart)
	writeNodePool(w, "pool", later)
	w.WriteResource("united_deployment", "web", webWithoutPools+"pools = { east = {} }"+later)
	volume(w, "1Gi", 1, `operator_version = "3.6.0"`+later)
	agent(w, "agent", inShop+later)
	virtualMachine(w, small+scratchDisk+later)
	w.WriteResource("container_vm", "dev", fmt.Sprintf(`
		name                = "dev"
		namespace           = "$NS"
		image               = "sshd"
		ssh_authorized_keys = [%q]`, scenarioKey)+later)
	w.Run(0, "apply", "-auto-approve")

	w.Create("{apiVersion: v1, kind: Node, metadata: {name: n1, labels: {kubernetes.io/hostname: n1}}}")
	for name, source := range map[string]string{"local": "local", "not-local": "hostPath"} {
		w.Create(fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolume, metadata: {name: %s}, spec: {
		  capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], %s: {path: /mnt},
		  nodeAffinity: {required: {nodeSelectorTerms: [
		    {matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [n1]}]}]}}}}`, name, source))
	}
}
