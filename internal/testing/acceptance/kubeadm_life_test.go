package acceptance

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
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
	startVMAfterThePlan(t, w, controlPlane, list("pods -l app=hello", ".spec.nodeName")[0])
	require.Contains(t, list("pods", ".metadata.name"), pod, "the worker was drained")
	w.Apply().Has("disrupted_vms", "default/guest (started", "is shut off by the drain of")
	controlPlane.Run("kubectl delete crd virtualmachineinstances.kubevirt.io")
	requireVersion(programs.KubernetesVersion)
	require.NotContains(t, list("pods", ".metadata.name"), pod, "the worker was not drained")
	require.Empty(t, list("nodes", ".spec.unschedulable"))

	config := lab.KubeadmConfig + "---\nkind: KubeletConfiguration\nmaxPods: 50\n"
	w.Write("config.auto.tfvars", fmt.Sprintf("kubeadm_config = %q", config))
	w.Plan("-var", "renew_certificates_before=9000h").Has(`"2160h" -> "9000h"`)
	w.Apply()
	require.Equal(t, []string{"50", "50"}, list("nodes", ".status.capacity.pods"))
	require.Empty(t, list("nodes", ".spec.unschedulable"))
}

// startVMAfterThePlan applies an upgrade whose plan could not name a VM. It stops before the drain of the VM's node.
func startVMAfterThePlan(t *testing.T, w *acctest.Workspace, controlPlane *acctest.Host, nodeName string) {
	t.Helper()
	create := func(manifest string) {
		controlPlane.Run(remote.Script("echo %s | kubectl create -f -", "---\n"+manifest))
	}
	create(freeCRD("kubevirt.io", "v1", "VirtualMachineInstance", "Namespaced"))
	w.Plan("-out", "plan").Lacks("disrupts VMs")
	create(`{apiVersion: kubevirt.io/v1, kind: VirtualMachineInstance, metadata: {name: guest},
		status: {phase: Running, nodeName: ` + nodeName + `}}`)
	w.Run(1, "apply", "plan").Has("its drain would shut off VMs that the plan did not name: default/guest")
}
