package kubevirt

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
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
	// checksumAnnotation does the same for the disk's checksum.
	checksumAnnotation = "kubewright.io/checksum"
	// keepAnnotation is on the DataVolume of a disk that has Keep set.
	keepAnnotation = "kubewright.io/keep-disk"
	// PopulatedForAnnotation tells CDI that a DataVolume's PVC has its data from elsewhere, such as a snapshot.
	PopulatedForAnnotation = "cdi.kubevirt.io/storage.populatedFor"

	registryScheme = "docker://"
)

func (v *VM) dataVolume(d Disk) (engine.Object, error) {
	d.Origin = d.normalized(v.Namespace)
	annotations := map[string]string{originAnnotation: d.hash()}
	if d.Keep {
		annotations[keepAnnotation] = "true"
	}
	if d.Checksum != "" {
		annotations[checksumAnnotation] = strings.ToLower(d.Checksum)
	}
	document, err := typed.BuildObject(dataVolumeKind, v.Namespace, v.dataVolumeName(d), typed.Fields{
		"metadata": typed.Fields{"labels": typed.Fields{VMLabel: v.Name}, "annotations": annotations},
		"spec":     d.dataVolumeSpec(),
	})
	return engine.Object{Document: document, ForcesRecreation: isNewContent}, err
}

func isNewContent(change diff.Change) bool {
	field := change.Path.LastField()
	return !change.Added && (field == originAnnotation || (field == checksumAnnotation && !change.Removed))
}

func (o Origin) hash() string { return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q", o))) }

func (d Disk) dataVolumeSpec() typed.Fields {
	storage := typed.Fields{
		"resources":        typed.Fields{"requests": typed.Fields{"storage": d.Capacity.String()}},
		"volumeMode":       typed.NilIfZero(d.VolumeMode),
		"storageClassName": typed.NilIfZero(d.StorageClass),
		"accessModes":      strings.Split(cmp.Or(d.AccessModes, DefaultAccessMode), ","),
	}
	if d.VolumeName == "" {
		return typed.Fields{"source": d.source(), "storage": storage}
	}
	storage["volumeName"] = d.VolumeName
	storage["storageClassName"] = d.StorageClass // Send "" too, because the default class would not match the PV.
	// With spec.storage, CDI would add the filesystem overhead, and the PVC would no longer fit its PV.
	return typed.Fields{"source": d.source(), "pvc": storage}
}

func (d Disk) source() typed.Fields {
	secret := typed.NilIfZero(d.SecretName)
	switch {
	case d.ImageURL != "":
		checksum := typed.NilIfZero(strings.ToLower(d.Checksum))
		return typed.Fields{"http": typed.Fields{"url": d.ImageURL, "secretRef": secret, "checksum": checksum}}
	case d.RegistryImage != "":
		return typed.Fields{"registry": typed.Fields{"url": registryScheme + d.RegistryImage, "secretRef": secret}}
	case d.Clone != "":
		namespace, name, _ := strings.Cut(d.Clone, "/")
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

// liveDisk is a disk as it is on the cluster. The embedded Disk has only what describes its content and its size.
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
	source := object.Map(dataVolume.Object, "spec", "source")
	live.Checksum = cmp.Or(dataVolume.GetAnnotations()[checksumAnnotation], object.String(source, "http", "checksum"))
	live.SecretName = cmp.Or(object.String(source, "http", "secretRef"), object.String(source, "registry", "secretRef"))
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

// awaitsImage reports whether the disk's import has yet to succeed, so that no guest can have written to it. The phase
// Failed alone does not prove that, because a disk whose volume is lost has it too.
func (l *liveDisk) awaitsImage() bool {
	switch phaseOf(l.dataVolume) {
	case "WaitForFirstConsumer", "PendingPopulation", "ImportScheduled", "ImportInProgress":
		return true
	case "Pending": // A disk whose PVC is being restored has this phase too.
		return l.pvc != nil && l.pvc.Spec.VolumeName == "" && l.pvc.Annotations[PopulatedForAnnotation] == ""
	case "Failed":
		return slices.ContainsFunc(object.Maps(l.dataVolume.Object, "status", "conditions"), func(c typed.Fields) bool {
			return c["reason"] == "ChecksumError"
		})
	default:
		return false
	}
}

// importSettings are the settings that can make an import fail, and that cannot be changed while it runs. Hashes of
// their JSON are stored in the DataVolume's record.
type importSettings struct {
	ImageURL      string
	RegistryImage string
	Checksum      string
	SecretName    string
	StorageClass  string
	Bytes         int64
}

func (d Disk) importSettings() importSettings {
	return importSettings{
		ImageURL:      d.ImageURL,
		RegistryImage: strings.TrimPrefix(d.RegistryImage, registryScheme),
		Checksum:      strings.ToLower(d.Checksum),
		SecretName:    d.SecretName,
		StorageClass:  d.StorageClass,
		Bytes:         d.Capacity.Value(),
	}
}

// startedWith returns the settings that describe the import, with its StorageClass and without, because a disk that
// names no class accepts any. It ignores checksumAnnotation, which an apply may have changed since.
func (l *liveDisk) startedWith() []importSettings {
	started := l.Disk
	started.Checksum = object.String(l.dataVolume.Object, "spec", "source", "http", "checksum")
	anyClass := started
	anyClass.StorageClass = ""
	return []importSettings{started.importSettings(), anyClass.importSettings()}
}

// mustImportAgain reports whether an unfinished import has other settings than the disk.
func (l *liveDisk) mustImportAgain(d Disk) bool {
	return l.awaitsImage() && !slices.Contains(l.startedWith(), d.importSettings())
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
