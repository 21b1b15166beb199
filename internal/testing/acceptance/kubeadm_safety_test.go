package acceptance

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/host"
	"github.com/kubewright/terraform-provider-kubewright/internal/kubeadm"
	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/lab"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/lab/programs"
)

const firstNode = "module.cluster.kubewright_kubeadm_node.first"

// exampleCluster is examples/cluster with two control planes and a worker. Its endpoint is the first control plane's
// address.
type exampleCluster struct {
	*acctest.Workspace
	first, second, worker *acctest.Host
}

// runSafetyTests shares the cluster between its subtests, so each must leave it healthy.
func (c exampleCluster) runSafetyTests(t *testing.T) {
	for _, subtest := range []struct {
		name string
		run  func(exampleCluster, *testing.T)
	}{
		{"drain fails", exampleCluster.drainFails},
		{"etcd member cannot be removed", exampleCluster.etcdMemberCannotBeRemoved},
		{"another resource wants a node", exampleCluster.anotherResourceWantsANode},
		{"the endpoint cannot leave", exampleCluster.endpointCannotLeave},
		{"first is reset", exampleCluster.firstIsReset},
		{"first is replaced", exampleCluster.firstIsReplaced},
		{"first is lost with the quorum", exampleCluster.firstIsLost},
		{"all are rebuilt", exampleCluster.allAreRebuilt},
	} {
		t.Run(subtest.name, func(t *testing.T) {
			w := *c.Workspace
			w.Cluster = w.For(t)
			cluster := c
			cluster.Workspace = &w
			subtest.run(cluster, t)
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

// joinedNode returns the resource address of any node but the first.
func joinedNode(h *acctest.Host) string {
	return fmt.Sprintf("module.cluster.kubewright_kubeadm_node.others[%q]", h.Address)
}

func (c exampleCluster) secondNode() kubeadm.Node {
	return nodeOn(c.second, c.first, kubeadm.Settings{IsControlPlane: true})
}

// requireResetFails tries to reset the second control plane, which must remain a node.
func (c exampleCluster) requireResetFails(t *testing.T, timeout time.Duration, phrases ...string) {
	identity := identityOf(t, c.second)
	ctx, cancel := context.WithTimeout(t.Context(), timeout)
	defer cancel()
	err := c.secondNode().Reset(ctx, identity)
	for _, phrase := range append(phrases, c.second.Name+" was not reset", "If the cluster is permanently lost") {
		require.ErrorContains(t, err, phrase)
	}
	require.NotEmpty(t, c.second.Run("ls /var/lib/etcd /etc/kubernetes/kubelet.conf"))
	c.first.Run("kubectl uncordon " + c.second.Name)
}

func (c exampleCluster) drainFails(t *testing.T) {
	c.first.Run(fmt.Sprintf(`
		kubectl run guarded --image busybox:1.37 --overrides '{"spec": {"nodeName": %q}}' -- sleep 3600
		kubectl create poddisruptionbudget guarded --selector run=guarded --min-available 1
		kubectl wait --for condition=Ready pod/guarded --timeout 90s`, c.second.Name))
	c.requireResetFails(t, 10*time.Second, "draining "+c.second.Name, "PodDisruptionBudget")
	c.first.Run("kubectl delete poddisruptionbudget guarded; kubectl delete pod guarded --now --wait=false")
}

func callEtcd(h *acctest.Host, path, body string) string {
	return h.Run(fmt.Sprintf(`cd /etc/kubernetes/pki/etcd
		curl --silent --fail --retry 10 --retry-all-errors --cacert ca.crt --cert peer.crt --key peer.key \
			https://127.0.0.1:2379/v3/cluster/member/%s --data '%s'`, path, body))
}

// With a third member that is down, etcd needs the second member for its quorum.
func (c exampleCluster) etcdMemberCannotBeRemoved(t *testing.T) {
	added := callEtcd(c.first, "add", `{"peerURLs": ["https://127.0.0.1:1"]}`)
	c.requireResetFails(t, 5*time.Minute, "its etcd member could not be removed")
	callEtcd(c.first, "remove", "{"+regexp.MustCompile(`"ID":"\d+"`).FindString(added)+"}")
}

func (c exampleCluster) anotherResourceWantsANode(t *testing.T) {
	const printMarker = "cat " + host.NodeMarkerPath
	ctx := t.Context()
	original := c.second.Run(printMarker)
	owner := identityOf(t, c.second)
	var warnings []string
	node := c.secondNode()
	node.Warn = func(message string) { warnings = append(warnings, message) }

	requireApplyFails(t, node, kubeadm.Prior{},
		"is the node "+c.second.Name+" of another resource", "`moved`", "`import`")
	noRegistries := host.Setup{Kubernetes: &host.Kubernetes{
		Version:           programs.KubernetesVersion,
		PackageRepository: lab.PackageRepository,
	}}
	require.ErrorContains(t, noRegistries.Apply(ctx, node.Host, host.Owner{IsNew: true}),
		"does not match the kubernetes argument")
	require.Equal(t, original, c.second.Run(printMarker))
	require.Contains(t, c.second.Run("ls /etc/containerd/certs.d/docker.io"), "hosts.toml")

	// An import takes the node over, and the original owner can then no longer reset it.
	imported := kubeadm.Prior{Identity: owner, Imported: true}
	imported.OwnerID = ""
	importer, err := node.Apply(ctx, imported)
	require.NoError(t, err)
	require.NoError(t, node.Reset(ctx, owner))
	require.Len(t, warnings, 1)
	require.Contains(t, warnings[0], "not a node that this resource set up")

	// A create can adopt a node that a destroy has kept.
	node.Disown(ctx, importer.Identity)
	adopter, err := node.Apply(ctx, kubeadm.Prior{})
	require.NoError(t, err)
	require.Equal(t, "owner="+adopter.OwnerID+"\nstate=done", c.second.Run(printMarker))

	c.second.Run(remote.Script("echo %s >%s", original, host.NodeMarkerPath))
}

// firstWithInit returns the first control plane as the cluster module declares it.
func (c exampleCluster) firstWithInit() kubeadm.Node {
	settings := kubeadm.Settings{IsControlPlane: true, Init: &kubeadm.Init{Endpoint: c.first.Address}}
	node := nodeOn(c.first, c.first, settings)
	node.Others = []*remote.Host{c.secondNode().Host}
	return node
}

func (c exampleCluster) endpointCannotLeave(t *testing.T) {
	c.setControlPlanes(c.second, c.first)
	c.Plan("-refresh=false").Has(
		c.first.Address+" moves to another resource", c.second.Address+" moves to another resource")
	c.setControlPlanes(c.first, c.second)

	err := c.firstWithInit().Reset(t.Context(), identityOf(t, c.first))
	require.ErrorContains(t, err, "it is the cluster's endpoint, and is not the last control plane")
	require.Contains(t, c.first.Run("kubectl get nodes"), c.first.Name)
}

func (c exampleCluster) requireRejoined(t *testing.T) {
	require.Equal(t, c.second.Run(printCA), c.first.Run(printCA))
	require.Equal(t, 2, strings.Count(callEtcd(c.first, "list", "{}"), `"name"`))
	require.Equal(t, "node/"+c.second.Name, c.first.Run("kubectl get node -o name "+c.second.Name))
	require.NotContains(t, c.first.Run("iptables -t nat -S OUTPUT"), "DNAT")
}

func (c exampleCluster) firstIsReset(t *testing.T) {
	c.first.Run("kubeadm reset --force")
	c.Apply().Has("joins it again to its cluster, which is still running on "+c.second.Address, "0 to destroy")
	c.requireRejoined(t)
}

// The create of a replacement knows nothing about the old node, which is no longer in state by then.
func (c exampleCluster) firstIsReplaced(t *testing.T) {
	skipUnlessSlow(t)
	c.first.Run("kubeadm reset --force")
	c.Run(0, "taint", firstNode)
	c.Apply().Has("joins the cluster that is running on " + c.second.Address)
	c.requireRejoined(t)
}

func (c exampleCluster) firstIsLost(t *testing.T) {
	skipUnlessSlow(t)
	c.first.Run("kubeadm reset --force --skip-phases remove-etcd-member; rm -rf /var/lib/etcd/*")
	// Without a quorum, the resources on the cluster cannot be refreshed.
	advice := c.ApplyFails("-target", firstNode).Has("etcd needs more than half of its members")
	steps := regexp.MustCompile(`(?m)^  (sed|until|while) .*\n`).FindAllString(advice.Text, -1)
	require.Len(t, steps, 4)
	require.NoError(t, os.WriteFile(c.second.Path("/root/steps"), []byte(strings.Join(steps, "")), 0o600))
	c.second.Run("timeout 300 sh -e /root/steps")
	c.Apply().Has("0 to destroy")
	c.requireRejoined(t)
}

func (c exampleCluster) allAreRebuilt(t *testing.T) {
	skipUnlessSlow(t)
	before := c.first.Run(printCA)
	c.Run(0, "apply", "-auto-approve",
		"-replace", firstNode, "-replace", joinedNode(c.second), "-replace", joinedNode(c.worker))
	require.NotEqual(t, before, c.first.Run(printCA))
	require.Equal(t, c.first.Run(printCA), c.second.Run(printCA))

	for _, h := range []*acctest.Host{c.worker, c.second, c.first} {
		h.Run("kubeadm reset --force")
	}
	c.Run(0, "apply", "-auto-approve", "-target", firstNode).Has("NEW, EMPTY cluster")
	c.Apply()
}
