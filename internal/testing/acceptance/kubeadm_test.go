package acceptance

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/lab"
)

// bareHosts starts two for an example that has its own provider block, and returns its variables for them.
func bareHosts(t *testing.T, w *acctest.Workspace) (cp, worker *acctest.Host, variables string) {
	key, public := lab.NewKey()
	files := map[string]string{"/etc/ssh/authorized_keys": public}
	cp, worker = acctest.NewHost(t, files), acctest.NewHost(t, files)
	w.Remove("provider")
	variables, err := lab.ExampleVariables(w.Dir, key, cp.Address, regexp.MustCompile(`\d+$`).ReplaceAllString(worker.Address, "[$0:$0]"))
	require.NoError(t, err)
	return cp, worker, variables
}

// TestKubeadm runs apart from the other tests, as a control plane that is short of CPU loses its leases.
func TestKubeadm(t *testing.T) {
	runAll(t, map[string]func(*testing.T, *acctest.Workspace){
		"nodes": kubeadmNodes, "cluster example": clusterExample, "platform example": platformExample,
	})
}

func clusterExample(t *testing.T, w *acctest.Workspace) {
	cp, worker, variables := bareHosts(t, w)
	useExample(t, w, "cluster", variables)
	w.Run(0, "apply", "-auto-approve")
	require.Equal(t, []int{2, 2}, []int{cp.Logins(), worker.Logins()}) // One for the plan's facts, and one for the apply.
	w.PlanIsEmpty()

	require.Equal(t, "Running "+worker.Name, cp.Run("kubectl get pods -l app=hello -o 'jsonpath={.items[0].status.phase} {.items[0].spec.nodeName}'"))
	require.Equal(t, "hello", worker.Run("curl --silent --retry 20 --retry-delay 1 --retry-all-errors "+w.Output("hello_url")))
	require.NotRegexp(t, `PRIVATE KEY|LS0tLS1CRUdJTi|\b[a-z0-9]{6}\.[a-z0-9]{16}\b`, w.Read("terraform.tfstate"))
	require.NotContains(t, cp.Run("kubeadm token list"), "Kubewright")

	// The second control plane comes only now, as the lab's kube-proxy programs no rule once there are two.
	second := acctest.NewHost(t, map[string]string{"/etc/ssh/authorized_keys": cp.Run("cat /etc/ssh/authorized_keys")})
	cluster := exampleCluster{w, cp, second, worker}
	cluster.setControlPlanes(cp, second)
	w.Run(0, "apply", "-auto-approve")
	cluster.runSafetyTests(t)

	w.Destroy().Lacks("needs attention")
	for _, h := range []*acctest.Host{cp, second, worker} {
		require.Empty(t, h.Run("find /etc/kubernetes /var/lib/etcd -type f"))
	}
}

