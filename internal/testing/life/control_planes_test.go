package life

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

// changingCluster is examples/cluster with no workers, whose control planes come and go.
type changingCluster struct {
	*cluster
	members   []*acctest.Host
	virtualIP string
}

func TestNoControlPlaneIsSpecial(t *testing.T) {
	if os.Getenv("KUBEWRIGHT_TEST_LIFE") == "" {
		t.Skip("takes many minutes: run `make check-life`")
	}
	c := &changingCluster{cluster: newCluster(t)}
	defer c.keepIfFailed()
	for _, step := range []struct {
		name string
		run  func()
	}{
		{"create without a shared endpoint", c.createOnOneAddress},
		{"replace the endpoint's host, which is lost", c.replaceLostEndpoint},
		{"lose the holder of the virtual IP", c.loseHolder},
		{"retire the first control plane", c.retireFirst},
	} {
		start := time.Now()
		step.run()
		c.requireMembers()
		t.Logf("%s: finished in %s", step.name, time.Since(start).Round(time.Second))
	}
	c.terraform.PlanIsEmpty()
}

func (c *changingCluster) declare(members ...*acctest.Host) {
	c.members = members
	c.set("inventory", "{ control_plane = ["+quotedAddresses(members)+"] }")
}

// powerOff also marks the host, and no earlier one, as gone.
func (c *changingCluster) powerOff(h *acctest.Host) {
	require.NoError(c.t, h.SetLink(c.t.Context(), false)) // It must not say goodbye.
	require.NoError(c.t, h.Stop())
	c.set("gone", fmt.Sprintf("[%q]", h.Address))
}

func (c *changingCluster) createOnOneAddress() {
	c.set("virtual_ip", "null")
	c.declare(c.hosts[:3]...)
	c.terraform.Apply().Has("If that host is lost, every kubelet")
	c.dataUID = c.kubectl("create configmap data --output jsonpath={.metadata.uid}")

	c.declare(c.hosts[1:3]...)
	c.set("retired", fmt.Sprintf("[%q]", c.hosts[0].Address))
	c.terraform.PlanFails().Has("which is not a host in control_planes")
	c.set("retired", "[]")
	c.declare(c.hosts[:3]...)
}

func (c *changingCluster) replaceLostEndpoint() {
	c.powerOff(c.hosts[0])
	c.virtualIP = c.hosts[0].Address
	c.set("virtual_ip", strconv.Quote(c.virtualIP))
	c.declare(c.hosts[3], c.hosts[1], c.hosts[2])
	c.apply()
}

func (c *changingCluster) holders() []*acctest.Host {
	return slices.DeleteFunc(slices.Clone(c.members), func(h *acctest.Host) bool {
		return h.Run("ip -o address show to "+c.virtualIP) == ""
	})
}

func (c *changingCluster) loseHolder() {
	holder := c.holders()[0]
	c.powerOff(holder)
	c.declare(slices.DeleteFunc(slices.Clone(c.members), func(h *acctest.Host) bool { return h == holder })...)
	require.Eventually(c.t, func() bool { return len(c.holders()) > 0 }, time.Minute, 500*time.Millisecond)
	c.apply()
}

func (c *changingCluster) retireFirst() {
	first, heir := c.members[0], c.members[1]
	const printKubelet = "systemctl show --property MainPID kubelet"
	kubelet := heir.Run(printKubelet)
	c.declare(heir)
	c.set("retired", fmt.Sprintf("[%q]", first.Address))
	c.terraform.Apply().Has(heir.Address + " moves to another resource")

	require.Equal(c.t, kubelet, heir.Run(printKubelet))
	require.Empty(c.t, first.Run("find /etc/kubernetes /var/lib/etcd /etc/keepalived -type f ! -name '*.sample'"))
	require.Equal(c.t, "inactive", first.Run("systemctl is-active keepalived || true"))
}

var memberName = regexp.MustCompile(`"name":"(\w+)"`)

// requireMembers waits until the cluster has its data, and exactly the declared Nodes and etcd members. kubectl
// uses the cluster's endpoint.
func (c *changingCluster) requireMembers() {
	c.t.Helper()
	require.EventuallyWithT(c.t, func(t *assert.CollectT) {
		run := func(script string) string {
			output, err := c.members[0].Shell(c.t.Context(), script)
			require.NoError(t, err, output)
			return output
		}
		require.Equal(t, c.dataUID, run("kubectl get configmap data --output jsonpath={.metadata.uid}"))
		run("kubectl wait nodes --all --for condition=Ready --timeout 0")

		var wanted, members []string
		for _, h := range c.members {
			wanted = append(wanted, h.Address)
		}
		addresses := strings.Fields(run(
			`kubectl get nodes --output 'jsonpath={..addresses[?(@.type=="InternalIP")].address}'`))
		require.ElementsMatch(t, wanted, addresses)

		listing := run(`cd /etc/kubernetes/pki/etcd
			curl --silent --fail --max-time 10 --cacert ca.crt --cert peer.crt --key peer.key \
				https://127.0.0.1:2379/v3/cluster/member/list --data '{}'`)
		for _, match := range memberName.FindAllStringSubmatch(listing, -1) {
			members = append(members, match[1])
		}
		require.ElementsMatch(t, names(c.members), members)
		if c.virtualIP != "" {
			require.Len(t, c.holders(), 1)
		}
	}, 3*time.Minute, 2*time.Second)
}
