// Package localvolume manages a directory on a host, and the PersistentVolume through which pods on that
// host's node use it. It never deletes the directory.
package localvolume

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/host"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// Volume is the spec of a local volume.
type Volume struct {
	typed.Meta
	// Host is a name in the provider's hosts, and Node is the same machine's name in the cluster.
	Host string
	Node string
	Path string
	// Access is the directory's owner and mode.
	Access       host.Access
	Capacity     string
	StorageClass string
	// PVC is nil if any PVC of the StorageClass may bind to the volume.
	PVC *PVC
}

// PVC is the PersistentVolumeClaim for which a volume is reserved.
type PVC struct {
	typed.PVCName
	// Create is true if the resource also manages the PVC.
	Create bool
}

// Facts is what Build must know about the cluster.
type Facts struct {
	// hostname is the node's kubernetes.io/hostname label, which may differ from its name.
	hostname string
}

// Status is the PersistentVolume's phase, such as Bound.
type Status string

var (
	_ typed.Reconciler[Facts, Status] = (*Volume)(nil)
	_ typed.PreApplier[Facts]         = (*Volume)(nil)
)

// Main names the PersistentVolume.
func (v *Volume) Main() object.ID { return v.ID(object.PV, v.Name) }

func (v *Volume) directory() host.Step { return host.Directory(v.Path, v.Access) }

func phaseOf(pv *unstructured.Unstructured) string {
	return object.String(pv.Object, "status", "phase")
}
