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

const firstNode = "module.cluster.kubewright_kubeadm_node.first"

// exampleCluster is examples/cluster on two control planes and a worker. The first's address is the endpoint.
type exampleCluster struct {
	*acctest.Workspace
	first, second, worker *acctest.Host
}

// runSafetyTests shares the cluster between its subtests, so each leaves it healthy.
func (c exampleCluster) runSafetyTests(t *testing.T) {
	for _, subtest := range []struct {
		name string
		run  func(exampleCluster, *testing.T)
	}{
		{"failed drain", exampleCluster.failedDrain},
		{"etcd member stays", exampleCluster.etcdMemberStays},
		{"second state", exampleCluster.secondState},
		{"init stays", exampleCluster.initStays},
		{"first is reset", exampleCluster.firstIsReset},
		{"first is lost with the quorum", exampleCluster.firstIsLost},
		{"all are rebuilt", exampleCluster.allAreRebuilt},
	} {
		t.Run(subtest.name, func(t *testing.T) {
			w := *c.Workspace
			w.Cluster = w.For(t)
			subtest.run(exampleCluster{&w, c.first, c.second, c.worker}, t)
		})
	}
}

func skipUnlessSlow(t *testing.T) {
	if os.Getenv("KUBEWRIGHT_TEST_SLOW") == "" {
		t.Skip("takes minutes: set KUBEWRIGHT_TEST_SLOW")
	}
}

func (c exampleCluster) setControlPlanes(a, b *acctest.Host) {
	c.Write("inventory.auto.tfvars",
		fmt.Sprintf("inventory = { control_plane = [%q, %q], workers = [%q] }", a.Address, b.Address, c.worker.Address))
}

func (c exampleCluster) otherNode(h *acctest.Host) string {
	return fmt.Sprintf("module.cluster.kubewright_kubeadm_node.others[%q]", h.Address)
}

// beside returns another state whose hosts are the same. Its node has arguments as well as those for joining.
func (c exampleCluster) beside(arguments string) *acctest.Workspace {
	w := acctest.WorkspaceOn(c.Cluster)
	login := fmt.Sprintf("private_key = file(%q)", c.Path(lab.KeyFile))
	w.Provider(fmt.Sprintf("hosts = { first = %s, second = %s }", c.first.Settings(login), c.second.Settings(login)))
	w.Typed("kubeadm_node", "second", `host = "second"
		join = { control_plane_host = "first", control_plane = true }
		`+arguments)
	return w
}

func (c exampleCluster) secondState(t *testing.T) {
	const mark = "cat /etc/kubernetes/pki/kubewright"
	before := c.second.Run(mark)
	other := c.beside("lifecycle { create_before_destroy = true }")
	other.Typed("host_setup", "setup", "host = \"second\"\n"+prepared("registries = {}"))
	other.ApplyFails().Has(
		"second is the node "+c.second.Name+" of another resource", "`moved`", "`import`", "does not match the kubernetes argument")
	require.Equal(t, before, c.second.Run(mark))
	require.Contains(t, c.second.Run("ls /etc/containerd/certs.d/docker.io"), "hosts.toml")
	other.Remove("setup")

	// An import does take it, and the first state can then no longer reset it.
	other.Write("import.tf", "import {\nto = kubewright_kubeadm_node.second\nid = \"second\"\n}")
	other.Apply()
	other.Remove("import")
	other.ApplyFails("-replace", "kubewright_kubeadm_node.second").Has("With create_before_destroy")
	c.Run(0, "destroy", "-auto-approve", "-target", c.otherNode(c.second)).Has("not a node that this resource set up")

	// A node that a destroy has kept is free.
	other.Destroy()
	c.Run(0, "apply", "-auto-approve")
	require.Contains(t, c.second.Run(mark), "state=done")
}

func (c exampleCluster) initStays(t *testing.T) {
	c.setControlPlanes(c.second, c.first)
	c.Run(1, "plan", "-target", firstNode).Has("init cannot move to " + c.second.Address)
	c.setControlPlanes(c.first, c.second)

	state := c.Read("terraform.tfstate")
	c.ApplyFails("-replace", firstNode, "-target", firstNode).Has("is not the last control plane")
	c.Write("terraform.tfstate", state)
	require.Contains(t, c.first.Run("kubectl get nodes"), c.first.Name)
}

