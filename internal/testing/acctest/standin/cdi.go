package standin

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apiresource "k8s.io/apimachinery/pkg/api/resource"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// DiskClass is a StorageClass that KubeVirt.Run installs. It provisions and expands volumes that hold no data.
const DiskClass = "kubewright-disks"

// noClass keeps a PVC from getting the cluster's default class, which differs between test clusters.
const noClass = ""

// ImageChecksum is the only checksum that an import accepts.
const ImageChecksum = "md5:0123456789abcdef0123456789abcdef"

func startProvisioner(t *testing.T, c *acctest.Cluster) []string {
	c.Create(`
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: ` + DiskClass + `}
provisioner: kubewright.test/disks
allowVolumeExpansion: true`)
	a := connect(t, c)
	a.repeat(t, func() { a.each(pvcs, a.provisionOrExpand) })
	return nil
}

func (a api) provisionOrExpand(pvc *live) {
	spec := object.Map(pvc.Object, "spec")
	if spec["storageClassName"] != DiskClass {
		return
	}
	requests := object.Map(spec, "resources", "requests")
	status := object.Map(pvc.Object, "status")
	switch {
	case spec["volumeName"] == nil:
		a.apply(persistentVolumes, "provisioner", fields{
			"apiVersion": "v1",
			"kind":       "PersistentVolume",
			"metadata":   fields{"name": pvc.GetUID()},
			"spec": fields{
				"capacity":         requests,
				"accessModes":      spec["accessModes"],
				"storageClassName": DiskClass,
				"csi":              fields{"driver": "kubewright.test", "volumeHandle": pvc.GetUID()},
				"claimRef":         fields{"namespace": pvc.GetNamespace(), "name": pvc.GetName(), "uid": pvc.GetUID()},
			},
		})
	case status["phase"] == "Bound" && object.Field(status, "capacity", "storage") != requests["storage"]:
		a.merge(pvcs, pvc, fields{"status": fields{"capacity": requests}}, "status")
	}
}

func admitDataVolume(review acctest.Review) acctest.Admission {
	if review.Old != nil && !reflect.DeepEqual(review.New.Object["spec"], review.Old.Object["spec"]) {
		return acctest.Admission{Denial: "Cannot update DataVolume Spec"}
	}
	return acctest.Admission{}
}

// reconcileDataVolume takes one step of an import on each pass. A word in the image's URL selects a fault:
//
//   - "flaky" reports transient errors, and then succeeds
//   - "converted" needs a scratch PVC, which no StorageClass provisions
//   - "private" needs the Secret "login"
//
// Every image has the checksum ImageChecksum. As in CDI, a wrong checksum is the only fault that ends an import.
func (a api) reconcileDataVolume(disk *live) {
	status := object.Map(disk.Object, "status")
	if disk.GetDeletionTimestamp() != nil || status["phase"] == "Succeeded" || status["phase"] == "Failed" {
		return
	}
	pvc := a.get(pvcs, disk.GetNamespace(), disk.GetName())
	source := object.Map(disk.Object, "spec", "source", "http")
	url := object.String(source, "url")
	restarts := object.Int64(status, "restartCount")
	next := fields{"phase": "Succeeded", "progress": "100.0%"}
	switch {
	case pvc == nil:
		a.create(pvcs, disk, pvcForDataVolume(disk))
		next = fields{"phase": "Pending"}
	case status["progress"] == nil && bindsLate(pvc) && !a.hasConsumer(disk):
		next = fields{"phase": "WaitForFirstConsumer"}
	case strings.Contains(url, "converted"):
		// On a CSI class, CDI imports into a temporary PVC, after which it names the scratch PVC.
		prime := "prime-" + string(pvc.GetUID())
		a.create(pvcs, pvc, smallPVC(fields{"name": prime}))
		a.create(pvcs, pvc, smallPVC(fields{"name": prime + "-scratch"}))
		next = stalledImport("N/A", "ScratchSpaceRequired", "")
	case status["progress"] == nil:
		next = fields{"phase": "ImportInProgress", "progress": "42.00%"}
	case strings.Contains(url, "private") && source["secretRef"] != "login":
		next = stalledImport("42.00%", "Error", "expected status code 200, got 401")
	case source["checksum"] != nil && source["checksum"] != ImageChecksum:
		next = stalledImport("42.00%", "ChecksumError", "checksum mismatch")
		next["phase"] = "Failed"
	case strings.Contains(url, "flaky") && restarts < 4:
		next = stalledImport("42.00%", "Error", "connection reset")
		next["restartCount"] = restarts + 1
	}
	a.setStatus(dataVolumes, disk, next)
}

// stalledImport returns the status of a DataVolume whose importer is not running.
func stalledImport(progress, reason, message string) fields {
	return fields{
		"phase":      "ImportInProgress",
		"progress":   progress,
		"conditions": []fields{{"type": "Running", "status": "False", "reason": reason, "message": message}},
	}
}

// bindsLate reports whether the PVC has neither a PV nor a class. That stands for a default class with the binding mode
// WaitForFirstConsumer.
func bindsLate(pvc *live) bool {
	spec := object.Map(pvc.Object, "spec")
	return object.String(spec, "volumeName") == "" && object.String(spec, "storageClassName") == ""
}

func (a api) hasConsumer(disk *live) bool {
	return slices.ContainsFunc(a.list(instances, disk.GetNamespace(), ""), func(instance *live) bool {
		return slices.Contains(dataVolumeNames(instance.Object), disk.GetName())
	})
}

// pvcForDataVolume adds a sixteenth for the filesystem overhead to spec.storage, and nothing to spec.pvc.
func pvcForDataVolume(disk *live) fields {
	spec := typed.FromFields[corev1.PersistentVolumeClaimSpec](object.Map(disk.Object, "spec", "pvc"))
	if storage := object.Map(disk.Object, "spec", "storage"); storage != nil {
		spec = typed.FromFields[corev1.PersistentVolumeClaimSpec](storage)
		withOverhead := spec.Resources.Requests.Storage().Value() / 16 * 17
		spec.Resources.Requests[corev1.ResourceStorage] = *apiresource.NewQuantity(withOverhead, apiresource.BinarySI)
	}
	spec.StorageClassName = cmp.Or(spec.StorageClassName, new(noClass))
	return fields{
		"apiVersion": "v1",
		"kind":       "PersistentVolumeClaim",
		"metadata":   fields{"name": disk.GetName()},
		"spec":       spec,
	}
}

func smallPVC(metadata fields) fields {
	return fields{
		"apiVersion": "v1",
		"kind":       "PersistentVolumeClaim",
		"metadata":   metadata,
		"spec": fields{
			"storageClassName": noClass,
			"accessModes":      []string{"ReadWriteOnce"},
			"resources":        fields{"requests": fields{"storage": "1Gi"}},
		},
	}
}
