package kubeadm

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/sshtest"
)

func TestWipedHostWithInitJoinsItsClusterAgain(t *testing.T) {
	c := &fakeCluster{t: t, downMembers: []int{1}}
	known := c.controlPlane("cp1", 1).identity()
	h := c.bareHost("cp1", 1)
	cp := c.controlPlane("cp2", 2)
	cp.replies["list members"] = etcdMembers(1, 2, 3)
	config, err := ParseConfig("kind: InitConfiguration\nnodeRegistration: {criSocket: unix:///own}")
	require.NoError(t, err)
	// The CA in state finds the cluster even if the endpoint does not.
	node := c.node(h, Settings{IsControlPlane: true, Init: &Init{Endpoint: "new.test"}, Config: config}, cp)
	node.Others = append(node.Others, sshtest.Unreachable("down"))

	_, drift, err := node.Drift(t.Context(), known)
	require.NoError(t, err)
	require.Equal(t,
		[]string{"cp1: not a node, so the apply joins it again to its cluster, which is still running on cp2"}, drift)

	facts, err := node.Apply(t.Context(), Prior{Identity: known})
	require.NoError(t, err)
	c.requireChanges("cp2: remove member", "cp2: create token", "cp2: upload certs",
		"cp1: preflight", "cp1: clean up", "cp1: join", "cp2: revoke")
	require.Equal(t, known, facts.Identity)
	require.Contains(t, h.scripts["join"], "criSocket: unix:///own")
	require.Contains(t, h.scripts["clean up"], "cni0")
	require.Empty(t, c.warnings)
}

func TestCreateWithInitSaysThatItJoined(t *testing.T) {
	c := &fakeCluster{t: t}
	h := c.bareHost("h", 1)
	_, err := c.node(h, withInit, c.controlPlane("cp", 2)).Apply(t.Context(), Prior{})
	require.NoError(t, err)
	require.Empty(t, h.scripts["init"])
	c.requireWarning("h joins the cluster that is running on cp")
}

func TestInitIsNotRunIfAnAPIServerAnswersAtTheEndpoint(t *testing.T) {
	c := &fakeCluster{t: t}
	h := c.bareHost("h", 1)
	h.replies["check silence"] = sshtest.Reply{Output: "error: You must be logged in to the server (Unauthorized)"}
	_, err := c.node(h, withInit).Apply(t.Context(), Prior{})
	require.ErrorContains(t, err, "an API server already answers at its endpoint api.test")
	c.requireChanges()
}

func TestJoinRemovesOnlyTheDeadMembersOfWipedHosts(t *testing.T) {
	for name, test := range map[string]struct {
		down    []int
		removed int
		want    string
	}{
		"another wiped host":          {down: []int{1, 4}, removed: 2},
		"a host that is down":         {down: []int{1, 5}, removed: 1, want: "and cp5 is down"},
		"the address, in another LAN": {want: "the running etcd member cp1 has its address"},
	} {
		t.Run(name, func(t *testing.T) {
			c := &fakeCluster{t: t, downMembers: test.down}
			cp := c.controlPlane("cp2", 2)
			cp.replies["list members"] = etcdMembers(1, 2, 3, 4, 5)
			node := c.node(c.bareHost("cp1", 1), asControlPlane, cp, c.bareHost("cp4", 4))
			requireError(t, test.want, node.removeWipedMembers(t.Context(), []string{"192.0.2.1"}, ""))
			require.Len(t, c.changes, test.removed)
		})
	}
}

func TestJoinWaitsForALostMemberToBeRemoved(t *testing.T) {
	c := &fakeCluster{t: t, downMembers: []int{3}}
	cp := c.controlPlane("cp", 2)
	cp.replies["list members"] = etcdMembers(2, 3)
	cp.onRetry("check member", func() { cp.replies["list members"] = etcdMembers(2) })
	_, err := c.node(c.bareHost("h", 1), asControlPlane, cp).Apply(t.Context(), Prior{})
	require.NoError(t, err)
	require.NotContains(t, c.changes, "cp: remove member")
}

func TestAnotherControlPlaneStandsInForOneThatIsDown(t *testing.T) {
	c := &fakeCluster{t: t}
	foreign := c.controlPlane("foreign", 1)
	foreign.fields["ca"] = certificate("another cluster")
	broken := c.controlPlane("broken", 2)
	broken.replies["check API server"] = failure("connection refused")
	living := c.controlPlane("living", 3)
	hash := living.identity().CACertHash
	node := c.node(c.bareHost("h", 4), asWorker, foreign, broken, living)
	choose := func(hash string) string { return node.chooseControlPlane(t.Context(), hash).Name }

	require.Equal(t, "foreign", choose(hash), "the named one, if it works")
	node.ControlPlane = broken.Host
	require.Equal(t, "living", choose(""))
	node.ControlPlane = sshtest.Unreachable("down")
	require.Equal(t, "living", choose(hash))
	require.Equal(t, "down", choose(""), "no guess at the cluster")
	node.ControlPlane = nil
	require.Equal(t, "living", choose(hash))
}
