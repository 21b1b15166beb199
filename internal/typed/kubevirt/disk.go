package kubevirt

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
	virtv1 "kubevirt.io/api/core/v1"

	"github.com/kubewright/terraform-provider-kubewright/internal/manifest"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

var diskKind = schema.GroupVersionKind{Group: "cdi.kubevirt.io", Version: "v1beta1", Kind: "DataVolume"}

// The marks on a DataVolume.
const (
	originAnnotation = "kubewright.io/origin"
	keepAnnotation   = "kubewright.io/keep-disk"
)

// Disk is a container disk, an existing claim, or else a DataVolume of the VM's own.
type Disk struct {
	Name, Bus            string
	ContainerDisk, Claim string

	// DataVolume is empty for <vm>-<disk>.
	DataVolume string
	Capacity   resource.Quantity
	Keep       bool
	Origin
}

// Origin is what a DataVolume is made from, and on. None of it can change. Without a source it is blank.
type Origin struct {
	ImageURL, Registry string
	// Clone is the [namespace/]name of a claim.
	Clone                     string
	Class, Volume, VolumeMode string
	// AccessModes are sorted, with commas between them.
	AccessModes string
}

func (d Disk) isOwn() bool { return d.ContainerDisk == "" && d.Claim == "" }

func (v *VM) ownDisks() []Disk {
	return slices.DeleteFunc(slices.Clone(v.Disks), func(d Disk) bool { return !d.isOwn() })
}

func (v *VM) diskID(d Disk) object.ID {
	return v.ID(diskKind.GroupKind(), cmp.Or(d.DataVolume, v.Name+"-"+d.Name))
}

func (v *VM) declaresDisk(dataVolume string) bool {
	return slices.ContainsFunc(v.ownDisks(), func(d Disk) bool { return v.diskID(d).Name == dataVolume })
}

// claimID names the claim that CDI makes for a disk.
func (v *VM) claimID(d Disk) object.ID { return v.ID(object.Claim, v.diskID(d).Name) }

// scratchID names the claim in which CDI converts an image.
func (v *VM) scratchID(d Disk) object.ID { return v.ID(object.Claim, v.diskID(d).Name+"-scratch") }

func (v *VM) checkDisks(scope *typed.Scope) error {
	seen := map[string]bool{cloudInitDisk: v.CloudInit != nil}
	for _, d := range v.Disks {
		sources := slices.DeleteFunc([]string{d.ImageURL, d.Registry, d.Clone, d.ContainerDisk, d.Claim}, func(source string) bool { return source == "" })
		var problem string
		switch {
		case seen[d.Name]:
			problem = "another disk has that name"
		case len(sources) > 1:
			problem = "set only one of image_url, registry_image, clone, container_disk and claim_name"
		case !d.isOwn() && (d.Origin != Origin{} || !d.Capacity.IsZero() || d.DataVolume != ""):
			problem = "container_disk and claim_name take no capacity or other settings of storage"
		case scope.Inventory.Records[v.ID(diskKind.GroupKind(), d.Claim)].HoldsData && !scope.Keep:
			problem = "that claim is of one of the VM's own disks, and would be deleted with it. First apply keep = true to that disk"
		case d.spelled(v.Namespace).Clone == v.Namespace+"/"+v.diskID(d).Name:
			problem = "it cannot be a clone of itself. Give the copy another name"
		case d.isOwn() && d.Capacity.IsZero():
			problem = "it needs a capacity"
		}
		if seen[d.Name] = true; problem != "" {
			return typed.Invalid("disks", "%s: %s", d.Name, problem)
		}
	}
	return nil
}