func kubeadmNodes(t *testing.T, w *acctest.Workspace) {
	first, second, worker := acctest.NewHost(t, nil), acctest.NewHost(t, nil), acctest.NewHost(t, nil)
	reach := func(a, b, c *acctest.Host) {
		w.Provider(fmt.Sprintf("kubernetes = { from_host = \"first\" }\nhosts = { first = %s, second = %s, worker = %s }", a.Settings(""), b.Settings(""), c.Settings("")))
	}
	prepare := func(more string) {
		w.Typed("host_setup", "all", "for_each = toset([\"first\", \"second\", \"worker\"])\nhost = each.key\n"+prepared(more))
	}
	node := func(name, arguments string) {
		w.Typed("kubeadm_node", name, fmt.Sprintf("host = kubewright_host_setup.all[%q].host\n%s", name, arguments))
	}
	leader := func(cidr, config, arguments string) {
		node("first", fmt.Sprintf("init = { pod_cidr = %q, service_cidr = \"10.97.0.0/16\", control_plane_endpoint = %q, image_repository = %q }\nconfig = %q\n%s",
			cidr, first.Address, lab.ImageRegistry, config, arguments))
	}
	const (
		cidr    = "10.244.0.0/16"
		reset   = "on_destroy = \"reset\"\n"
		joins   = "join = { control_plane_host = kubewright_kubeadm_node.first.host }\n"
		tainted = "taints = [{ key = \"example.com/a\", value = \"b\", effect = \"NoSchedule\" }]\n"
	)
	taintsOf := func(name string) string {
		return first.Run("kubectl get node " + name + " -o 'jsonpath={.spec.taints[*].key}'")
	}
	reach(first, second, worker)
	prepare("")

	// A mistake is found before the host is touched, and a failure after that is resumed.
	leader(cidr, lab.KubeadmConfig+"---\nkind: InitConfiguration\nnodeRegistratio: {}", reset)
	w.ApplyFails().Has(`unknown field "nodeRegistratio"`)
	leader(cidr, lab.KubeadmConfig+"---\nkind: InitConfiguration\ntimeouts: {kubeletHealthCheck: 1ms, controlPlaneComponentHealthCheck: 1ms}", reset)
	w.ApplyFails().Has("kubeadm init on first failed with exit code 1", "The next apply resumes it")
	authority := first.Run("cat /etc/kubernetes/pki/ca.crt")

	leader(cidr, lab.KubeadmConfig, reset)
	node("second", reset+strings.Replace(joins, " }", ", control_plane = true }", 1))
	named := fmt.Sprintf("node_name = \"named\"\nnode_ip = %q", worker.Address)
	node("worker", reset+joins+tainted+named)
	w.Write("admin.tf", `
		ephemeral "kubewright_kubeconfig" "admin" { host = kubewright_kubeadm_node.first.host }
		provider "kubewright" {
		  alias      = "direct"
		  kubernetes = { config_content = ephemeral.kubewright_kubeconfig.admin.content }
		}
		resource "kubewright_blueprint_resource" "direct" {
		  provider = kubewright.direct
		  yaml     = "{apiVersion: v1, kind: ConfigMap, metadata: {name: direct}}"
		}`)
	w.Chart(acctest.NewChart("1.0.0", settings))
	w.Typed("helm_release", "tunnelled", "name = \"tunnelled\"\ndepends_on = [kubewright_kubeadm_node.first]\n"+localChart)
	w.Apply()
	require.Equal(t, authority, first.Run("cat /etc/kubernetes/pki/ca.crt"))
	require.Equal(t, "10.97.0.1", first.Run("kubectl get configmap direct >/dev/null; kubectl get service kubernetes -o 'jsonpath={.spec.clusterIP}'"))
	require.Contains(t, second.Run("cat /etc/kubernetes/manifests/etcd.yaml"), first.Name+"=https://"+first.Address)
	require.Contains(t, worker.Run("cat /var/lib/kubelet/kubeadm-flags.env"), "--node-ip="+worker.Address)
	require.NotContains(t, first.Run("kubectl get secrets -A"), "kubeadm-certs")
	require.Contains(t, taintsOf("named"), "example.com/a")
	require.NotContains(t, w.Read("terraform.tfstate"), "PRIVATE KEY")

	// What kubeadm would not carry out is refused by the plan.
	prepare(`version = "1.35"`)
	w.PlanFails().Has("is a node with Kubernetes 1.34", "kubeadm upgrade")
	prepare("")
	leader(cidr, strings.Replace(lab.KubeadmConfig, "dns:", "kubernetesVersion: v1.35.0\ndns:", 1), reset)
	w.PlanFails().Has("a changed version of Kubernetes takes `kubeadm upgrade`")
	leader("10.245.0.0/16", lab.KubeadmConfig, reset)
	w.PlanFails().Has("kubeadm reads this only when it sets up first")

	// A node that state has lost is imported, but only if it is as described.
	w.Run(0, "state", "rm", "kubewright_kubeadm_node.first")
	w.Write("import.tf", "import {\nto = kubewright_kubeadm_node.first\nid = \"first\"\n}")
	w.ApplyFails().Has(`first is a node already, but its pod_cidr is "10.244.0.0/16"`)
	leader(cidr, lab.KubeadmConfig, reset+"taints = []")
	first.Run("kubectl taint node named example.com/a-; kubectl delete node " + second.Name)
	w.Apply().Has("Node/named: lost the taint example.com/a", "Node/"+second.Name+": missing")
	w.Remove("import")
	require.NotContains(t, taintsOf(first.Name), "control-plane")
	require.Contains(t, taintsOf("named"), "example.com/a")

	// An address that has come to mean another node gets that neither changed nor reset.
	reach(first, second, second)
	w.ApplyFails().Has("worker is not the node that it was")
	w.Run(1, "destroy", "-auto-approve", "-target", "kubewright_kubeadm_node.worker").
		Has("worker was not reset, as it is another machine")
	reach(first, second, worker)

	// The target leaves out the ephemeral resource, beside which OpenTofu 1.11.5 fails every refresh.
	w.Run(0, "apply", "-auto-approve", "-refresh-only", "-target", "kubewright_kubeadm_node.worker")
	worker.Run("kubeadm reset --force")
	first.Run("kubectl delete node named")
	node("worker", reset+joins+named)
	w.ApplyFails("-refresh=false").Has("which the plan did not know")
	w.Apply().Has("worker: not a node")

	leader(cidr, lab.KubeadmConfig, "taints = []")
	w.Run(0, "apply", "-auto-approve")
	w.Destroy().Lacks("needs attention")
	require.Equal(t, "node/"+first.Name, first.Run("kubectl get nodes -o name"))
	require.Empty(t, second.Run("find /etc/kubernetes /var/lib/etcd -type f"))

	// Without an endpoint there can be no second control plane, and the token made for it is taken back.
	first.Run("kubectl get configmap kubeadm-config -n kube-system -o yaml | grep -v controlPlaneEndpoint | kubectl replace -f -")
	node("second", `join = { control_plane_host = "first", control_plane = true }`)
	w.ApplyFails("-target", "kubewright_kubeadm_node.second").Has("can have only one control plane")
	require.NotContains(t, first.Run("kubeadm token list"), "Kubewright")
}

func TestKubeadmNodeNeedsAPreparedHost(t *testing.T) {
	w, _ := hostWorkspace(t, nil)
	w.Typed("kubeadm_node", "h", "host = \"h\"\ninit = {}")
	w.ApplyFails().Has("h has no kubeadm", "kubewright_host_setup")
}

func TestFailedUpdateStillCallsOffAReset(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.ProviderWith("hosts = { h = { gone = true } }")
	require.NoError(t, os.CopyFS(w.Dir, os.DirFS("testdata/released/node")))
	w.Write("node.tf", strings.Replace(w.Read("node.tf"), `"reset"`, `"keep"`, 1))
	w.ApplyFails("-state=state.json").Has("is marked as gone")
	require.Regexp(t, `"on_destroy": ?"keep"`, w.Read("state.json"))
}