// resetSecondFails returns what a replacement of the second control plane prints. It must leave the node.
// The module has no variable for timeouts.delete, so that is written into the state.
func (c exampleCluster) resetSecondFails(t *testing.T, timeout string) acctest.Output {
	state := c.Read("terraform.tfstate")
	c.Write("terraform.tfstate", strings.ReplaceAll(state, `"timeouts": null`,
		fmt.Sprintf(`"timeouts": {"create": null, "read": null, "update": null, "delete": %q}`, timeout)))
	output := c.ApplyFails("-replace", c.otherNode(c.second), "-target", c.otherNode(c.second))
	c.Write("terraform.tfstate", state)
	require.NotEmpty(t, c.second.Run("ls /var/lib/etcd /etc/kubernetes/kubelet.conf"))
	c.first.Run("kubectl uncordon " + c.second.Name)
	return output.Has(c.second.Address+" was not reset", "If the cluster is dead for good")
}

func (c exampleCluster) failedDrain(t *testing.T) {
	c.first.Run(fmt.Sprintf(`
		kubectl run guarded --image busybox:1.37 --overrides '{"spec": {"nodeName": %q}}' -- sleep 3600
		kubectl create poddisruptionbudget guarded --selector run=guarded --min-available 1
		kubectl wait --for condition=Ready pod/guarded --timeout 90s`, c.second.Name))
	c.resetSecondFails(t, "10s").Has("draining "+c.second.Name, "disruption budget")
	c.first.Run("kubectl delete poddisruptionbudget guarded; kubectl delete pod guarded --now --wait=false")
}

func etcdCall(h *acctest.Host, path, body string) string {
	return h.Run(fmt.Sprintf(`cd /etc/kubernetes/pki/etcd
		curl --silent --fail --retry 10 --retry-all-errors --cacert ca.crt --cert peer.crt --key peer.key \
			https://127.0.0.1:2379/v3/cluster/member/%s --data '%s'`, path, body))
}

// With a third member that is down, etcd cannot spare the second.
func (c exampleCluster) etcdMemberStays(t *testing.T) {
	added := etcdCall(c.first, "add", `{"peerURLs": ["https://127.0.0.1:1"]}`)
	c.resetSecondFails(t, "5m").Has("its etcd member is still there")
	etcdCall(c.first, "remove", "{"+regexp.MustCompile(`"ID":"\d+"`).FindString(added)+"}")
}

// rejoinCommand returns the arguments of the command that an error advises.
func rejoinCommand(t *testing.T, output acctest.Output) []string {
	command := regexp.MustCompile(`terraform apply (.*)`).FindStringSubmatch(output.Text)
	require.NotNil(t, command, output.Text)
	return strings.Fields(command[1])
}

func (c exampleCluster) rejoin(t *testing.T, arguments []string) {
	c.Run(0, append([]string{"apply", "-auto-approve"}, arguments...)...)
	c.Apply().Has("0 to destroy")
	const authority = "cat /etc/kubernetes/pki/ca.crt"
	require.Equal(t, c.second.Run(authority), c.first.Run(authority))
	require.Equal(t, 2, strings.Count(etcdCall(c.first, "list", "{}"), `"name"`))
	require.Equal(t, "node/"+c.second.Name, c.first.Run("kubectl get node -o name "+c.second.Name))
	require.NotContains(t, c.first.Run("iptables -t nat -S OUTPUT"), "DNAT")
}

func (c exampleCluster) firstIsReset(t *testing.T) {
	c.first.Run("kubeadm reset --force")
	refusal := c.second.Address + " is still a control plane of its cluster"
	advice := c.ApplyFails("-target", firstNode).Has(refusal)
	c.PlanFails().Has("has no /etc/kubernetes/admin.conf", "rejoin_through="+c.second.Address)

	// The create of a replacement knows nothing of the old node, and it is lost to state after that.
	c.Run(0, "taint", firstNode)
	c.ApplyFails("-target", firstNode).Has(refusal, "Destruction complete")
	require.Empty(t, c.first.Run("find /etc/kubernetes /var/lib/etcd -type f"))
	c.rejoin(t, rejoinCommand(t, advice))
}

