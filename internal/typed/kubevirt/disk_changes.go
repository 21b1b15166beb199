package kubevirt

import (
	"cmp"
	"strings"

	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// ValidateDiskChanges compares the disks with the prior spec's disks, and needs no cluster. It rejects a change
// that would shrink a disk, delete the source of a new clone, or recreate a disk without allowDataLoss.
func (v *VM) ValidateDiskChanges(prior *VM, allowDataLoss bool) error {
	for _, old := range prior.dataVolumeDisks() {
		name := prior.dataVolumeName(old)
		d, stillDeclared := v.findDisk(name)
		if stillDeclared {
			old.Origin = old.withDefaultsFrom(d.Origin)
			if _, err := v.needsRecreate(d, old, allowDataLoss); err != nil {
				return err
			}
			continue
		}
		if clone, found := v.findPendingClone(name, prior); found && !old.Keep {
			return typed.InvalidArgument("disks", "%s: %s would be deleted before it is copied. "+
				"Remove that disk in a later apply", clone.Name, old.Name)
		}
	}
	return nil
}

// withDefaultsFrom copies each unset storage setting from the other origin. The cluster may have defaulted the
// setting to that same value. Only Preflight can check that, because it reads the live PVC.
func (o Origin) withDefaultsFrom(other Origin) Origin {
	o.StorageClass = cmp.Or(o.StorageClass, other.StorageClass)
	o.VolumeName = cmp.Or(o.VolumeName, other.VolumeName)
	o.VolumeMode = cmp.Or(o.VolumeMode, other.VolumeMode)
	o.AccessModes = cmp.Or(o.AccessModes, other.AccessModes)
	return o
}

// findPendingClone returns a disk that clones the PVC, and that the prior spec has not already created.
func (v *VM) findPendingClone(pvc string, prior *VM) (Disk, bool) {
	for _, d := range v.dataVolumeDisks() {
		old, existed := prior.findDisk(v.dataVolumeName(d))
		alreadyCloned := existed && v.changedArgument(d, old) == ""
		if v.isCloneOf(d, pvc) && !alreadyCloned {
			return d, true
		}
	}
	return Disk{}, false
}

// needsRecreate reports whether an existing disk must be deleted and recreated to match the wanted disk.
// It fails if that is not allowed, or if the disk would have to shrink.
func (v *VM) needsRecreate(want, have Disk, allowDataLoss bool) (bool, error) {
	argument := v.changedArgument(want, have)
	switch {
	case argument != "" && !allowDataLoss:
		return false, typed.LosesData("disks", "%s: changing %s recreates the disk, so the data on %s would be lost",
			want.Name, argument, v.dataVolumeID(want))
	case argument == "" && want.Capacity.Cmp(have.Capacity) < 0:
		return false, typed.InvalidArgument("disks", "%s: a disk cannot shrink. Set capacity to at least %s",
			want.Name, &have.Capacity)
	default:
		return argument != "", nil
	}
}

// changedArgument returns the first immutable argument that the existing disk does not satisfy, or "".
// A storage setting that is not set matches any value, and so does a checksum that either disk lacks.
func (v *VM) changedArgument(wanted, existing Disk) string {
	want := wanted.normalized(v.Namespace)
	have := existing.normalized(v.Namespace)
	switch {
	case want.ImageURL != have.ImageURL:
		return "image_url"
	case wanted.Checksum != "" && existing.Checksum != "" && !strings.EqualFold(wanted.Checksum, existing.Checksum):
		return "checksum"
	case want.RegistryImage != have.RegistryImage:
		return "registry_image"
	case want.Clone != have.Clone:
		return "clone"
	case want.StorageClass != "" && want.StorageClass != have.StorageClass:
		return "storage_class"
	case want.VolumeName != "" && want.VolumeName != have.VolumeName:
		return "volume_name"
	case want.VolumeMode != "" && want.VolumeMode != have.VolumeMode:
		return "volume_mode"
	case want.AccessModes != "" && want.AccessModes != cmp.Or(have.AccessModes, DefaultAccessMode):
		return "access_modes"
	default:
		return ""
	}
}
