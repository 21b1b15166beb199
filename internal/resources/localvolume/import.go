package localvolume

import (
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/localvolume"
)

// importArguments is the inverse of model.Reconciler.
func importArguments(v *localvolume.Volume) attr.Arguments {
	arguments := attr.Arguments{
		"host":          attr.NullIfZero(v.Host),
		"node":          attr.NullIfZero(v.Node),
		"path":          v.Path,
		"capacity":      v.Capacity,
		"storage_class": attr.NullIfZero(v.StorageClass),
	}
	if v.PVC != nil {
		arguments["claim"] = attr.Arguments{"name": v.PVC.Name, "namespace": v.PVC.Namespace}
	}
	return arguments
}
