package kubevirt

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/kubewright/terraform-provider-kubewright/internal/diff"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

var dataVolumeKind = schema.GroupVersionKind{Group: "cdi.kubevirt.io", Version: "v1beta1", Kind: "DataVolume"}

const (
	// originAnnotation holds a hash of the disk's Origin. The DataVolume's spec is ignored once it exists, so
	// this annotation is what shows a new origin in the plan.
	originAnnotation = "kubewright.io/origin"
	// keepAnnotation is on the DataVolume of a disk that has Keep set.
	keepAnnotation = "kubewright.io/keep-disk"

	registryScheme = "docker://"
)

func (v *VM) dataVolume(d Disk) (engine.Object, error) {
	origin := d.normalized(v.Namespace)
	annotations := map[string]string{originAnnotation: origin.hash()}
	if d.Keep {
		annotations[keepAnnotation] = "true"
	}
	document, err := typed.BuildObject(dataVolumeKind, v.Namespace, v.dataVolumeName(d), typed.Fields{
		"metadata": typed.Fields{"labels": typed.Fields{vmLabel: v.Name}, "annotations": annotations},
		"spec":     origin.dataVolumeSpec(d.Capacity),
	})
	isNewOrigin := func(change diff.Change) bool { return change.Path.LastField() == originAnnotation && !change.Added }
	return engine.Object{Document: document, ForcesRecreation: isNewOrigin}, err
}

func (o Origin) hash() string { return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q", o))) }

func (o Origin) dataVolumeSpec(capacity resource.Quantity) typed.Fields {
	storage := typed.Fields{
		"resources":        typed.Fields{"requests": typed.Fields{"storage": capacity.String()}},
		"volumeMode":       typed.NilIfZero(o.VolumeMode),
		"storageClassName": typed.NilIfZero(o.StorageClass),
		"accessModes":      strings.Split(cmp.Or(o.AccessModes, DefaultAccessMode), ","),
	}
	if o.VolumeName == "" {
		return typed.Fields{"source": o.source(), "storage": storage}
	}
	storage["volumeName"] = o.VolumeName
	storage["storageClassName"] = o.StorageClass // Send "" too, because the default class would not match the PV.
	// With spec.storage, CDI would add the filesystem overhead, and the PVC would no longer fit its PV.
	return typed.Fields{"source": o.source(), "pvc": storage}
}

func (o Origin) source() typed.Fields {
	switch {
	case o.ImageURL != "":
		return typed.Fields{"http": typed.Fields{"url": o.ImageURL}}
	case o.RegistryImage != "":
		return typed.Fields{"registry": typed.Fields{"url": registryScheme + o.RegistryImage}}
	case o.Clone != "":
		namespace, name, _ := strings.Cut(o.Clone, "/")
		return typed.Fields{"pvc": typed.Fields{"namespace": namespace, "name": name}}
	default:
		return typed.Fields{"blank": typed.Fields{}}
	}
}

// parseDataVolume returns the origin and the initial capacity of a DataVolume.
func parseDataVolume(dataVolume *unstructured.Unstructured) (Origin, resource.Quantity) {
	spec := object.Map(dataVolume.Object, "spec")
	origin := Origin{
		ImageURL:      object.String(spec, "source", "http", "url"),
		RegistryImage: object.String(spec, "source", "registry", "url"),
	}
	if clone := object.Map(spec, "source", "pvc"); clone != nil {
		origin.Clone = object.String(clone, "namespace") + "/" + object.String(clone, "name")
	}
	field := "storage"
	if spec["pvc"] != nil {
		field = "pvc"
	}
	storage := typed.FromFields[corev1.PersistentVolumeClaimSpec](object.Map(spec, field))
	return origin.withStorage(storage).normalized(dataVolume.GetNamespace()), *storage.Resources.Requests.Storage()
}

func (o Origin) withStorage(spec corev1.PersistentVolumeClaimSpec) Origin {
	o.StorageClass = ptr.Deref(spec.StorageClassName, "")
	o.VolumeName = spec.VolumeName
	o.VolumeMode = string(ptr.Deref(spec.VolumeMode, ""))
	o.AccessModes = JoinAccessModes(spec.AccessModes)
	return o
}

// liveDisk is a disk as it is on the cluster. In the embedded Disk, only Origin and Capacity are set.
type liveDisk struct {
	Disk
	dataVolume *unstructured.Unstructured
	// pvc is nil until CDI has created it.
	pvc *corev1.PersistentVolumeClaim
}

// newLiveDisk combines a DataVolume with its PVC, which may be nil.
func newLiveDisk(dataVolume, pvc *unstructured.Unstructured) *liveDisk {
	live := &liveDisk{dataVolume: dataVolume}
	live.Origin, live.Capacity = parseDataVolume(dataVolume)
	if pvc == nil {
		return live
	}
	live.pvc = new(typed.FromFields[corev1.PersistentVolumeClaim](pvc.Object))
	live.Origin = live.withStorage(live.pvc.Spec) // Only the PVC shows the cluster's defaults.
	if expanded, err := resource.ParseQuantity(live.pvc.Annotations[capacityAnnotation]); err == nil {
		live.Capacity = expanded
	}
	return live
}

// readDisk returns nil if the DataVolume does not exist, or if the resource only uses or patches it.
func (v *VM) readDisk(ctx context.Context, scope *typed.Scope, d Disk) (*liveDisk, error) {
	dataVolume, err := scope.Get(ctx, v.dataVolumeID(d))
	if dataVolume == nil || scope.IsBorrowed(dataVolume) {
		return nil, err
	}
	pvc, err := scope.Get(ctx, v.pvcID(d))
	if err != nil {
		return nil, err
	}
	return newLiveDisk(dataVolume, pvc), nil
}
