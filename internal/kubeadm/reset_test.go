package kubeadm

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/sshtest"
)

func TestWorkerIsDrainedBeforeItsReset(t *testing.T) {
	c := &fakeCluster{t: t}
	cp := c.controlPlane("cp", 1)
	h := c.worker("worker", 2)
	require.NoError(t, c.node(h, asWorker, cp).Reset(t.Context(), h.identity()))
	c.requireChanges("cp: drain", "worker: reset", "cp: delete node")

	require.NoError(t, c.node(h, asWorker).Reset(t.Context(), h.identity()))
	c.requireChanges("worker: reset")
	c.requireWarning("worker was not drained")

	cp.replies["drain"] = failure("cannot evict pod")
	err := c.node(h, asWorker, cp).Reset(t.Context(), h.identity())
	require.ErrorContains(t, err, "worker was not reset: draining worker on cp failed")
	c.requireChanges("cp: drain")
}

func TestControlPlaneLeavesEtcdBeforeItsReset(t *testing.T) {
	c := &fakeCluster{t: t}
	first := c.controlPlane("first", 1)
	second := c.controlPlane("second", 2)
	first.replies["list members"] = etcdMembers(1, 2)
	second.replies["list members"] = etcdMembers(1, 2)

	err := c.node(second, asControlPlane).Reset(t.Context(), second.identity())
	require.ErrorContains(t, err, "its etcd has 2 members, but no other host was found")
	c.requireChanges()

	require.NoError(t, c.node(second, asControlPlane, first).Reset(t.Context(), second.identity()))
	c.requireChanges("first: drain", "first: remove member", "second: reset", "first: delete node")
	require.Contains(t, first.scripts["remove member"], `{"ID": "2"}`)
	require.Contains(t, first.scripts["delete node"], "delete node second ")
}

func TestNodeWithInitIsResetLast(t *testing.T) {
	c := &fakeCluster{t: t}
	first := c.controlPlane("first", 1)
	first.replies["list members"] = etcdMembers(1, 2)
	node := c.node(first, withInit, c.controlPlane("second", 2))

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	first.onRetry("list members", cancel)
	require.ErrorIs(t, node.Reset(ctx, first.identity()), errNotLast)
	c.requireChanges()

	// The reset goes ahead if the other control plane leaves meanwhile.
	first = c.controlPlane("first", 1)
	first.replies["list members"] = etcdMembers(1, 2)
	first.onRetry("list members", func() { first.replies["list members"] = etcdMembers(1) })
	require.NoError(t, c.node(first, withInit).Reset(t.Context(), first.identity()))
	c.requireChanges("first: reset")
}

func TestResetWarnsOfIncompleteCleanup(t *testing.T) {
	c := &fakeCluster{t: t}
	h := c.controlPlane("cp", 1)
	h.replies["reset"] = sshtest.Reply{Output: "[reset] Stopping the kubelet service\n" +
		"W0101 cleanupnode.go:104] [reset] Failed to remove containers: busy\n[reset] Deleting files\n"}
	require.NoError(t, c.node(h, withInit).Reset(t.Context(), h.identity()))
	require.Equal(t,
		[]string{"kubeadm reset could not clean up everything on cp:\n  Failed to remove containers: busy\n"},
		c.warnings)
}

func TestDisownChangesOnlyItsOwnMarker(t *testing.T) {
	c := &fakeCluster{t: t}
	h := c.worker("h", 1)
	node := c.node(h, asWorker)

	formerOwner := h.identity()
	formerOwner.OwnerID = "former"
	node.Disown(t.Context(), formerOwner)
	c.requireChanges()

	node.Disown(t.Context(), c.worker("other", 2).identity())
	c.requireWarning("h is not the machine that was set up")
	c.requireChanges()

	node.Disown(t.Context(), h.identity())
	require.Equal(t, "kept", h.fields["state"])

	node.Host = sshtest.Unreachable("h")
	node.Disown(t.Context(), h.identity())
	c.requireWarning("cannot connect to h")
}
