package kubevirt

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	virtv1 "kubevirt.io/api/core/v1"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// DefaultAccessMode is the access mode of a disk that sets none.
const DefaultAccessMode = string(corev1.ReadWriteOnce)

// Disk is one of the guest's disks. Unless it is a container disk, an existing PVC or an empty CD-ROM drive, it is a
// DataVolume that this package manages.
type Disk struct {
	Name  string
	CDROM bool
	// Bus is "virtio", "sata" or "scsi". Empty means DefaultBus.
	Bus string
	// BootOrder starts at 1. It is 0 if it is not set.
	BootOrder int64
	// SecretName names the Secret with the credentials for ImageURL, RegistryImage or ContainerDisk.
	SecretName string

	// ContainerDisk is the image of an ephemeral disk.
	ContainerDisk string
	// PVC is the name of an existing PVC, which is used as it is.
	PVC string

	// DataVolumeName defaults to <vm>-<disk>. It and the fields below it apply only to a DataVolume.
	DataVolumeName string
	Capacity       resource.Quantity
	// Keep leaves the DataVolume on the cluster when the disk is removed or the VM is destroyed.
	Keep bool
	// Checksum is that of the file at ImageURL, as algorithm:digest.
	Checksum string
	Origin
}

// Origin holds the immutable settings of a DataVolume: its source and its storage. A disk with no source is blank.
//
// A hash of this struct is stored in originAnnotation, so do not add, reorder or retype its fields.
type Origin struct {
	ImageURL      string
	RegistryImage string
	// Clone is the [namespace/]name of the PVC to copy.
	Clone string

	StorageClass string
	VolumeName   string
	VolumeMode   string
	// AccessModes is the result of JoinAccessModes.
	AccessModes string
}

// JoinAccessModes sorts access modes and joins them with commas, so that an Origin is comparable.
func JoinAccessModes[Mode ~string](modes []Mode) string {
	var names []string
	for _, mode := range modes {
		names = append(names, string(mode))
	}
	slices.Sort(names)
	return strings.Join(names, ",")
}

// normalized qualifies the clone source with the namespace, and strips the scheme from the registry image.
// Only normalized origins can be compared or hashed.
func (o Origin) normalized(namespace string) Origin {
	if o.Clone != "" && !strings.Contains(o.Clone, "/") {
		o.Clone = namespace + "/" + o.Clone
	}
	o.RegistryImage = strings.TrimPrefix(o.RegistryImage, registryScheme)
	return o
}

// DefaultBus returns the bus of a disk that sets none.
func (d Disk) DefaultBus() string {
	if d.CDROM {
		return string(virtv1.DiskBusSATA)
	}
	return string(virtv1.DiskBusVirtio)
}

func (d Disk) sources() []string {
	sources := []string{d.ImageURL, d.RegistryImage, d.Clone, d.ContainerDisk, d.PVC}
	return slices.DeleteFunc(sources, func(source string) bool { return source == "" })
}

func (d Disk) isEmptyDrive() bool { return d.CDROM && len(d.sources()) == 0 && d.DataVolumeName == "" }

func (d Disk) hasPVC() bool { return d.ContainerDisk == "" && !d.isEmptyDrive() }

func (d Disk) isDataVolume() bool { return d.hasPVC() && d.PVC == "" }

// isPersistent reports whether the disk keeps what the guest writes across a restart.
func (d Disk) isPersistent() bool { return d.hasPVC() && !d.CDROM }

// outlivesGuest reports whether what the guest has written stays when the VM is destroyed.
func (d Disk) outlivesGuest() bool { return d.isPersistent() && (d.Keep || d.PVC != "") }

func (v *VM) hasPersistentDisk() bool { return slices.ContainsFunc(v.Disks, Disk.isPersistent) }

func (v *VM) dataVolumeDisks() []Disk {
	return slices.DeleteFunc(slices.Clone(v.Disks), func(d Disk) bool { return !d.isDataVolume() })
}

func (v *VM) dataVolumeName(d Disk) string { return cmp.Or(d.DataVolumeName, v.Name+"-"+d.Name) }

func (v *VM) dataVolumeID(d Disk) object.ID {
	return v.ID(dataVolumeKind.GroupKind(), v.dataVolumeName(d))
}

// pvcID names a disk's existing PVC, or the one that CDI creates for its DataVolume.
func (v *VM) pvcID(d Disk) object.ID { return v.ID(object.PVC, cmp.Or(d.PVC, v.dataVolumeName(d))) }

