package kubeadm

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

func TestJoinsThatCannotEndWellAreRefused(t *testing.T) {
	node := Node{Host: &remote.Host{Name: "worker"}, ControlPlane: &remote.Host{Name: "cp"}}
	nodeOf := func(cluster string) Found {
		return Found{Identity: Identity{Cluster: cluster}, kubeadm: "v1.34.3", isNode: true}
	}
	leader := nodeOf("ours")

	require.NoError(t, node.checkJoin(Found{kubeadm: "v1.34.0"}, leader))
	require.ErrorContains(t, node.checkJoin(Found{kubeadm: "v1.33.5"}, leader), "worker has kubeadm v1.33.5, so it cannot join cp, which has v1.34.3")
	require.NoError(t, node.checkJoin(nodeOf("ours"), leader))
	require.ErrorContains(t, node.checkJoin(nodeOf("theirs"), leader), "worker has begun to join another cluster than that of cp")

	require.NoError(t, node.checkKubeadm(Found{kubeadm: "v1.31.0"}))
	require.ErrorContains(t, node.checkKubeadm(Found{kubeadm: "v1.30.9"}), "1.31 or later is needed")

	node.ControlPlane = nil
	require.ErrorContains(t, node.join(t.Context(), Found{}, kubeadmRun{}), "control_plane_host is marked as gone")
}
