package jivavolume

import (
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/jiva"
)

// importArguments is the inverse of model.Reconciler.
func importArguments(v *jiva.Volume) attr.Arguments {
	arguments := attr.Arguments{
		"capacity":              v.Capacity.String(),
		"replicas":              attr.NullIfZero(v.Replicas),
		"replica_storage_class": attr.NullIfZero(v.ReplicaClass),
		"fs_type":               attr.NullIfZero(v.Filesystem),
		"policy":                attr.NullIfEmpty(v.Policy),
		"operator_version":      attr.NullIfZero(v.PinnedVersion),
	}
	if v.Block {
		arguments["volume_mode"] = "Block"
	}
	if v.PVC != nil {
		arguments["claim"] = attr.Arguments{
			"name":          v.PVC.Name,
			"namespace":     attr.NullIfDefault(v.Namespace, v.PVC.Namespace),
			"storage_class": attr.NullIfDefault(jiva.ManagedClassName(v.Name), v.PVC.StorageClass),
		}
	}
	return arguments
}