func (c exampleCluster) firstIsLost(t *testing.T) {
	skipUnlessSlow(t)
	c.first.Run("kubeadm reset --force --skip-phases remove-etcd-member; rm -rf /var/lib/etcd/*")
	arguments := rejoinCommand(t, c.ApplyFails("-target", firstNode))
	advice := c.ApplyFails(arguments...).Has("etcd needs more than half of its members")
	steps := regexp.MustCompile(`(?m)^  (sed|until|while) .*\n`).FindAllString(advice.Text, -1)
	require.Len(t, steps, 4)
	require.NoError(t, os.WriteFile(c.second.Path("/root/steps"), []byte(strings.Join(steps, "")), 0o600))
	c.second.Run("timeout 300 sh -e /root/steps")
	c.rejoin(t, arguments)
}

func (c exampleCluster) allAreRebuilt(t *testing.T) {
	skipUnlessSlow(t)
	const authority = "cat /etc/kubernetes/pki/ca.crt"
	before := c.first.Run(authority)
	c.Run(0, "apply", "-auto-approve",
		"-replace", firstNode, "-replace", c.otherNode(c.second), "-replace", c.otherNode(c.worker))
	require.NotEqual(t, before, c.first.Run(authority))
	require.Equal(t, c.first.Run(authority), c.second.Run(authority))

	for _, h := range []*acctest.Host{c.worker, c.second, c.first} {
		h.Run("kubeadm reset --force")
	}
	c.Run(0, "apply", "-auto-approve", "-target", firstNode).Has("NEW, EMPTY cluster")
	c.Apply()
}

func TestCreateLeavesARunningCreateAlone(t *testing.T) {
	w, h := hostWorkspace(t, nil)
	h.Run("systemd-run sh -c 'while touch /run/kubewright-heartbeat; do sleep 1; done'")
	w.Typed("kubeadm_node", "h", "host = \"h\"\ninit = {}")
	w.ApplyFails().Has("h is being set up by another apply")
}

func TestInitAsksEveryHost(t *testing.T) {
	w := acctest.NewWorkspace(t)
	h := acctest.NewHost(t, map[string]string{"/usr/local/bin/kubeadm": "#!/bin/sh\necho v1.34.3\n"})
	h.Run("chmod +x /usr/local/bin/kubeadm")
	down := h.Settings(`port = 1, connect_timeout = "1s"`)
	w.ProviderWith(fmt.Sprintf("hosts = { h = %s, down = %s }", h.Settings(""), down))
	w.Typed("kubeadm_node", "h", "host = \"h\"\ninit = { control_plane_endpoint = \"api.test\" }")
	w.ApplyFails().Has("no cluster was made on h", "cannot connect to down", "gone = true")
}

func TestDestroyNamesAnotherMachine(t *testing.T) {
	w, _ := hostWorkspace(t, nil)
	require.NoError(t, os.CopyFS(w.Dir, os.DirFS("testdata/released/node")))
	w.Run(0, "destroy", "-auto-approve", "-state=state.json").Has("h was not reset, as it is another machine")
}

func TestStepRecordsHaveOneOwner(t *testing.T) {
	w, h := hostWorkspace(t, nil)
	const step = "steps = [{ name = \"once\", run = \"echo ran >>log\" }]\n"
	const refusal = `step "once" has been run on h for another resource`
	hostSetup(w, step+"lifecycle { create_before_destroy = true }")
	w.Apply()
	w.ApplyFails("-replace", "kubewright_host_setup.h").Has(refusal, "With create_before_destroy")

	other := acctest.WorkspaceOn(w.Cluster)
	other.ProviderWith("hosts = { h = " + h.Settings("") + " }")
	hostSetup(other, step)
	other.ApplyFails().Has(refusal, "`import`")
	h.Run("truncate --size 0 /home/tester/.local/state/kubewright/steps/*") // As the first release left it.
	other.ApplyFails().Has(refusal)
	w.PlanIsEmpty()

	other.Run(0, "import", "kubewright_host_setup.h", "h")
	other.Apply()
	w.Destroy()
	other.PlanIsEmpty()
	require.Equal(t, "ran", h.Run("cat /home/tester/log"))
	other.Apply("-replace", "kubewright_host_setup.h")
	require.Equal(t, "ran\nran", h.Run("cat /home/tester/log"))
}
