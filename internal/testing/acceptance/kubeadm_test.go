package acceptance

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/host"
	"github.com/kubewright/terraform-provider-kubewright/internal/kubeadm"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/lab"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/sshtest"
)

const (
	listNodeFiles = "find /etc/kubernetes /var/lib/etcd -type f"
	printCA       = "cat /etc/kubernetes/pki/ca.crt"
)

// TestKubeadm runs before the parallel tests. Beside them, its clusters would make the machine so slow that tests on
// both sides fail.
func TestKubeadm(t *testing.T) {
	for name, test := range map[string]func(*testing.T, *acctest.Workspace){
		"nodes":            kubeadmNodes,
		"cluster example":  clusterExample,
		"platform example": platformExample,
	} {
		t.Run(name, func(t *testing.T) { test(t, acctest.NewWorkspace(t)) })
	}
}

// hostWithKey starts a test host that accepts the given key pair instead of its own.
func hostWithKey(t *testing.T, private, public string) *acctest.Host {
	h := acctest.NewHost(t, map[string]string{"/etc/ssh/authorized_keys": public})
	h.PrivateKey = private
	return h
}

// bareHosts starts two hosts for an example that has its own provider block, and returns the example's variables.
func bareHosts(t *testing.T, w *acctest.Workspace) (controlPlane, worker *acctest.Host, variables string) {
	private, public := lab.NewSSHKey()
	controlPlane = hostWithKey(t, private, public)
	worker = hostWithKey(t, private, public)
	w.Remove("provider")
	workerRange := regexp.MustCompile(`\d+$`).ReplaceAllString(worker.Address, "[$0:$0]")
	variables, err := lab.ExampleVariables(w.Dir, private, controlPlane.Address, workerRange)
	require.NoError(t, err)
	return controlPlane, worker, variables
}

// nodeOn returns a node for calls that bypass Terraform. Its hosts are named after the test hosts.
func nodeOn(h, controlPlane *acctest.Host, settings kubeadm.Settings) kubeadm.Node {
	return kubeadm.Node{
		Host:         sshtest.Connect(h.Name, h.Host),
		ControlPlane: sshtest.Connect(controlPlane.Name, controlPlane.Host),
		Settings:     settings,
	}
}

// identityOf returns the identity that a node has in the state of the resource that owns it.
func identityOf(t *testing.T, h *acctest.Host) kubeadm.Identity {
	identity, err := kubeadm.Identify(t.Context(), sshtest.Connect(h.Name, h.Host))
	require.NoError(t, err)
	identity.OwnerID = h.Run("sed -n 's/^owner=//p' " + host.NodeMarkerPath)
	return identity
}

func requireApplyFails(t *testing.T, node kubeadm.Node, prior kubeadm.Prior, phrases ...string) {
	t.Helper()
	_, err := node.Apply(t.Context(), prior)
	for _, phrase := range phrases {
		require.ErrorContains(t, err, phrase)
	}
}

func clusterExample(t *testing.T, w *acctest.Workspace) {
	first, worker, variables := bareHosts(t, w)
	useExample(t, w, "cluster", variables)
	startAtPreviousVersion(w)
	w.Run(0, "apply", "-auto-approve")
	// Each host has one login for the plan and one for the apply.
	require.Equal(t, []int{2, 2}, []int{first.Logins(), worker.Logins()})
	w.PlanIsEmpty()

	require.Equal(t, "Running "+worker.Name,
		first.Run("kubectl get pods -l app=hello -o 'jsonpath={.items[0].status.phase} {.items[0].spec.nodeName}'"))
	require.Equal(t, "hello",
		worker.Run("curl --silent --retry 20 --retry-delay 1 --retry-all-errors "+w.Output("hello_url")))
	require.NotRegexp(t, `PRIVATE KEY|LS0tLS1CRUdJTi|\b[a-z0-9]{6}\.[a-z0-9]{16}\b`, w.Read("terraform.tfstate"))
	require.NotContains(t, first.Run("kubeadm token list"), "Kubewright")

	upgradeAndReconfigure(t, w, first)

	// The second control plane is added only now, so it must join at the new version and with the new setting.
	second := hostWithKey(t, first.PrivateKey, first.Run("cat /etc/ssh/authorized_keys"))
	cluster := exampleCluster{Workspace: w, first: first, second: second, worker: worker}
	cluster.setControlPlanes(first, second)
	w.Run(0, "apply", "-auto-approve")
	require.Contains(t, second.Run("cat /etc/kubernetes/manifests/etcd.yaml"), first.Name+"=https://"+first.Address)
	require.NotContains(t, first.Run("kubectl get secrets -A"), "kubeadm-certs")
	cluster.runSafetyTests(t)

	w.Destroy().Lacks("needs attention")
	for _, h := range []*acctest.Host{first, second, worker} {
		require.Empty(t, h.Run(listNodeFiles))
	}
}

