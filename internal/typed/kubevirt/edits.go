package kubevirt

import (
	"cmp"
	"slices"

	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// differenceFrom names the first argument that a disk of the other origin does not meet. Any
// storage meets a setting that is left out.
func (o Origin) differenceFrom(other Origin) string {
	for _, field := range []struct {
		argument, want, has string
		isSource            bool
	}{
		{"image_url", o.ImageURL, other.ImageURL, true}, {"registry_image", o.Registry, other.Registry, true}, {"clone", o.Clone, other.Clone, true},
		{"storage_class", o.Class, other.Class, false}, {"volume_name", o.Volume, other.Volume, false},
		{"volume_mode", o.VolumeMode, other.VolumeMode, false}, {"access_modes", o.AccessModes, cmp.Or(other.AccessModes, "ReadWriteOnce"), false},
	} {
		if field.want != field.has && (field.isSource || field.want != "") {
			return field.argument
		}
	}
	return ""
}

// CheckEdits refuses what would shrink a disk since the earlier settings, or wipe one unasked.
func (v *VM) CheckEdits(before *VM, allowDataLoss bool) error {
	for _, old := range before.ownDisks() {
		if d, cloning := v.newCloneOf(old, before); cloning && !old.Keep && !v.declaresDisk(before.diskID(old).Name) {
			return typed.Invalid("disks", "%s: %s would be deleted before it is copied. Remove that disk in a later apply", d.Name, old.Name)
		}
		for _, d := range v.ownDisks() {
			if v.diskID(d) == before.diskID(old) {
				// What was left out may have come to the same, which only the survey can tell.
				old.Class, old.Volume = cmp.Or(old.Class, d.Class), cmp.Or(old.Volume, d.Volume)
				old.VolumeMode, old.AccessModes = cmp.Or(old.VolumeMode, d.VolumeMode), cmp.Or(old.AccessModes, d.AccessModes)
				if _, err := v.mustRemake(d, old, allowDataLoss); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// newCloneOf finds a disk that is yet to be copied from one of the earlier settings.
func (v *VM) newCloneOf(source Disk, before *VM) (clone Disk, found bool) {
	for _, d := range v.ownDisks() {
		isCloned := func(old Disk) bool {
			return before.diskID(old) == v.diskID(d) && d.spelled(v.Namespace).differenceFrom(old.spelled(v.Namespace)) == ""
		}
		if d.spelled(v.Namespace).Clone == v.Namespace+"/"+before.diskID(source).Name && !slices.ContainsFunc(before.ownDisks(), isCloned) {
			return d, true
		}
	}
	return Disk{}, false
}

func (v *VM) mustRemake(d, old Disk, allowDataLoss bool) (bool, error) {
	switch argument := d.spelled(v.Namespace).differenceFrom(old.spelled(v.Namespace)); {
	case argument != "" && !allowDataLoss:
		return false, typed.LosesData("disks", "%s: another %s takes a new disk, and the data on %s would be lost", d.Name, argument, v.diskID(d))
	case argument == "" && d.Capacity.Cmp(old.Capacity) < 0:
		return false, typed.Invalid("disks", "%s: a disk cannot shrink, and this one has %s", d.Name, &old.Capacity)
	default:
		return argument != "", nil
	}
}