func (v *VM) volumeSource(d Disk) virtv1.VolumeSource {
	switch {
	case d.ContainerDisk != "":
		return virtv1.VolumeSource{ContainerDisk: &virtv1.ContainerDiskSource{Image: d.ContainerDisk}}
	case d.Claim != "":
		return virtv1.VolumeSource{PersistentVolumeClaim: &virtv1.PersistentVolumeClaimVolumeSource{
			PersistentVolumeClaimVolumeSource: corev1.PersistentVolumeClaimVolumeSource{ClaimName: d.Claim},
		}}
	default:
		return virtv1.VolumeSource{DataVolume: &virtv1.DataVolumeSource{Name: v.diskID(d).Name}}
	}
}

// spelled returns the origin in the one spelling that a DataVolume gives back.
func (o Origin) spelled(namespace string) Origin {
	if o.Clone != "" && !strings.Contains(o.Clone, "/") {
		o.Clone = namespace + "/" + o.Clone
	}
	o.Registry = strings.TrimPrefix(o.Registry, "docker://")
	return o
}

func (o Origin) source() typed.Fields {
	switch namespace, name, _ := strings.Cut(o.Clone, "/"); {
	case o.ImageURL != "":
		return typed.Fields{"http": typed.Fields{"url": o.ImageURL}}
	case o.Registry != "":
		return typed.Fields{"registry": typed.Fields{"url": "docker://" + o.Registry}}
	case o.Clone != "":
		return typed.Fields{"pvc": typed.Fields{"namespace": namespace, "name": name}}
	default:
		return typed.Fields{"blank": typed.Fields{}}
	}
}

func (v *VM) dataVolume(d Disk) (manifest.Document, error) {
	origin := d.spelled(v.Namespace)
	claim := typed.Fields{
		"resources": typed.Fields{"requests": typed.Fields{"storage": d.Capacity.String()}}, "volumeMode": typed.OrNil(d.VolumeMode),
		"storageClassName": typed.OrNil(d.Class), "accessModes": strings.Split(cmp.Or(d.AccessModes, "ReadWriteOnce"), ","),
	}
	spec := typed.Fields{"source": origin.source(), "storage": claim}
	if d.Volume != "" { // With storage, CDI would add room for the filesystem, and the claim no longer fit its volume.
		claim["volumeName"], claim["storageClassName"] = d.Volume, d.Class
		spec = typed.Fields{"source": origin.source(), "pvc": claim}
	}
	annotations := map[string]string{originAnnotation: fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q", origin)))}
	if d.Keep {
		annotations[keepAnnotation] = "true"
	}
	return typed.Document(diskKind, v.Namespace, v.diskID(d).Name, typed.Fields{
		"metadata": typed.Fields{"labels": typed.Fields{vmLabel: v.Name}, "annotations": annotations}, "spec": spec,
	})
}

// diskIn reads the origin and the first capacity of a live DataVolume.
func diskIn(live *unstructured.Unstructured) Disk {
	spec := object.Map(live.Object, "spec")
	claim := typed.As[corev1.PersistentVolumeClaimSpec](object.Map(spec, "storage"))
	if spec["pvc"] != nil {
		claim = typed.As[corev1.PersistentVolumeClaimSpec](object.Map(spec, "pvc"))
	}
	origin := Origin{ImageURL: object.Text(spec, "source", "http", "url"), Registry: object.Text(spec, "source", "registry", "url")}
	origin.storeOn(claim)
	if clone := object.Map(spec, "source", "pvc"); clone != nil {
		origin.Clone = object.Text(clone, "namespace") + "/" + object.Text(clone, "name")
	}
	return Disk{DataVolume: live.GetName(), Capacity: *claim.Resources.Requests.Storage(), Origin: origin.spelled(live.GetNamespace())}
}

func (o *Origin) storeOn(claim corev1.PersistentVolumeClaimSpec) {
	var modes []string
	for _, mode := range claim.AccessModes {
		modes = append(modes, string(mode))
	}
	o.Class, o.Volume, o.VolumeMode = ptr.Deref(claim.StorageClassName, ""), claim.VolumeName, string(ptr.Deref(claim.VolumeMode, ""))
	o.AccessModes = strings.Join(slices.Sorted(slices.Values(modes)), ",")
}