// twoNodes is a cluster of one control plane and a worker named "named", declared without the cluster module.
type twoNodes struct {
	*acctest.Workspace
	t             *testing.T
	first, worker *acctest.Host
}

const (
	resetOnDestroy = "on_destroy = \"reset\"\n"
	workerTaint    = `taints = [{ key = "example.com/a", value = "b", effect = "NoSchedule" }]`
)

func kubeadmNodes(t *testing.T, w *acctest.Workspace) {
	c := twoNodes{Workspace: w, t: t, first: acctest.NewHost(t, nil), worker: acctest.NewHost(t, nil)}
	w.Provider(fmt.Sprintf("kubernetes = { from_host = \"first\" }\nhosts = { first = %s, worker = %s }",
		c.first.Settings(""), c.worker.Settings("")))
	w.WriteResource("host_setup", "all", "for_each = toset([\"first\", \"worker\"])\nhost = each.key\n"+prepared(""))

	c.resumeFailedInit()
	c.rejectChanges()
	c.renewCertificates()
	c.importAndRepair()
	c.rebuildWorker()
	c.destroy()
}

func (c twoNodes) declareFirst(config, arguments string) {
	c.WriteResource("kubeadm_node", "first", fmt.Sprintf(`
		host = kubewright_host_setup.all["first"].host
		init = {
		  pod_cidr               = "10.244.0.0/16"
		  service_cidr           = "10.97.0.0/16"
		  control_plane_endpoint = %q
		  image_repository       = %q
		}
		config = %q
		%s`, c.first.Address, lab.ImageRegistry, lab.KubeadmConfig+config, arguments))
}

func (c twoNodes) declareWorker(arguments string) {
	c.WriteResource("kubeadm_node", "worker", fmt.Sprintf(`
		host       = kubewright_host_setup.all["worker"].host
		join       = { control_plane_host = kubewright_kubeadm_node.first.host }
		node_name  = "named"
		node_ip    = %q
		on_destroy = "reset"
		%s`, c.worker.Address, arguments))
}

// declareClusterClients uses the cluster in both ways that the provider offers: a kubeconfig, and the SSH tunnel.
func (c twoNodes) declareClusterClients() {
	c.Write("admin.tf", `
		ephemeral "kubewright_kubeconfig" "admin" { host = kubewright_kubeadm_node.first.host }
		provider "kubewright" {
		  alias      = "direct"
		  kubernetes = { config_content = ephemeral.kubewright_kubeconfig.admin.content }
		}
		resource "kubewright_blueprint_resource" "direct" {
		  provider = kubewright.direct
		  yaml     = "{apiVersion: v1, kind: ConfigMap, metadata: {name: direct}}"
		}`)
	c.Chart(acctest.NewChart("1.0.0", settings))
	c.WriteResource("helm_release", "tunnelled",
		"name = \"tunnelled\"\ndepends_on = [kubewright_kubeadm_node.first]\n"+localChart)
}

func (c twoNodes) taintsOf(nodeName string) string {
	return c.first.Run("kubectl get node " + nodeName + " -o 'jsonpath={.spec.taints[*].key}'")
}

func (c twoNodes) resumeFailedInit() {
	c.declareFirst("---\nkind: InitConfiguration\n"+
		"timeouts: {kubeletHealthCheck: 1ms, controlPlaneComponentHealthCheck: 1ms}", resetOnDestroy)
	c.ApplyFails().Has("kubeadm init on first failed with exit code 1", "The next apply resumes it")
	ca := c.first.Run(printCA)

	// A mistake in config is found before the host is changed.
	misspelt, err := kubeadm.ParseConfig("kind: InitConfiguration\nnodeRegistratio: {}")
	require.NoError(c.t, err)
	node := nodeOn(c.worker, c.worker, kubeadm.Settings{Init: &kubeadm.Init{}, Config: misspelt})
	requireApplyFails(c.t, node, kubeadm.Prior{}, `unknown field "nodeRegistratio"`)
	require.NoFileExists(c.t, c.worker.Path(host.NodeMarkerPath))

	c.declareFirst("", resetOnDestroy)
	c.declareWorker(workerTaint)
	c.declareClusterClients()
	c.Apply()
	require.Equal(c.t, ca, c.first.Run(printCA))
	require.Equal(c.t, "configmap/direct", c.first.Run("kubectl get configmap direct -o name"))
	require.Equal(c.t, "10.97.0.1", c.first.Run("kubectl get service kubernetes -o 'jsonpath={.spec.clusterIP}'"))
	require.Contains(c.t, c.worker.Run("cat /var/lib/kubelet/kubeadm-flags.env"), "--node-ip="+c.worker.Address)
	require.Contains(c.t, c.taintsOf("named"), "example.com/a")
	require.NotContains(c.t, c.Read("terraform.tfstate"), "PRIVATE KEY")
}

