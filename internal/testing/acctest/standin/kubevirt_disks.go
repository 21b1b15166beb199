package standin

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apiresource "k8s.io/apimachinery/pkg/api/resource"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// DiskClass provisions and expands volumes that hold nothing, beside KubeVirt.
const DiskClass = "kubewright-disks"

func startProvisioner(t *testing.T, c *acctest.Cluster) []string {
	c.Create("{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: " + DiskClass + "}, provisioner: kubewright.test/disks, allowVolumeExpansion: true}")
	a := connect(t, c)
	repeat(t, func() { a.each(claims, a.provision) })
	return nil
}

func (a api) provision(claim *live) {
	spec := object.Map(claim.Object, "spec")
	if size := object.Map(spec, "resources", "requests"); spec["storageClassName"] != DiskClass {
		return
	} else if spec["volumeName"] == nil {
		a.apply(persistentVolumes, "provisioner", fields{"apiVersion": "v1", "kind": "PersistentVolume", "metadata": fields{"name": claim.GetUID()}, "spec": fields{
			"capacity": size, "accessModes": spec["accessModes"], "storageClassName": DiskClass,
			"csi":      fields{"driver": "kubewright.test", "volumeHandle": claim.GetUID()},
			"claimRef": fields{"namespace": claim.GetNamespace(), "name": claim.GetName(), "uid": claim.GetUID()},
		}})
	} else if object.Text(claim.Object, "status", "phase") == "Bound" && object.Field(claim.Object, "status", "capacity", "storage") != size["storage"] {
		a.merge(claims, claim, fields{"status": fields{"capacity": size}}, "status")
	}
}

// fillDisk takes one step on each pass. It goes by the image's URL: a "corrupt" one fails, a "flaky"
// one has an error on the way, and a "converted" one needs scratch space that no class provides.
func (a api) fillDisk(disk *live) {
	if disk.GetDeletionTimestamp() != nil {
		return
	}
	claim := a.get(claims, disk.GetNamespace(), disk.GetName())
	url, status := object.Text(disk.Object, "spec", "source", "http", "url"), object.Map(disk.Object, "status")
	importing := func(progress, reason, message string) fields {
		return fields{"phase": "ImportInProgress", "progress": progress, "conditions": []fields{{"type": "Running", "status": "False", "reason": reason, "message": message}}}
	}
	next := fields{"phase": "Succeeded", "progress": "100.0%"}
	switch {
	case status["phase"] == "Succeeded" || status["phase"] == "Failed":
		return
	case claim == nil:
		a.create(claims, disk, claimFor(disk))
		next = fields{"phase": "Pending"}
	case status["progress"] == nil && object.Text(claim.Object, "spec", "volumeName") == "" && object.Text(claim.Object, "spec", "storageClassName") == "" &&
		!a.isConsumed(disk):
		next = fields{"phase": "WaitForFirstConsumer"}
	case strings.Contains(url, "converted"):
		a.create(claims, claim, fields{"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": fields{"name": disk.GetName() + "-scratch"},
			"spec": fields{"accessModes": []string{"ReadWriteOnce"}, "resources": fields{"requests": fields{"storage": "1Gi"}}}})
		next = importing("N/A", "ScratchSpaceRequired", "")
	case status["progress"] == nil:
		next = fields{"phase": "ImportInProgress", "progress": "42.00%"}
	case strings.Contains(url, "corrupt"):
		next = importing("42.00%", "Error", "invalid format of the image")
		next["phase"] = "Failed"
	case strings.Contains(url, "flaky") && object.Integer(status, "restartCount") < 4:
		next = importing("42.00%", "Error", "connection reset")
		next["restartCount"] = object.Integer(status, "restartCount") + 1
	}
	a.setStatus(dataVolumes, disk, next)
}

func (a api) isConsumed(disk *live) bool {
	for _, instance := range a.list(instances, disk.GetNamespace(), "") {
		for _, volume := range object.Maps(instance.Object, "spec", "volumes") {
			if object.Text(volume, "dataVolume", "name") == disk.GetName() {
				return true
			}
		}
	}
	return false
}

// claimFor adds a sixteenth for the filesystem to what storage asks for, and nothing to what pvc does.
func claimFor(disk *live) fields {
	spec := typed.As[corev1.PersistentVolumeClaimSpec](object.Map(disk.Object, "spec", "pvc"))
	if storage := object.Map(disk.Object, "spec", "storage"); storage != nil {
		spec = typed.As[corev1.PersistentVolumeClaimSpec](storage)
		spec.Resources.Requests[corev1.ResourceStorage] = *apiresource.NewQuantity(spec.Resources.Requests.Storage().Value()/16*17, apiresource.BinarySI)
	}
	return fields{"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": fields{"name": disk.GetName()}, "spec": spec}
}
