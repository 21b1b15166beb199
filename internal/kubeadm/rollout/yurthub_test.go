package rollout

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/kubeadm"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/sshtest"
)

func TestAConvertedNodeCanStillBeReverted(t *testing.T) {
	const (
		added       = " --kubeconfig=/var/lib/openyurt/kubelet.conf --bootstrap-kubeconfig= "
		original    = `KUBELET_KUBEADM_ARGS="--node-ip=192.0.2.1"` + "\n"
		converted   = `KUBELET_KUBEADM_ARGS="--node-ip=192.0.2.1 ` + added + "\"\n"
		fromKubeadm = `KUBELET_KUBEADM_ARGS="--bootstrap-kubeconfig= --kubeconfig=/var/lib/openyurt/kubelet.conf ` +
			`--node-ip=192.0.2.1"` + "\n"
	)
	assert.Equal(t, original, withYurthubFlagsLast(original))
	for _, file := range []string{converted, fromKubeadm, withFlagChanges(converted, nil, nil)} {
		assert.Equal(t, converted, withYurthubFlagsLast(file))
	}
}

func TestYurthubFollowsTheEndpoint(t *testing.T) {
	const unit = "ExecStart=/usr/local/bin/yurthub --node-name=w --server-addr=https://192.0.2.1:6443 $MORE\n"
	for content, want := range map[string]int{"": 0, unit: 2, withServer(unit, "api.test:6443"): 0} {
		changes := make(chan string, 2)
		h := sshtest.NewHost(t, "w", sshtest.Fake(func(script string) sshtest.Reply {
			if strings.Contains(script, "cat "+yurthubUnitPath) {
				return sshtest.Reply{Output: content}
			}
			changes <- script
			return sshtest.Reply{}
		}))
		require.NoError(t, moveYurthubToEndpoint(t.Context(), kubeadm.Member{Host: h}, "api.test:6443"))
		require.Len(t, changes, want, content)
		if want > 0 {
			assert.Contains(t, <-changes, "--node-name=w --server-addr=https://api.test:6443 $MORE\n")
			assert.Contains(t, <-changes, "systemctl restart yurthub")
		}
	}
}