func (c twoNodes) rejectChanges() {
	ctx := c.t.Context()
	otherCIDR := kubeadm.Settings{IsControlPlane: true, Init: &kubeadm.Init{PodCIDR: "10.245.0.0/16"}}
	first := nodeOn(c.first, c.first, otherCIDR)
	require.ErrorContains(c.t, host.Kubernetes{Version: "1.36"}.CheckVersion(ctx, first.Host),
		"would skip a minor version")

	imported := kubeadm.Prior{Identity: identityOf(c.t, c.first), Imported: true}
	imported.OwnerID = ""
	requireApplyFails(c.t, first, imported, `is a node already, but its pod_cidr is "10.244.0.0/16"`)

	// If the worker's address comes to mean another node, that node is neither changed nor reset.
	worker := identityOf(c.t, c.worker)
	requireApplyFails(c.t, first, kubeadm.Prior{Identity: worker}, "is no longer the node in state")
	require.ErrorContains(c.t, first.Reset(ctx, worker), "was not reset, because it is not the machine")

	const address = "kubewright_kubeadm_node.worker"
	c.declareWorker(workerTaint + "\nlifecycle { create_before_destroy = true }")
	c.ApplyFails("-replace", address, "-target", address).Has("of another resource", "With create_before_destroy")
	c.declareWorker(workerTaint)
}

func (c twoNodes) renewCertificates() {
	const printCertificate = "cat /etc/kubernetes/pki/apiserver.crt"
	before := c.first.Run(printCertificate)
	// This window is longer than the certificates' life, yet the plan after their renewal must be empty.
	c.declareFirst("", resetOnDestroy+`renew_certificates_before = "9000h"`)
	c.Apply().Has("still within renew_certificates_before")
	require.NotEqual(c.t, before, c.first.Run(printCertificate))
}

func (c twoNodes) importAndRepair() {
	c.Run(0, "state", "rm", "kubewright_kubeadm_node.first")
	c.Write("import.tf", "import {\nto = kubewright_kubeadm_node.first\nid = \"first\"\n}")
	c.declareFirst("", resetOnDestroy+"taints = []")
	c.first.Run("kubectl taint node named example.com/a-")
	c.Apply().Has("Node/named: lost the taint example.com/a")
	c.Remove("import")
	require.NotContains(c.t, c.taintsOf(c.first.Name), "control-plane")
	require.Contains(c.t, c.taintsOf("named"), "example.com/a")

	c.first.Run("kubectl delete node named")
	node := nodeOn(c.worker, c.first, kubeadm.Settings{})
	identity := identityOf(c.t, c.worker)
	_, drift, err := node.Drift(c.t.Context(), identity)
	require.NoError(c.t, err)
	require.Equal(c.t, []string{"Node/named: missing"}, drift)
	_, err = node.Apply(c.t.Context(), kubeadm.Prior{Identity: identity})
	require.NoError(c.t, err)
}

func (c twoNodes) rebuildWorker() {
	c.worker.Run("kubeadm reset --force")
	c.first.Run("kubectl delete node named")
	c.declareWorker("")
	c.ApplyFails("-refresh=false").Has("the plan did not show that kubeadm would run")

	c.declareFirst("", "taints = []") // The destroy will keep this node.
	c.Apply().Has("worker: not a node")
}

func (c twoNodes) destroy() {
	c.Destroy().Lacks("needs attention")
	require.Equal(c.t, "node/"+c.first.Name, c.first.Run("kubectl get nodes -o name"))
	require.Empty(c.t, c.worker.Run(listNodeFiles))
	require.Contains(c.t, c.first.Run("cat "+host.NodeMarkerPath), "state=kept")

	// Without an endpoint there can be no second control plane, and the token for its join is revoked.
	c.first.Run("kubectl get configmap kubeadm-config -n kube-system -o yaml | " +
		"grep -v controlPlaneEndpoint | kubectl replace -f -")
	node := nodeOn(c.worker, c.first, kubeadm.Settings{IsControlPlane: true})
	requireApplyFails(c.t, node, kubeadm.Prior{}, "can have only one control plane")
	require.NotContains(c.t, c.first.Run("kubeadm token list"), "Kubewright")
}

func TestFailedUpdateStillSavesOnDestroyKeep(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.ProviderWith("hosts = { h = { gone = true } }")
	require.NoError(t, os.CopyFS(w.Dir, os.DirFS("testdata/released/node")))
	w.Write("node.tf", strings.Replace(w.Read("node.tf"), `"reset"`, `"keep"`, 1))
	w.ApplyFails("-state=state.json").Has("is marked as gone")
	require.Regexp(t, `"on_destroy": ?"keep"`, w.Read("state.json"))
}
