// Package jiva manages a replicated OpenEBS Jiva volume: a JivaVolumePolicy, the JivaVolume, and the
// PersistentVolume and PVC through which a pod mounts it.
package jiva

import (
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

var (
	volumeKind = schema.GroupVersionKind{Group: "openebs.io", Version: "v1", Kind: "JivaVolume"}
	policyKind = volumeKind.GroupVersion().WithKind("JivaVolumePolicy")
	classKind  = storagev1.SchemeGroupVersion.WithKind("StorageClass")
)

const (
	csiDriver = "jiva.csi.openebs.io"
	// The CSI driver finds a JivaVolume by these two labels. The operator copies volumeLabel to its children.
	volumeLabel    = "openebs.io/persistent-volume"
	componentLabel = "openebs.io/component"
	// nodeLabel names the node on which the CSI driver has mounted a JivaVolume.
	nodeLabel = "nodeID"
	// policyAnnotation names a JivaVolume's policy.
	policyAnnotation = "openebs.io/volume-policy"
)

// Volume is the spec of a Jiva volume.
type Volume struct {
	typed.Meta
	Capacity Gibibytes
	Replicas int64
	// ReplicaClass is the StorageClass in which the replicas store their data.
	ReplicaClass string
	// Block is true for a raw block device. Filesystem is then ignored.
	Block      bool
	Filesystem string
	// Policy is merged into the spec of the JivaVolumePolicy.
	Policy typed.Fields
	// PVC is nil for a volume that is used only over iSCSI.
	PVC *PVC
	// PinnedVersion is the operator's version. If it is empty, Preflight detects the version.
	PinnedVersion string
}

// PVC is the PersistentVolumeClaim through which a pod mounts a volume.
type PVC struct {
	typed.PVCName
	StorageClass string
}

// Facts is what Build must know about the cluster.
type Facts struct {
	operatorVersion string
	// pvcRequest is the size that the live PVC requests. The API server does not let it shrink.
	pvcRequest Gibibytes
}

// Status is what the operator reports about a volume.
type Status struct {
	Version       string
	Phase         string
	TargetPortal  string
	IQN           string
	ReadyReplicas int64
}

var _ typed.Reconciler[Facts, Status] = (*Volume)(nil)

// Main names the JivaVolume.
func (v *Volume) Main() object.ID { return v.ID(volumeKind.GroupKind(), v.Name) }

// PolicyID names the volume's JivaVolumePolicy.
func (v *Volume) PolicyID() object.ID { return v.ID(policyKind.GroupKind(), v.Name) }

func (v *Volume) pvID() object.ID { return object.ID{Kind: typed.PVKind.Kind, Name: v.Name} }

func classID(name string) object.ID {
	return object.ID{Group: classKind.Group, Kind: classKind.Kind, Name: name}
}

// ManagedClassName returns the name of the StorageClass that the resource creates if the user names none.
// A PVC cannot be expanded without a StorageClass.
func ManagedClassName(volume string) string { return "jiva-" + volume }

func (v *Volume) managesClass() bool { return v.PVC.StorageClass == ManagedClassName(v.Name) }

// backs reports whether a PersistentVolume points to this JivaVolume, and is bound to or reserved for a PVC.
func (v *Volume) backs(pv *unstructured.Unstructured) bool {
	source := object.Map(pv.Object, "spec", "csi")
	return source["driver"] == csiDriver && source["volumeHandle"] == v.Name && typed.BoundPVC(pv).Name != ""
}
