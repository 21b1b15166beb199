package acceptance

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest/standin"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/lab"
)

const minioPVC = `{apiVersion: v1, kind: PersistentVolumeClaim,
  metadata: {name: minio, annotations: {{ toJson .Values.persistence.annotations }} },
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: {{ .Values.persistence.size }} }}}}`

// platformExample applies examples/platform to real hosts. Only the operators and the charts are stand-ins.
func platformExample(t *testing.T, w *acctest.Workspace) {
	controlPlane, worker, variables := bareHosts(t, w)
	charts := acctest.NewChartServer(t, false)
	charts.Publish(standInChart("grafana", "12.11.1"), standInChart("minio", "5.4.0", minioPVC))
	kubevirtCRD := freeCRD("kubevirt.io", "v1", "KubeVirt", "Namespaced")
	w.Write("kubevirt.yaml", acctest.Namespace("kubevirt")+"\n---\n"+kubevirtCRD)
	w.Write("cdi.yaml", freeCRD("cdi.kubevirt.io", "v1beta1", "CDI", "Cluster"))
	key, public := lab.NewSSHKey()
	useExample(t, w, "platform", variables+fmt.Sprintf(`
		public_key         = %q
		container_vm_image = %q
		vm_image_url       = "http://images.test/guest.img"
		emulation          = true
		mirrors            = { kubevirt_manifest = "kubevirt.yaml", cdi_manifest = "cdi.yaml", charts = %q }`,
		public, lab.SSHImage, charts.URL))

	w.Env = append(w.Env, `TF_VAR_secrets={grafana_password = "long enough"}`)
	w.Plan().Has("kubewright_helm_release.grafana").Lacks("kubewright_helm_release.minio")

	// This gives the platform that the example used to build by default.
	w.Env = append(w.Env, `TF_VAR_secrets={grafana_password = "long enough", minio_password = "long enough"}`)
	w.Plan("-out", "plan", "-var", "minio=true")
	apply := w.Start("apply", "plan")
	cluster := startPlatformOperators(t, controlPlane, worker)
	output, exit := apply.Wait()
	require.Zero(t, exit, output.Text)
	worker.Run("echo stored >/mnt/disk1/minio/object")
	w.PlanIsEmpty() // MinIO has data, so it stays without the variable.

	require.Equal(t, "Running", w.State("build").Attributes.Status)
	require.Equal(t, "vms-build-root", cluster.Field("PersistentVolumeClaim/vms/build-root", ".spec.volumeName"))
	_, err := logIn(t, w.State("dev"), remote.Settings{User: "ubuntu", PrivateKey: key}, "echo hello >note")
	require.NoError(t, err)

	w.Env = append(w.Env, "TF_VAR_minio=false")
	w.Apply()
	require.Nil(t, cluster.Get("ConfigMap/minio/minio-values"))
	require.Equal(t, "minio-minio", cluster.Field("PersistentVolumeClaim/minio/minio", ".spec.volumeName"))
	require.Equal(t, "Bound", cluster.Field("PersistentVolume/minio-minio", ".status.phase"))

	w.Destroy().Lacks("needs attention")
	require.Equal(t, "stored", worker.Run("cat /mnt/disk1/minio/object"))
	require.Equal(t, "hello", worker.Run("cat /mnt/disk1/vms/dev-home/note"))
	require.Empty(t, controlPlane.Run(listNodeFiles))
}

// startPlatformOperators waits for a running apply to build the cluster, and then acts as KubeVirt and CDI in it.
func startPlatformOperators(t *testing.T, controlPlane, worker *acctest.Host) *acctest.Cluster {
	hasPodNetwork := func() bool {
		_, err := os.Stat(worker.Path("/etc/cni/net.d/lab.conflist"))
		return err == nil
	}
	require.Eventually(t, hasPodNetwork, 5*time.Minute, 200*time.Millisecond)
	cluster := controlPlane.Cluster()
	standin.KubeVirt.RunStandIn(t, cluster)
	for _, installation := range []string{"CDI/cdi", "KubeVirt/kubevirt/kubevirt"} {
		cluster.Await(installation)
		cluster.Edit(installation, "{status: {conditions: [{type: Available, status: 'True'}]}}")
	}
	return cluster
}

func TestContainerVMExamplePlans(t *testing.T) {
	w := acctest.NewWorkspace(t)
	_, key := lab.NewSSHKey()
	useExample(t, w, "container-vm", fmt.Sprintf("registry = \"registry.test/team/\"\npublic_key = %q", key))
	w.Plan().Has(`"registry.test/team/ubuntu_ssh:24.04"`, "1 to add")
}
