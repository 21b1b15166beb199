package jivavolume

import (
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/jiva"
)

func importArguments(v *jiva.Volume) attr.Arguments {
	found := attr.Arguments{
		"capacity": v.Capacity.String(), "replicas": attr.NullIfZero(v.Replicas), "replica_storage_class": attr.NullIfZero(v.ReplicaClass), "fs_type": attr.NullIfZero(v.Filesystem),
		"policy": attr.NullIfEmpty(v.Policy), "operator_version": attr.NullIfZero(v.PinnedVersion),
	}
	if v.Block {
		found["volume_mode"] = "Block"
	}
	if c := v.Claim; c != nil {
		found["claim"] = attr.Arguments{"name": c.Name, "namespace": attr.NullIfDefault(v.Namespace, c.Namespace), "storage_class": attr.NullIfDefault(jiva.OwnClass(v.Name), c.Class)}
	}
	return found
}
