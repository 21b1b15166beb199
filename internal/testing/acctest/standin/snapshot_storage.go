package standin

import (
	"time"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

var volumeSnapshots = resource{Group: "snapshot.storage.k8s.io", Version: "v1", Resource: "volumesnapshots"}

const (
	// SnapshotClass is a StorageClass that can take snapshots. Like Longhorn, it keeps them inside their volume, so
	// they cannot be restored once that has been deleted.
	SnapshotClass = "kubewright-snapshots"
	// DataAnnotation stands for the data on a PersistentVolume of SnapshotClass.
	DataAnnotation = "kubewright.test/data"

	volumeAnnotation = "kubewright.test/volume"

	snapshotClass = `
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: ` + SnapshotClass + `}
provisioner: kubewright.test/snapshots
allowVolumeExpansion: true`
)

// reconcileVolumeSnapshot cuts a snapshot on one pass, and makes it ready on the next.
func (a api) reconcileVolumeSnapshot(snapshot *live) {
	if status := object.Map(snapshot.Object, "status"); status != nil {
		a.edit(volumeSnapshots, snapshot, func() { status["readyToUse"] = true }, "status")
		return
	}
	source := object.String(snapshot.Object, "spec", "source", "persistentVolumeClaimName")
	pvc := a.get(pvcs, snapshot.GetNamespace(), source)
	if pvc == nil {
		return
	}
	pv := a.get(persistentVolumes, "", object.String(pvc.Object, "spec", "volumeName"))
	if pv == nil {
		return
	}
	a.edit(volumeSnapshots, snapshot, func() {
		snapshot.SetAnnotations(map[string]string{
			volumeAnnotation: pv.GetName(),
			DataAnnotation:   pv.GetAnnotations()[DataAnnotation],
		})
	})
	a.setStatus(volumeSnapshots, snapshot, fields{
		"creationTime": time.Now().UTC().Format(time.RFC3339),
		"restoreSize":  object.Field(pv.Object, "spec", "capacity", "storage"),
		"readyToUse":   false,
	})
}

func (a api) provisionWithData(pvc *live) {
	spec := object.Map(pvc.Object, "spec")
	if spec["storageClassName"] != SnapshotClass {
		return
	}
	requests := object.Map(spec, "resources", "requests")
	if spec["volumeName"] != nil {
		a.growVolume(pvc, requests)
		return
	}
	name := "pvc-" + string(pvc.GetUID())
	data, ok := a.initialData(pvc)
	if !ok || a.get(persistentVolumes, "", name) != nil {
		return
	}
	claim := fields{"namespace": pvc.GetNamespace(), "name": pvc.GetName(), "uid": pvc.GetUID()}
	a.apply(persistentVolumes, "provisioner", fields{
		"apiVersion": "v1",
		"kind":       "PersistentVolume",
		"metadata": fields{"name": name, "annotations": fields{
			DataAnnotation:                    data,
			"pv.kubernetes.io/provisioned-by": "kubewright.test/snapshots",
		}},
		"spec": fields{
			"capacity":                      requests,
			"accessModes":                   spec["accessModes"],
			"volumeMode":                    spec["volumeMode"],
			"storageClassName":              SnapshotClass,
			"persistentVolumeReclaimPolicy": "Delete",
			"csi":                           fields{"driver": "kubewright.test", "volumeHandle": name},
			"claimRef":                      claim,
		},
	})
}

func (a api) growVolume(pvc *live, requests fields) {
	status := object.Map(pvc.Object, "status")
	if status["phase"] != "Bound" || object.Field(status, "capacity", "storage") == requests["storage"] {
		return
	}
	if pv := a.get(persistentVolumes, "", object.String(pvc.Object, "spec", "volumeName")); pv != nil {
		a.merge(persistentVolumes, pv, fields{"spec": fields{"capacity": requests}})
		a.merge(pvcs, pvc, fields{"status": fields{"capacity": requests}}, "status")
	}
}

// initialData returns false if the PVC's snapshot cannot be restored.
func (a api) initialData(pvc *live) (string, bool) {
	name := object.String(pvc.Object, "spec", "dataSource", "name")
	if name == "" {
		return "", true
	}
	snapshot := a.get(volumeSnapshots, pvc.GetNamespace(), name)
	if snapshot == nil || object.Field(snapshot.Object, "status", "readyToUse") != true {
		return "", false
	}
	volume := a.get(persistentVolumes, "", snapshot.GetAnnotations()[volumeAnnotation])
	return snapshot.GetAnnotations()[DataAnnotation], volume != nil
}

func (a api) reclaim(pv *live) {
	spec := object.Map(pv.Object, "spec")
	isReleased := object.String(pv.Object, "status", "phase") == "Released"
	if isReleased && spec["storageClassName"] == SnapshotClass && spec["persistentVolumeReclaimPolicy"] == "Delete" {
		a.remove(persistentVolumes, pv)
	}
}

// replaceMissingPVC gives a populated DataVolume a new, empty PVC, as CDI does unless it is told not to.
func (a api) replaceMissingPVC(disk *live) {
	isMissing := func() bool { return a.get(pvcs, disk.GetNamespace(), disk.GetName()) == nil }
	if object.String(disk.Object, "status", "phase") != "Succeeded" || !isMissing() {
		return
	}
	current := a.get(dataVolumes, disk.GetNamespace(), disk.GetName())
	if current == nil || current.GetDeletionTimestamp() != nil {
		return
	}
	if _, ok := current.GetAnnotations()["cdi.kubevirt.io/storage.prePopulated"]; !ok {
		a.create(pvcs, disk, pvcForDataVolume(disk))
	}
}
