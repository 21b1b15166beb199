package upgrade

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/lab"
)

// TestHostAndNode is not parallel, because a control plane that is starved of CPU loses its leader leases.
func TestHostAndNode(t *testing.T) {
	w := newWorkspace(t)
	h := acctest.NewHost(t, nil)
	w.Provider("kubernetes = { from_host = \"h\" }\nhosts = { h = " + h.Settings("") + " }")
	w.Write("lab.tf", fmt.Sprintf("locals {\n  kubernetes = %s\n  kubeadm_config = %q\n  registry = %q\n}\n",
		lab.KubernetesArgument, lab.KubeadmConfig, lab.ImageRegistry))
	w.use("host.tf")
	w.Apply()

	// Rewriting a file changes its modification time, and restarting a service changes its PID.
	const fingerprint = `find /etc/upgrade /etc/containerd /etc/kubernetes /etc/apt/sources.list.d \
		/var/lib/kubewright -type f -printf '%p %T@\n' | sort
		systemctl show --property MainPID containerd kubelet
		kubectl get configmap tunnelled --output 'jsonpath={.metadata.uid} {.metadata.resourceVersion}'`
	beforeUpgrade := h.Run(fingerprint)
	w.upgrade()
	w.requireNoChanges()
	require.Equal(t, beforeUpgrade, h.Run(fingerprint))

	caCert := h.Run("cat /etc/kubernetes/pki/ca.crt")
	w.setStep(2)
	w.Apply().Has("0 added, 3 changed, 0 destroyed")
	require.Equal(t, "step 2", h.Run("cat /etc/upgrade"))
	require.Equal(t, "once\nstep 1\nstep 2", h.Run("cat /root/log"))
	require.Equal(t, "2", h.Run(`kubectl get nodes --output 'jsonpath={..taints[?(@.key=="step")].value}'`))
	require.Equal(t, "2", h.Run("kubectl get configmap tunnelled --output 'jsonpath={.data.step}'"))
	require.Equal(t, caCert, h.Run("cat /etc/kubernetes/pki/ca.crt"))
	require.Subset(t, strings.Fields(h.Run("cat /etc/kubernetes/pki/kubewright")),
		[]string{"owner=" + w.State("node").Attributes.ID, "state=done"})

	w.Destroy()
	require.Empty(t, h.Run("find /etc/kubernetes /var/lib/etcd /var/lib/kubewright/steps -type f"))
}
