package standin

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

var (
	vmSnapshots = resource{Group: snapshotGroup, Version: "v1beta1", Resource: "virtualmachinesnapshots"}
	vmContents  = resource{Group: snapshotGroup, Version: "v1beta1", Resource: "virtualmachinesnapshotcontents"}
)

const (
	snapshotGroup     = "snapshot.kubevirt.io"
	snapshotFinalizer = "snapshot.kubevirt.io/vmsnapshot-protection"
)

// SnapshotsAndMigrations simulates KubeVirt 1.9's controllers for those, and the storage behind SnapshotClass.
// It needs KubeVirt, and a namespace other than that operator's.
var SnapshotsAndMigrations = Operator{
	Name: "kubevirt-snapshots",
	definitions: []definition{
		{resource: vmSnapshots, kind: "VirtualMachineSnapshot", folder: "kubevirt"},
		{resource: vmContents, kind: "VirtualMachineSnapshotContent", folder: "kubevirt"},
		{resource: migrations, kind: "VirtualMachineInstanceMigration", folder: "kubevirt"},
		{resource: volumeSnapshots, kind: "VolumeSnapshot"},
	},
	start: func(c *acctest.Cluster, a api) func() {
		c.Create(snapshotClass)
		c.ClusterWebhook(vmSnapshots.Resource+", "+migrations.Resource, a.admitSnapshotOrMigration)
		return func() {
			a.each(vms, a.reportSnapshotSupport)
			a.each(vmSnapshots, a.reconcileSnapshot)
			a.each(volumeSnapshots, a.reconcileVolumeSnapshot)
			a.each(dataVolumes, a.replaceMissingPVC)
			a.each(pvcs, a.provisionWithData)
			a.each(persistentVolumes, a.reclaim)
			a.each(migrations, a.reconcileMigration)
		}
	},
}

func (a api) admitSnapshotOrMigration(review acctest.Review) acctest.Admission {
	switch {
	case review.New == nil:
	case review.Old != nil && !reflect.DeepEqual(review.New.Object["spec"], review.Old.Object["spec"]):
		return acctest.Admission{Denial: "spec in immutable after creation"}
	case review.Old == nil && review.New.GetKind() == "VirtualMachineInstanceMigration":
		return a.admitMigration(review.New)
	}
	return acctest.Admission{}
}

// snapshotControllersStatus returns the part of a VM's status that the VM controller leaves alone.
func snapshotControllersStatus(vm *live) fields {
	if statuses := object.Field(vm.Object, "status", "volumeSnapshotStatuses"); statuses != nil {
		return fields{"volumeSnapshotStatuses": statuses}
	}
	return nil
}

// vmVolume is a volume of a VM. Its pvc is empty if it has none.
type vmVolume struct{ name, pvc string }

// volumesOf includes the volume of a persistent TPM or EFI, which is not in the VM's spec.
func (a api) volumesOf(vm *live) []vmVolume {
	var volumes []vmVolume
	for _, volume := range object.Maps(vm.Object, "spec", "template", "spec", "volumes") {
		pvc := object.String(volume, "dataVolume", "name") + object.String(volume, "persistentVolumeClaim", "claimName")
		volumes = append(volumes, vmVolume{object.String(volume, "name"), pvc})
	}
	for _, pvc := range a.list(pvcs, vm.GetNamespace(), statePVCLabel+"="+vm.GetName()) {
		volumes = append(volumes, vmVolume{statePVCLabel + "-" + vm.GetName(), pvc.GetName()})
	}
	return volumes
}

func (a api) reportSnapshotSupport(vm *live) {
	var statuses []fields
	for _, volume := range a.volumesOf(vm) {
		status := fields{"name": volume.name, "enabled": true}
		if reason := a.whyNoSnapshot(vm.GetNamespace(), volume); reason != "" {
			status = fields{"name": volume.name, "enabled": false, "reason": reason}
		}
		statuses = append(statuses, status)
	}
	if status := object.Map(vm.Object, "status"); status != nil && statuses != nil {
		a.edit(vms, vm, func() { status["volumeSnapshotStatuses"] = statuses }, "status")
	}
}

func (a api) whyNoSnapshot(namespace string, volume vmVolume) string {
	if volume.pvc == "" {
		return fmt.Sprintf("Snapshot is not supported for this volumeSource type [%s]", volume.name)
	}
	pvc := a.get(pvcs, namespace, volume.pvc)
	if pvc == nil {
		return "PVC not found"
	}
	if class := object.String(pvc.Object, "spec", "storageClassName"); class != SnapshotClass {
		return "No VolumeSnapshotClass: Volume snapshots are not configured for this StorageClass " +
			fmt.Sprintf("[%s] [%s]", class, volume.name)
	}
	return ""
}

