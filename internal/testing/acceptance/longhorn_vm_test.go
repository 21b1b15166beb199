package acceptance

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest/standin"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/lab"
)

// The example uses fixed names, and its disk needs the controller manager to bind it.
func TestLonghornVMExample(t *testing.T) {
	t.Parallel()
	standin.SkipWithRealOperators(t)
	cluster := acctest.OwnClusterWith(t, lab.Options{})
	standin.KubeVirt.RunStandIn(t, cluster)
	standin.SnapshotsAndMigrations.RunStandIn(t, cluster.For(t))
	w := acctest.WorkspaceOn(cluster.For(t))
	w.UseNewTerraform()
	w.Create(snapshotCRD("VolumeSnapshotClass", "Cluster"))
	charts := acctest.NewChartServer(t, false)
	charts.Publish(longhornChart())
	w.Write("kubevirt.yaml",
		acctest.Namespace("kubevirt")+"\n---\n"+freeCRD("kubevirt.io", "v1", "KubeVirt", "Namespaced"))
	w.Write("cdi.yaml", freeCRD("cdi.kubevirt.io", "v1beta1", "CDI", "Cluster"))
	w.Remove("provider")
	_, key := lab.NewSSHKey()
	useExample(t, w, "longhorn-vm", fmt.Sprintf(`
		kubeconfig                  = %q
		public_key                  = %q
		hosts                       = []
		snapshots                   = ["first"]
		install_snapshot_controller = false
		mirrors = { kubevirt_manifest = "kubevirt.yaml", cdi_manifest = "cdi.yaml", charts = %q }`,
		w.Kubeconfig, key, charts.URL))
	w.Write("main_override.tf", `module "kubevirt" { wait = false }`)
	w.Write("../modules/longhorn/outputs_override.tf",
		fmt.Sprintf(`output "vm_storage_class" { value = %q }`, standin.SnapshotClass))

	w.Apply().Lacks("cannot migrate")
	const disk = "PersistentVolumeClaim/default/server-root"
	require.Equal(t, "Block", w.Field(disk, ".spec.volumeMode"))
	volume := w.Field(disk, ".spec.volumeName")
	w.Run(0, "apply", "-auto-approve", "-invoke", "action.kubewright_migrate_vm.server").Has("The VM runs on node2")
	w.Apply("-invoke", `action.kubewright_restore_vm.server["first"]`).Has("Restored the VM from first")
	require.NotEqual(t, volume, w.Field(disk, ".spec.volumeName"))
}
