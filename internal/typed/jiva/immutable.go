package jiva

import (
	"fmt"
	"reflect"
)

// ImmutableChanges returns the arguments whose change from the old spec cannot be applied to a live volume.
// It maps each argument's name to the reason.
func (v *Volume) ImmutableChanges(old *Volume) map[string]string {
	reasons := map[string]string{}
	if v.Capacity < old.Capacity {
		reasons["capacity"] = fmt.Sprintf("a Jiva volume cannot shrink, and this volume has %s", old.Capacity)
	}
	if v.Capacity > old.Capacity && old.PVC == nil {
		reasons["capacity"] = "a Jiva volume grows only through a bound PVC, and this volume has none " +
			"(apply the claim argument first, and the new capacity afterwards)"
	}
	if v.Replicas < old.Replicas {
		reasons["replicas"] = fmt.Sprintf("a Jiva volume cannot have fewer replicas than its current %d", old.Replicas)
	}
	if v.ReplicaClass != old.ReplicaClass {
		reasons["replica_storage_class"] = "a live volume's replicas cannot move from the class " + old.ReplicaClass
	}
	if !reflect.DeepEqual(v.policySpec(v.Policy), v.policySpec(old.Policy)) {
		reasons["policy"] = "the operator reads a policy only when it creates the volume"
	}
	if v.Block != old.Block {
		reasons["volume_mode"] = "a live volume's mode cannot change"
	}
	if old.PVC == nil {
		return reasons
	}
	if v.Filesystem != old.Filesystem && !v.Block {
		reasons["fs_type"] = "a live volume's filesystem cannot change from " + old.Filesystem
	}
	if v.PVC == nil || *v.PVC != *old.PVC {
		reasons["claim"] = fmt.Sprintf("a live volume stays bound to %s, with the class %q",
			old.PVC.ID(), old.PVC.StorageClass)
	}
	return reasons
}
