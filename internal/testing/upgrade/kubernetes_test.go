package upgrade

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest/standin"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/lab"
)

// onNodes returns the workspace of a parallel test that runs pods.
func onNodes(t *testing.T) workspace {
	t.Helper()
	t.Parallel()
	w := newWorkspace(t)
	w.SkipWithoutNodes()
	return w
}

// reserveVolume creates the PersistentVolume $NS-<pvc> for a PVC, because the lab has no provisioner.
func (w workspace) reserveVolume(namespace, pvc string) {
	w.t.Helper()
	w.Create(fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolume, metadata: {name: $NS-%[2]s}, spec: {
  capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce],
  claimRef: {namespace: %[1]s, name: %[2]s}, hostPath: {path: %[3]q}}}`, namespace, pvc, w.t.TempDir()))
}

func TestBlueprints(t *testing.T) {
	w := onNodes(t)
	w.reserveVolume("$NS-own", "shared")
	w.reserveVolume("$NS-own", "data-db-0")
	w.Create(acctest.ConfigMap("used", "theirs"))
	w.Create(acctest.ConfigMap("patched", "theirs"))
	w.Write("crd.yaml", acctest.WidgetCRD("Namespaced", acctest.FreeSchema))
	w.check(scenario{
		file: "blueprints.tf",
		updated: []field{
			{"StatefulSet/$NS-own/db", ".spec.template.metadata.annotations.step", "2"},
			{"PersistentVolumeClaim/$NS-own/shared", ".metadata.labels.step", "2"},
			{"PersistentVolumeClaim/$NS-own/data-db-0", ".status.phase", "Bound"},
			{"Secret/$NS-own/login", ".data.password", "password-2"},
			{"Widget.$NS.test/$NS-own/w", ".spec.step", "2"},
			{"Secret/hidden", ".data.key", "hidden-2"},
			{"ConfigMap/patched", ".data.step", "2"},
			{"ConfigMap/used", ".data.key", "theirs"},
		},
	})
	for _, name := range []string{"ConfigMap/used", "ConfigMap/patched"} {
		require.JSONEq(t, `{"key": "theirs"}`, w.Field(name, ".data"), name)
	}
}

func TestReleases(t *testing.T) {
	w := onNodes(t)
	const succeeded = "helm.sh/hook-delete-policy: hook-succeeded"
	w.Chart(acctest.NewChart("1.0.0",
		acctest.Deployment("web", 1, `image: "`+acctest.Image+`", env: [{name: STEP, value: "{{ .Values.step }}"}]`),
		acctest.Secret("login", "{{ .Values.password }}"),
		acctest.Widget("w", "{step: {{ .Values.step }} }"),
		acctest.Hook("pre-install,pre-upgrade", succeeded, acctest.Job("migrate", "true", "")),
		acctest.Hook("pre-delete", succeeded, acctest.ConfigMap("farewell", "1")),
	).With("crds/widgets.yaml", acctest.WidgetCRD("Namespaced", acctest.FreeSchema)))
	w.Chart(acctest.NewChart("1.0.0", acctest.ConfigMap("{{ .Release.Name }}", "{{ .Values.key }}")).Named("small"))
	w.check(scenario{
		file: "releases.tf",
		updated: []field{
			{"Deployment/web", ".spec.template.spec.containers[0].env[0].value", "2"},
			{"Secret/login", ".data.key", "password-2"},
			{"Widget.$NS.test/w", ".spec.step", "2"},
			{"ConfigMap/plain", ".data.key", "plain-2"},
			{"ConfigMap/write-only", ".data.key", "hidden-2"},
			{"Secret/sh.helm.release.v1.app.v1", ".metadata.labels.status", "superseded"},
		},
		kept: []string{
			"CustomResourceDefinition.apiextensions.k8s.io/widgets.$NS.test",
			"APIService.apiregistration.k8s.io/v1.$NS.test",
			"APIService.apiregistration.k8s.io/v2.$NS.test",
		},
	})
}

func TestOpenYurt(t *testing.T) {
	w := onNodes(t)
	standin.YurtManager.Run(t, w.Cluster)
	node := w.Nodes()[0]
	w.Write("node.tf", fmt.Sprintf("locals {\n  node = %q\n}\n", node))
	w.check(scenario{file: "openyurt.tf", updated: []field{
		{"NodePool/$NS", ".spec.labels.step", "2"},
		{"Node/" + node, ".metadata.labels.step", "2"},
		{"YurtAppSet/web", ".spec.workload.workloadTweaks[0].tweaks.replicas", "2"},
	}})
	require.NotRegexp(t, "nodepool|step", w.Field("Node/"+node, ".metadata.labels"))
}

func TestJivaVolume(t *testing.T) {
	w := onNodes(t)
	standin.Jiva.Run(t, w.Cluster)
	w.check(scenario{file: "jiva_volume.tf", updated: []field{
		{"JivaVolume/$NS", ".spec.capacity", "2Gi"},
		{"PersistentVolume/$NS", ".spec.capacity.storage", "2Gi"},
		{"PersistentVolumeClaim/data", ".status.conditions[0].type", "FileSystemResizePending"},
	}})
}

func TestAgentInjection(t *testing.T) {
	w := onNodes(t)
	standin.Lightrun.Run(t, w.Cluster)
	w.check(scenario{file: "agent_injection.tf", updated: []field{
		{"LightrunJavaAgent/agent", ".spec.agentTags[0]", "step-2"},
		{"Secret/agent-lightrun", ".data.lightrun_key", "key-2"},
		{"Deployment/shop", ".spec.template.spec.containers[0].env[0].name", "JAVA_TOOL_OPTIONS"},
	}})
}

func TestKubeVirtVM(t *testing.T) {
	w := onNodes(t)
	standin.KubeVirt.Run(t, w.Cluster)
	w.Write("class.tf", fmt.Sprintf("locals {\n  class = %q\n}\n", standin.DiskClass))
	w.check(scenario{file: "kubevirt_vm.tf", updated: []field{
		{"VirtualMachine/vm", ".spec.template.spec.domain.cpu.cores", "2"},
		{"DataVolume/vm-root", ".status.phase", "Succeeded"},
		{"PersistentVolumeClaim/vm-root", ".metadata.annotations['kubewright.io/capacity']", "2Gi"},
	}})
}

func TestContainerVM(t *testing.T) {
	w := onNodes(t)
	if os.Getenv(lab.HostsVariable) == "" {
		t.Skip("needs the lab's image of sshd")
	}
	w.reserveVolume("$NS", "dev-home")
	_, key := lab.NewSSHKey()
	w.Write("login.tf", fmt.Sprintf("locals {\n  image = %q\n  key = %q\n}\n", lab.SSHImage, strings.TrimSpace(key)))
	w.check(scenario{file: "container_vm.tf", updated: []field{
		{"Service/dev", ".spec.ports[0].port", "2202"},
		{"Deployment/dev", ".metadata.generation", "1"},
		{"PersistentVolumeClaim/dev-home", ".status.phase", "Bound"},
	}})
}

func TestLocalVolume(t *testing.T) {
	w := onNodes(t)
	h := acctest.NewHost(t, nil)
	w.ProviderWith("hosts = { h = " + h.Settings("") + " }")
	w.Write("node.tf", fmt.Sprintf("locals {\n  node = %q\n}\n", w.Nodes()[0]))
	w.check(scenario{file: "local_volume.tf", updated: []field{
		{"PersistentVolume/$NS", ".spec.capacity.storage", "2Gi"},
		{"PersistentVolumeClaim/data", ".status.phase", "Bound"},
	}})
	require.Equal(t, "472:0 750", h.Run("stat -c '%u:%g %a' /mnt/data"))
}
