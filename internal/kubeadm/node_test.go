package kubeadm

import (
	"context"
	"maps"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/sshtest"
)

func TestFailedInitIsResumedWithoutPreflight(t *testing.T) {
	c := &fakeCluster{t: t}
	h := c.bareHost("cp", 1)
	h.replies["init"] = failure("timed out")
	_, err := c.node(h, withInit).Apply(t.Context(), Prior{})
	require.ErrorContains(t, err, "The next apply resumes it")
	c.requireChanges("cp: preflight", "cp: init")

	maps.Copy(h.fields, map[string]string{"owner": "failed", "state": "started"})
	delete(h.replies, "init")
	facts, err := c.node(h, withInit).Apply(t.Context(), Prior{})
	require.NoError(t, err)
	c.requireChanges("cp: init", "cp: write marker")
	require.Equal(t, h.identity(), facts.Identity)
	require.Equal(t, "1.34.3", facts.KubeletVersion)
	require.Equal(t, "done", h.fields["state"])
	require.Contains(t, h.scripts["heartbeat"], "rm -f")
}

func TestWorkerJoinsWithATokenThatIsRevoked(t *testing.T) {
	c := &fakeCluster{t: t}
	cp := c.controlPlane("cp", 1)
	h := c.bareHost("worker", 2)
	h.replies["join"] = failure("the token " + joinToken + " was rejected")
	_, err := c.node(h, asWorker, cp).Apply(t.Context(), Prior{})
	require.ErrorContains(t, err, "the token (hidden) was rejected")
	c.requireChanges("cp: create token", "worker: preflight", "worker: join", "cp: revoke")
	require.Contains(t, h.scripts["join"], "apiServerEndpoint: api.test:6443")
	require.Contains(t, cp.scripts["revoke"], "bootstrap-token-abcdef")

	h.becomeNode(false)
	maps.Copy(h.fields, map[string]string{"owner": "failed", "state": "started"})
	delete(h.replies, "join")
	cp.replies["revoke"] = failure("")
	_, err = c.node(h, asWorker, cp).Apply(t.Context(), Prior{})
	require.NoError(t, err)
	c.requireChanges("cp: create token", "worker: join", "cp: revoke", "worker: write marker")
	require.Contains(t, h.scripts["join"], "- kubelet-start")
	c.requireWarning("The join token abcdef stays valid")
}

func TestWipedControlPlaneRejoins(t *testing.T) {
	c := &fakeCluster{t: t, downMembers: []int{1}}
	h := c.bareHost("wiped", 1)
	cp := c.controlPlane("cp", 2)
	cp.replies["list members"] = etcdMembers(1, 2)
	cp.replies["check endpoint"] = failure("connection refused")
	cp.replies["list nodes"] = sshtest.Reply{Output: `{"items": [
		{"metadata": {"name": "old"}, "status": {"addresses": [{"address": "192.0.2.1"}]}},
		{"metadata": {"name": "cp"}, "status": {"addresses": [{"address": "172.17.0.1"}]}}]}`}

	_, err := c.node(h, asControlPlane, cp).Apply(t.Context(), Prior{})
	require.NoError(t, err)
	c.requireChanges("cp: remove member", "cp: patch node", "cp: create token", "cp: upload certs",
		"wiped: preflight", "wiped: join", "cp: revoke", "wiped: write marker")
	require.Contains(t, cp.scripts["remove member"], `{"ID": "1"}`)
	require.Contains(t, cp.scripts["patch node"], "patch node old ")
	require.Contains(t, h.scripts["join"], "name=api.test port=6443 server=192.0.2.2:6443")
	require.Contains(t, cp.scripts["revoke"], "kubeadm-certs")
}

func TestKubeadmIsNotRunIfItCannotSucceed(t *testing.T) {
	newer := Documents{ClusterKind: {"kubernetesVersion": "v1.35.0"}}
	partlyJoined := map[string]string{"kubelet_conf": "true", "state": "started", "ca": certificate("other")}
	for want, test := range map[string]struct {
		settings     Settings
		fields       map[string]string
		controlPlane map[string]string
	}{
		"h has no kubeadm. Prepare it with a kubewright_host_setup": {withInit, map[string]string{"kubeadm": ""}, nil},

		"1.31 or later is needed":            {withInit, map[string]string{"kubeadm": "v1.30.9"}, nil},
		"config asks for Kubernetes v1.35.0": {Settings{Init: &Init{}, Config: newer}, nil, nil},

		"h has kubeadm v1.31.0, so it cannot join cp, which runs 1.34.3": {
			asWorker, map[string]string{"kubeadm": "v1.31.0"}, nil,
		},
		"h has partly joined a different cluster than cp": {asWorker, partlyJoined, nil},
		"cp is not a control plane":                       {asWorker, nil, map[string]string{"control_plane": ""}},
		"cp is partly a control plane of its cluster":     {withInit, nil, map[string]string{"state": "started"}},

		`still running on cp, but its pod_cidr is "10.244.0.0/16"`: {
			Settings{Init: &Init{Endpoint: "api.test", PodCIDR: "10.245.0.0/16"}}, nil, nil,
		},
	} {
		c := &fakeCluster{t: t}
		h := c.bareHost("h", 1)
		cp := c.controlPlane("cp", 2)
		maps.Copy(h.fields, test.fields)
		maps.Copy(cp.fields, test.controlPlane)
		_, err := c.node(h, test.settings, cp).Apply(t.Context(), Prior{})
		require.ErrorContains(t, err, want)
		c.requireChanges()
	}
}

