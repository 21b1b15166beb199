package kubeadm

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/sshtest"
)

func TestCheckMove(t *testing.T) {
	c := &fakeCluster{t: t}
	old := c.controlPlane("old", 1)
	second := c.controlPlane("second", 2)
	bare := c.bareHost("bare", 3)
	endpoint := c.controlPlane("endpoint", 4)
	endpoint.fields["cluster_endpoint"] = "192.0.2.4:6443"
	besideUnreachable := c.node(bare, withInit)
	besideUnreachable.Others = append(besideUnreachable.Others, sshtest.Unreachable("down"))
	withMaxPods := Settings{Config: Documents{KubeletKind: {"maxPods": 50}}}
	resetOld := Move{From: old.Host, Resets: true}
	for name, test := range map[string]struct {
		node Node
		move Move
		want string
	}{
		"the cluster is lost":    {c.node(bare, withInit), Move{}, ""},
		"to a control plane":     {c.node(second, withInit, old), resetOld, ""},
		"to a host that joins":   {c.node(bare, withInit, old, second), resetOld, ""},
		"beside a kept one":      {c.node(bare, withInit, old), Move{From: old.Host}, ""},
		"from the only one":      {c.node(bare, withInit, old), resetOld, "no control plane would stay"},
		"all others leave too":   {c.node(bare, withInit, second), Move{Staying: []string{"bare"}}, "would stay"},
		"to a worker":            {c.node(c.worker("w", 5), withInit, old), Move{}, "because it is a worker"},
		"with another endpoint":  {c.node(bare, withVirtualIP(testVirtualIP), old), Move{}, "a second, empty cluster"},
		"with a new endpoint":    {c.node(second, withVirtualIP(testVirtualIP), old), Move{}, "new endpoint first"},
		"with new settings":      {c.node(second, withInit, old), Move{Before: withMaxPods}, "cluster's settings"},
		"beside a silent host":   {besideUnreachable, Move{}, "cannot connect to down"},
		"the endpoint stays":     {c.node(second, withInit, endpoint), Move{From: endpoint.Host}, ""},
		"the endpoint is erased": {c.node(second, withInit, endpoint), Move{From: endpoint.Host, Resets: true}, "lose"},
	} {
		t.Run(name, func(t *testing.T) {
			test.move.Prior = old.identity()
			isSameNode, err := test.node.CheckMove(t.Context(), test.move)
			requireError(t, test.want, err)
			require.False(t, isSameNode)
		})
	}

	isSameNode, err := c.node(old, withInit, second).CheckMove(t.Context(), Move{Prior: old.identity(), Resets: true})
	require.NoError(t, err)
	require.True(t, isSameNode)
	c.requireChanges()
}

func TestCreateMustFindItsFellowControlPlanes(t *testing.T) {
	c := &fakeCluster{t: t}
	h := c.bareHost("h", 1)
	cp := c.controlPlane("cp", 2)
	require.NoError(t, c.node(h, withInit, cp).CheckCreate(t.Context()))
	require.NoError(t, c.node(h, withVirtualIP(testVirtualIP), c.bareHost("bare", 3)).CheckCreate(t.Context()))
	require.ErrorContains(t, c.node(h, withVirtualIP(testVirtualIP), cp).CheckCreate(t.Context()),
		"h would create a second, empty cluster")
}

func TestNodeThatWasHandedOverMayGetAVirtualIP(t *testing.T) {
	c := &fakeCluster{t: t}
	h := c.controlPlane("h", 1)
	h.hooks["set up keepalived"] = h.holdVirtualIP
	h.replies["read config"] = sshtest.Reply{Output: "controlPlaneEndpoint: " + testVirtualIP}
	c.node(h, asControlPlane).HandOver(t.Context(), h.identity())
	facts, err := c.node(h, withVirtualIP(testVirtualIP)).Apply(t.Context(), Prior{})
	require.NoError(t, err)
	c.requireChanges("h: write marker", "h: set up keepalived", "h: write marker")
	require.Equal(t, facts.OwnerID, h.fields["owner"])
}
