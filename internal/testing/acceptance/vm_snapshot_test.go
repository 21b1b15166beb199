package acceptance

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest/standin"
)

const (
	snapshotAddress = "kubewright_vm_snapshot.before"
	theSnapshot     = "VirtualMachineSnapshot/before"
)

// vmAndSnapshot writes a VM whose disk can be saved and migrated, and the snapshot $NS/before with these arguments.
func vmAndSnapshot(w *acctest.Workspace, arguments string) {
	const root = `name = "root", storage_class = %q, access_modes = ["ReadWriteMany"]`
	virtualMachine(w, small+disks(fmt.Sprintf(root, standin.SnapshotClass)))
	w.WriteResource("vm_snapshot", "before", "name = \"before\"\nnamespace = \"$NS\"\n"+arguments)
}

const ofTheVM = "vm = " + vmAddress + ".name\n"

var snapshotScenario = typedScenario{
	resources: []string{"vm", "before"},
	declare: func(w *acctest.Workspace, version int) {
		vmAndSnapshot(w, ofTheVM+fmt.Sprintf(`labels = { version = "%d" }`, version))
	},
	object: theSnapshot,
	path:   ".metadata.labels.version",
}

const vmActions = `
	action "kubewright_restore_vm" "vm" {
	  config {
	    namespace = "$NS"
	    name      = "vm"
	    snapshot  = kubewright_vm_snapshot.before.name
	  }
	}
	action "kubewright_migrate_vm" "vm" {
	  config {
	    namespace = "$NS"
	    name      = "vm"
	  }
	}`

func TestVMSnapshotAndActions(t *testing.T) {
	t.Parallel()
	standin.SkipWithRealOperators(t)
	cluster := acctest.SharedCluster(t)
	standin.KubeVirt.Run(t, cluster)
	standin.SnapshotsAndMigrations.Run(t, cluster.For(t))
	w := acctest.WorkspaceOn(cluster.For(t))
	w.UseNewTerraform()
	vmAndSnapshot(w, ofTheVM)
	w.Write("actions.tf", vmActions)
	w.Apply().Has("2 added")

	const rootPVC = "PersistentVolumeClaim/vm-root"
	volume := w.Field(rootPVC, ".spec.volumeName")
	w.Apply("-invoke", "action.kubewright_restore_vm.vm").Has("Restored the VM from before")
	require.NotEqual(t, volume, w.Field(rootPVC, ".spec.volumeName"))
	w.Run(0, "apply", "-auto-approve", "-invoke", "action.kubewright_migrate_vm.vm").Has("The VM runs on node2")
	requireImportKeeps(t, w, snapshotAddress, "$NS/before", theSnapshot)

	vmAndSnapshot(w, `vm = "another"`)
	w.PlanFails().Has("another VM", "allow_data_loss")

	vmAndSnapshot(w, ofTheVM)
	w.Delete(theSnapshot)
	w.AwaitGone(theSnapshot)
	w.ApplyFails().Has("before: missing", "the apply would fail", "has been deleted", "-replace").
		Has("is not taken again").Lacks("create VirtualMachineSnapshot")
	require.Nil(t, w.Get(theSnapshot))
	w.Apply("-replace", snapshotAddress)

	w.Destroy().Has(w.Expand("VirtualMachineSnapshot.snapshot.kubevirt.io/$NS/before"))
	require.Nil(t, w.Get(theSnapshot))
}