// scratchOf names the temporary PVC in which CDI converts the image that it imports into a PVC.
func scratchOf(pvc object.ID) object.ID {
	pvc.Name += "-scratch"
	return pvc
}

// findDisk returns the disk whose DataVolume has this name.
func (v *VM) findDisk(dataVolume string) (Disk, bool) {
	for _, d := range v.dataVolumeDisks() {
		if v.dataVolumeName(d) == dataVolume {
			return d, true
		}
	}
	return Disk{}, false
}

// isCloneOf reports whether a disk's source is the PVC with this name in the VM's namespace.
func (v *VM) isCloneOf(d Disk, pvc string) bool {
	return d.normalized(v.Namespace).Clone == v.Namespace+"/"+pvc
}

func (v *VM) validateDisks(scope *typed.Scope) error {
	nameTaken := map[string]bool{cloudInitDisk: v.CloudInit != nil}
	for i, d := range v.Disks {
		if nameTaken[d.Name] {
			return typed.InvalidArgument(
				"disks",
				"%s: another disk has that name. Give each disk a different name",
				d.Name,
			)
		}
		nameTaken[d.Name] = true
		if err := cmp.Or(v.validateDisk(scope, d), d.validateDevice(v.Disks[:i]), d.validateDownload()); err != nil {
			return typed.InvalidArgument("disks", "%s: %w", d.Name, err)
		}
	}
	return nil
}

func (v *VM) validateDisk(scope *typed.Scope, d Disk) error {
	hasStorageSettings := d.Origin != Origin{} || !d.Capacity.IsZero() || d.DataVolumeName != ""
	usesManagedPVC := scope.Inventory.Records[v.ID(dataVolumeKind.GroupKind(), d.PVC)].HoldsData
	switch {
	case len(d.sources()) > 1:
		return errors.New("set only one of image_url, registry_image, clone, container_disk and claim_name")
	case d.isEmptyDrive() && hasStorageSettings:
		return errors.New("a CD-ROM without a source is an empty drive, which takes no capacity or other storage " +
			"settings. Remove them, or set a source such as image_url")
	case !d.isDataVolume() && hasStorageSettings:
		return errors.New("container_disk and claim_name take no capacity or other storage settings. Remove them")
	case usesManagedPVC && !scope.Keep:
		return errors.New("claim_name is the PVC of one of the VM's own disks, and would be deleted with that " +
			"disk. Apply keep = true to that disk first")
	case v.isCloneOf(d, v.dataVolumeName(d)):
		return errors.New("it cannot be a clone of itself. Give the copy a different name")
	case d.isDataVolume() && d.Capacity.IsZero():
		return errors.New(`it needs a capacity, such as capacity = "10Gi"`)
	}
	return nil
}

func (d Disk) validateDevice(earlier []Disk) error {
	hasSameOrder := func(other Disk) bool { return other.BootOrder == d.BootOrder }
	switch {
	case d.CDROM && d.Bus == string(virtv1.DiskBusVirtio):
		return errors.New(`a CD-ROM cannot be on the bus virtio. Set bus to "sata" or "scsi"`)
	case d.BootOrder > 0 && slices.ContainsFunc(earlier, hasSameOrder):
		return errors.New("another disk has the same boot_order. Give each disk a different one")
	}
	return nil
}

func (d Disk) validateDownload() error {
	switch {
	case d.Checksum != "" && d.ImageURL == "":
		return errors.New("checksum works only with image_url. Remove it, and pin a container image by its digest")
	case d.SecretName != "" && cmp.Or(d.ImageURL, d.RegistryImage, d.ContainerDisk) == "":
		return errors.New("secret_name works only with image_url, registry_image and container_disk. Remove it")
	}
	return nil
}

func (v *VM) volumeSource(d Disk) virtv1.VolumeSource {
	switch {
	case d.ContainerDisk != "":
		return virtv1.VolumeSource{
			ContainerDisk: &virtv1.ContainerDiskSource{Image: d.ContainerDisk, ImagePullSecret: d.SecretName},
		}
	case d.PVC != "":
		return virtv1.VolumeSource{PersistentVolumeClaim: &virtv1.PersistentVolumeClaimVolumeSource{
			PersistentVolumeClaimVolumeSource: corev1.PersistentVolumeClaimVolumeSource{ClaimName: d.PVC},
		}}
	default:
		return virtv1.VolumeSource{DataVolume: &virtv1.DataVolumeSource{Name: v.dataVolumeName(d)}}
	}
}