func TestJoinNeedsAControlPlaneOfTheSameMinorVersion(t *testing.T) {
	c := &fakeCluster{t: t}
	h := c.bareHost("h", 1)
	_, err := c.node(h, asWorker).Apply(t.Context(), Prior{})
	require.ErrorContains(t, err, "control_plane_host is marked as gone")

	cp := c.controlPlane("cp", 2)
	maps.Copy(cp.fields, map[string]string{"kubeadm": "v1.35.0", "api_server": "1.34.3"})
	_, err = c.node(h, asWorker, cp).checkCanJoin(t.Context(), Facts{kubeadmVersion: "v1.34.0"})
	require.NoError(t, err)
}

func TestInitAsksEveryHostIfTheClusterHasAnEndpoint(t *testing.T) {
	c := &fakeCluster{t: t}
	node := c.node(c.bareHost("h", 1), withInit)
	node.Others = append(node.Others, sshtest.Unreachable("down"))
	_, err := node.Apply(t.Context(), Prior{})
	for _, phrase := range []string{"no cluster was created on h", "cannot connect to down", "gone = true"} {
		require.ErrorContains(t, err, phrase)
	}
	c.requireChanges()

	node.Init = &Init{}
	_, err = node.Apply(t.Context(), Prior{})
	require.NoError(t, err)
}

func TestCreateLeavesARunningCreateAlone(t *testing.T) {
	c := &fakeCluster{t: t}
	h := c.bareHost("h", 1)
	h.fields["heartbeat_age"] = "1"
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	h.onRetry("inspect", cancel)
	_, err := c.node(h, withInit).Apply(ctx, Prior{})
	require.ErrorContains(t, err, "h is being set up by another apply")
	c.requireChanges()
}

func TestOnlyAMatchingNodeIsAdopted(t *testing.T) {
	c := &fakeCluster{t: t}
	cp := c.controlPlane("cp", 1)
	worker := c.worker("worker", 2)
	foreign := c.controlPlane("foreign", 3)
	foreign.fields["ca"] = certificate("other")
	for _, h := range []*fakeHost{cp, worker} {
		maps.Copy(h.fields, map[string]string{"owner": "", "state": ""})
	}
	otherCIDR := Settings{IsControlPlane: true, Init: &Init{PodCIDR: "10.245.0.0/16"}}
	for _, test := range []struct {
		node Node
		want string
	}{
		{c.node(cp, withInit), ""},
		{c.node(worker, asWorker, cp), ""},
		{c.node(worker, asWorker), ""},
		{c.node(worker, asControlPlane, cp), "but it is a worker"},
		{c.node(cp, asWorker, worker), "but it is a control plane"},
		{c.node(worker, Settings{Name: "other"}, cp), "but its name is worker"},
		{c.node(worker, asWorker, foreign), "but it belongs to a different cluster than foreign"},
		{c.node(cp, otherCIDR), `but its pod_cidr is "10.244.0.0/16"`},
	} {
		_, err := test.node.Apply(t.Context(), Prior{})
		requireError(t, test.want, err)
		c.requireChanges() // A node that another tool set up gets no marker.
	}
}

func TestDeletedNodeIsRegisteredAgainAndTainted(t *testing.T) {
	c := &fakeCluster{t: t}
	h := c.worker("worker", 2)
	cp := c.controlPlane("cp", 1)
	node := c.node(h, Settings{Taints: []corev1.Taint{{Key: "a", Value: "b", Effect: "NoSchedule"}}}, cp)
	registered := h.replies["read node"]
	h.replies["read node"] = failure("Error from server (NotFound)")
	h.hooks["restart kubelet"] = func() { h.replies["read node"] = registered }

	_, err := node.Apply(t.Context(), Prior{Identity: h.identity()})
	require.NoError(t, err)
	c.requireChanges("worker: restart kubelet", "cp: taint")
	require.Contains(t, cp.scripts["taint"], "node worker a=b:NoSchedule")
}

func TestDrift(t *testing.T) {
	bare := map[string]string{"owner": "", "state": "", "kubelet_conf": "", "control_plane": ""}
	for want, test := range map[string]struct {
		fields   map[string]string
		readNode sshtest.Reply
	}{
		"Node/h: missing": {readNode: failure("(NotFound)")},
		"Node/h: its kubelet cannot reach the API server": {readNode: failure("connection refused")},
		"h: a node that another resource has taken over":  {fields: map[string]string{"owner": "other"}},
		"h: not a node, or only partly set up":            {fields: map[string]string{"state": "started"}},

		"h: not a node, so the apply RESTORES the cluster if init.restore_from is set, " +
			"or else creates a NEW, EMPTY cluster": {fields: bare},
	} {
		c := &fakeCluster{t: t}
		h := c.controlPlane("h", 1)
		known := h.identity()
		maps.Copy(h.fields, test.fields)
		h.replies["read node"] = test.readNode
		_, drift, err := c.node(h, withInit).Drift(t.Context(), known)
		require.NoError(t, err)
		require.Equal(t, []string{want}, drift)
		c.requireChanges()
	}
}
