package acceptance

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/lab"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/lab/programs"
)

// startAtPreviousVersion overrides the example's version until upgradeAndReconfigure runs.
func startAtPreviousVersion(w *acctest.Workspace) {
	w.Write("version.auto.tfvars", "kubernetes = "+lab.AtPreviousVersion(lab.KubernetesArgument))
}

// upgradeAndReconfigure is the short form of `make check-life`, for one control plane and one worker.
func upgradeAndReconfigure(t *testing.T, w *acctest.Workspace, controlPlane *acctest.Host) {
	list := func(objects, field string) []string {
		return strings.Fields(controlPlane.Run("kubectl get " + objects + " -o 'jsonpath={.items[*]" + field + "}'"))
	}
	requireVersion := func(version string) {
		t.Helper()
		found := slices.Concat(
			list("nodes", ".status.nodeInfo.kubeletVersion"),
			list("daemonsets -n kube-system", ".spec.template.spec.containers[0].image"),
			[]string{controlPlane.Run("kubectl get --raw /version")},
		)
		require.Len(t, found, 4, "two kubelets, kube-proxy and the API server")
		for _, text := range found {
			require.Contains(t, text, "v"+version+".")
		}
	}

	requireVersion(programs.PreviousKubernetesVersion)
	pod := list("pods -l app=hello", ".metadata.name")[0]
	w.Write("version.auto.tfvars", "")
	w.Apply()
	requireVersion(programs.KubernetesVersion)
	require.NotContains(t, list("pods", ".metadata.name"), pod, "the worker was not drained")
	require.Empty(t, list("nodes", ".spec.unschedulable"))

	config := lab.KubeadmConfig + "---\nkind: KubeletConfiguration\nmaxPods: 50\n"
	w.Write("config.auto.tfvars", fmt.Sprintf("kubeadm_config = %q", config))
	w.Apply()
	require.Equal(t, []string{"50", "50"}, list("nodes", ".status.capacity.pods"))
	require.Empty(t, list("nodes", ".spec.unschedulable"))
}
