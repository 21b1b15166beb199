package kubeadm

import (
	"context"
	"fmt"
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

	cp.replies["list VMs"] = failure("the request timed out")
	err := c.node(h, asWorker, cp).Reset(t.Context(), h.identity())
	require.ErrorContains(t, err, "worker was not drained: listing VirtualMachineInstance")
	c.requireChanges()

	cp.replies["drain"] = failure("cannot evict pod")
	for _, noKubeVirt := range []string{
		`error: the server doesn't have a resource type "VirtualMachineInstance"`,
		"Error from server (NotFound): Unable to list: the server could not find the requested resource",
	} {
		cp.replies["list VMs"] = failure(noKubeVirt)
		err = c.node(h, asWorker, cp).Reset(t.Context(), h.identity())
		require.ErrorContains(t, err, "worker was not reset: draining worker on cp failed")
		c.requireChanges("cp: drain")
	}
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

func TestNodeWithInitLeavesLikeAnyOther(t *testing.T) {
	c := &fakeCluster{t: t}
	first := c.controlPlane("first", 1)
	broken := c.controlPlane("broken", 2)
	third := c.controlPlane("third", 3)
	broken.replies["check API server"] = failure("connection refused")
	first.replies["list members"] = etcdMembers(1, 2, 3)
	third.replies["list members"] = etcdMembers(1, 2, 3)
	require.NoError(t, c.node(first, withInit, broken, third).Reset(t.Context(), first.identity()))
	c.requireChanges("third: drain", "third: remove member", "first: reset", "third: delete node")
}

func TestEndpointIsResetLast(t *testing.T) {
	c := &fakeCluster{t: t}
	first := c.controlPlane("first", 1)
	first.replies["check name"] = sshtest.Reply{Output: "127.0.1.1\n"}
	first.replies["list members"] = etcdMembers(1, 2)
	node := c.node(first, withInit, c.controlPlane("second", 2))

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	first.onRetry("list members", cancel)
	require.ErrorIs(t, node.Reset(ctx, first.identity()), errNotLast)
	c.requireChanges()

	// The reset goes ahead if the other control plane leaves meanwhile.
	first = c.controlPlane("first", 1)
	first.fields["cluster_endpoint"] = "192.0.2.1:6443"
	first.replies["list members"] = etcdMembers(1, 2)
	first.onRetry("list members", func() { first.replies["list members"] = etcdMembers(1) })
	require.NoError(t, c.node(first, withInit).Reset(t.Context(), first.identity()))
	c.requireChanges("first: reset")
}

func TestJoinedNodeThatIsTheEndpointIsNotReset(t *testing.T) {
	for _, test := range []struct {
		endpoint, resolvesTo string
		isRefused            bool
	}{
		{endpoint: "192.0.2.2:6443", isRefused: true},
		{endpoint: testVirtualIP + ":6443", resolvesTo: testVirtualIP},
		{endpoint: "api.example.com:6443", resolvesTo: "192.0.2.2\n172.17.0.1", isRefused: true},
		{endpoint: "api.example.com:6443", resolvesTo: "192.0.2.2\n192.0.2.1"},
		{endpoint: "api.example.com:6443", resolvesTo: testVirtualIP},
		{endpoint: "api.example.com:8443", resolvesTo: "192.0.2.2"},
	} {
		t.Run(test.endpoint, func(t *testing.T) {
			c := &fakeCluster{t: t}
			first := c.controlPlane("first", 1)
			second := c.controlPlane("second", 2)
			first.replies["list members"] = etcdMembers(1, 2)
			first.replies["check name"] = sshtest.Reply{Output: test.resolvesTo}
			second.replies["list members"] = etcdMembers(1, 2)
			second.fields["cluster_endpoint"] = test.endpoint
			second.holdVirtualIP()

			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			second.onRetry("list members", cancel)
			err := c.node(second, asControlPlane, first).Reset(ctx, second.identity())
			if test.isRefused {
				require.ErrorIs(t, err, errNotLast)
				c.requireChanges()
			} else {
				require.NoError(t, err)
				c.requireChanges("first: drain", "first: remove member", "second: reset", "first: delete node")
			}
		})
	}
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

func lostNode(ready, machineID string) sshtest.Reply {
	return sshtest.Reply{Output: fmt.Sprintf(`{"status": {"conditions": [{"type": "Ready", "status": %q}], `+
		`"nodeInfo": {"machineID": %q}}}`, ready, machineID)}
}

func TestLostControlPlaneIsRemovedThroughALivingOne(t *testing.T) {
	c := &fakeCluster{t: t}
	known := c.controlPlane("cp1", 1).identity()
	cp := c.controlPlane("cp2", 2)
	cp.replies["list members"] = etcdMembers(1, 2, 3)
	cp.replies["read lost node"] = lostNode("True", known.MachineID) // It has only just died.
	node := c.node(cp, asControlPlane, cp)
	node.Host = nil

	require.NoError(t, node.Forget(t.Context(), known))
	c.requireChanges()
	c.requireWarning("the etcd member cp1 is still running, so it was left in its cluster")

	c.downMembers = []int{1}
	require.NoError(t, node.Forget(t.Context(), known))
	c.requireChanges("cp2: remove member", "cp2: delete node")
	require.Contains(t, cp.scripts["remove member"], `{"ID": "1"}`)

	cp.replies["read lost node"] = lostNode("True", "a new machine with the same name")
	require.NoError(t, node.Forget(t.Context(), known))
	c.requireChanges("cp2: remove member")

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	cp.replies["remove member"] = failure("etcdserver: request timed out")
	cp.onRetry("remove member", cancel)
	require.ErrorContains(t, node.Forget(ctx, known), "etcd needs more than half of its members")
}

func TestLostWorkerIsDeletedOnceItIsNotReady(t *testing.T) {
	c := &fakeCluster{t: t}
	worker := c.worker("worker", 2)
	known := worker.identity()
	cp := c.controlPlane("cp", 1)
	cp.replies["read lost node"] = lostNode("True", known.MachineID)
	cp.onRetry("read lost node", func() { cp.replies["read lost node"] = lostNode("Unknown", known.MachineID) })
	require.NoError(t, c.node(worker, asWorker, cp).Forget(t.Context(), known))
	c.requireChanges("cp: delete node")
	require.Contains(t, cp.replies["read lost node"].Output, "Unknown")

	cp.fields["ca"] = certificate("another cluster")
	require.NoError(t, c.node(worker, asWorker, cp).Forget(t.Context(), known))
	c.requireChanges()
	require.Empty(t, c.warnings)
}

func TestDestroyOfAWipedControlPlaneRemovesItsMember(t *testing.T) {
	c := &fakeCluster{t: t, downMembers: []int{1}}
	known := c.controlPlane("cp1", 1).identity()
	cp := c.controlPlane("cp2", 2)
	cp.replies["list members"] = etcdMembers(1, 2, 3)
	cp.replies["read lost node"] = lostNode("Unknown", known.MachineID)
	node := c.node(c.bareHost("cp1", 1), asControlPlane, cp)
	node.Disown(t.Context(), known)
	c.requireChanges("cp2: remove member", "cp2: delete node")
	require.NoError(t, node.Reset(t.Context(), known))
	c.requireChanges("cp2: remove member", "cp2: delete node")
}
