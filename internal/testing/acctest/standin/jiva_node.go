package standin

import (
	"cmp"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// LostNode is an annotation that a test sets on a JivaVolume to simulate a node that no longer acts on the volume.
const LostNode = "kubewright.test/lost-node"

// stage writes what the kubelet and the CSI driver write when a node mounts, grows or releases a volume. Nothing is
// really mounted, so the pod does not start.
func (a api) stage(volume *live) {
	pv := a.get(persistentVolumes, "", volume.GetName())
	if pv == nil || volume.GetAnnotations()[LostNode] != "" {
		return
	}
	spec := object.Map(pv.Object, "spec")
	pvc := a.get(pvcs, object.String(spec, "claimRef", "namespace"), object.String(spec, "claimRef", "name"))
	node := a.nodeThatMounts(pvc)
	if node == "" {
		a.unstage(volume)
		return
	}
	mount := fields{"stagingPath": "/staged", "devicePath": "/dev/sda"}
	if !isBlockVolume(volume) {
		mount["fsType"] = cmp.Or(object.String(spec, "csi", "fsType"), "ext4")
	}
	a.updateVolume(volume, fields{
		"metadata": fields{"labels": fields{"nodeID": node}},
		"spec":     fields{"mountInfo": mount},
	})
	if object.String(pvc.Object, "status", "capacity", "storage") != object.String(spec, "capacity", "storage") {
		a.merge(pvcs, pvc, fields{"status": fields{"capacity": spec["capacity"], "conditions": nil}}, "status")
	}
}

// unstage leaves the device and the filesystem's type, as the driver does. The driver skips a raw block volume.
func (a api) unstage(volume *live) {
	if volume.GetLabels()["nodeID"] == "" || isBlockVolume(volume) {
		return
	}
	a.merge(volumes, volume, fields{
		"metadata": fields{"labels": fields{"nodeID": ""}},
		"spec":     fields{"mountInfo": fields{"stagingPath": nil}},
	})
}

// nodeThatMounts returns the node of a pod that uses the PVC, which may be nil.
func (a api) nodeThatMounts(pvc *live) string {
	if pvc == nil {
		return ""
	}
	for _, pod := range a.list(pods, pvc.GetNamespace(), "") {
		for _, volume := range object.Maps(pod.Object, "spec", "volumes") {
			if object.String(volume, "persistentVolumeClaim", "claimName") == pvc.GetName() {
				return object.String(pod.Object, "spec", "nodeName")
			}
		}
	}
	return ""
}

func isBlockVolume(volume *live) bool {
	return object.String(volume.Object, "spec", "accessType") == "block"
}