// reconcileSnapshot takes one step on each pass. Like KubeVirt, it leaves out what it cannot save, and still succeeds.
func (a api) reconcileSnapshot(snapshot *live) {
	contentName := "vmsnapshot-content-" + string(snapshot.GetUID())
	content := a.get(vmContents, snapshot.GetNamespace(), contentName)
	phase := object.String(snapshot.Object, "status", "phase")
	hasFailed := phase == "Failed" || (phase != "Succeeded" && isPastDeadline(snapshot))
	if content != nil && (hasFailed || snapshot.GetDeletionTimestamp() != nil) {
		a.remove(vmContents, content)
	}
	if snapshot.GetDeletionTimestamp() != nil {
		a.edit(vmSnapshots, snapshot, func() { snapshot.SetFinalizers(nil) })
		return
	}
	// These are patches, because a pass can take longer than the time between a create's heartbeats.
	if len(snapshot.GetFinalizers()) == 0 {
		a.merge(vmSnapshots, snapshot, fields{"metadata": fields{"finalizers": []string{snapshotFinalizer}}})
	}
	status := fields{"readyToUse": false}
	object.Merge(status, object.Map(snapshot.Object, "status"))
	switch {
	case hasFailed:
		status["phase"] = "Failed"
		status["conditions"] = []fields{
			{"type": "Progressing", "status": "False", "reason": "Operation failed"},
			{"type": "Failure", "status": "True", "reason": "snapshot deadline exceeded"},
		}
	case content != nil:
		status["virtualMachineSnapshotContentName"] = contentName
		a.saveVolumes(content, status)
	case phase != "Succeeded":
		status["phase"] = "InProgress"
		reason := a.createContent(snapshot, contentName, status)
		status["conditions"] = []fields{{"type": "Progressing", "status": "False", "reason": reason}}
	}
	if !reflect.DeepEqual(typed.ToFields(status), object.Map(snapshot.Object, "status")) {
		a.merge(vmSnapshots, snapshot, fields{"metadata": fields{"uid": snapshot.GetUID()}, "status": status}, "status")
	}
}

func isPastDeadline(snapshot *live) bool {
	deadline, err := time.ParseDuration(object.String(snapshot.Object, "spec", "failureDeadline"))
	return err == nil && deadline > 0 && time.Since(snapshot.GetCreationTimestamp().Time) > deadline
}

// createContent returns the reason for the condition Progressing.
func (a api) createContent(snapshot *live, name string, status fields) string {
	namespace := snapshot.GetNamespace()
	vm := a.get(vms, namespace, object.String(snapshot.Object, "spec", "source", "name"))
	if vm == nil {
		return "Source does not exist"
	}
	status["sourceUID"] = vm.GetUID()
	if a.get(instances, namespace, vm.GetName()) != nil {
		status["indications"] = []string{"NoGuestAgent", "Online"}
	}
	var backups []fields
	for _, volume := range slices.DeleteFunc(a.volumesOf(vm), func(v vmVolume) bool { return v.pvc == "" }) {
		pvc := a.get(pvcs, namespace, volume.pvc)
		if pvc == nil || object.String(pvc.Object, "status", "phase") != "Bound" {
			return fmt.Sprintf("Source not locked source %s/%s volume not bound: %s",
				namespace, vm.GetName(), volume.pvc)
		}
		if a.whyNoSnapshot(namespace, volume) == "" {
			backups = append(backups, fields{
				"volumeName":            volume.name,
				"volumeSnapshotName":    fmt.Sprintf("vmsnapshot-%s-volume-%s", snapshot.GetUID(), volume.name),
				"persistentVolumeClaim": metadataAndSpec(pvc),
			})
		}
	}
	a.apply(vmContents, "virt-controller", fields{
		"apiVersion": snapshot.GetAPIVersion(),
		"kind":       "VirtualMachineSnapshotContent",
		"metadata":   fields{"namespace": namespace, "name": name},
		"spec": fields{
			"virtualMachineSnapshotName": snapshot.GetName(),
			"source":                     fields{"virtualMachine": metadataAndSpec(vm)},
			"volumeBackups":              backups,
		},
	})
	return "Source locked and operation in progress"
}

func metadataAndSpec(u *live) fields {
	u.SetManagedFields(nil)
	return fields{"metadata": u.Object["metadata"], "spec": u.Object["spec"]}
}

// saveVolumes creates the VolumeSnapshots. The phase is Succeeded once they are cut, which is before they are ready.
func (a api) saveVolumes(content *live, status fields) {
	isCut, isReady := true, true
	var missing []string
	for _, backup := range object.Maps(content.Object, "spec", "volumeBackups") {
		name := object.String(backup, "volumeSnapshotName")
		saved := a.get(volumeSnapshots, content.GetNamespace(), name)
		switch {
		case saved != nil:
			isCut = isCut && object.String(saved.Object, "status", "creationTime") != ""
			isReady = isReady && object.Field(saved.Object, "status", "readyToUse") == true
			continue
		case status["creationTime"] != nil:
			missing = append(missing, name)
		default:
			pvc := object.String(backup, "persistentVolumeClaim", "metadata", "name")
			a.create(volumeSnapshots, content, fields{
				"apiVersion": volumeSnapshots.GroupVersion().String(),
				"kind":       "VolumeSnapshot",
				"metadata":   fields{"name": name},
				"spec":       fields{"source": fields{"persistentVolumeClaimName": pvc}},
			})
		}
		isCut, isReady = false, false
	}
	status["readyToUse"] = isReady
	if len(missing) > 0 {
		status["error"] = fields{"message": fmt.Sprintf("VolumeSnapshots (%s) missing", strings.Join(missing, ","))}
	}
	if isCut && status["creationTime"] == nil {
		status["creationTime"] = time.Now().UTC().Format(time.RFC3339)
		status["phase"] = "Succeeded"
		status["conditions"] = []fields{{"type": "Progressing", "status": "False", "reason": "Operation complete"}}
	}
}
