package localvolume

import (
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/localvolume"
)

func importArguments(v *localvolume.Volume) attr.Arguments {
	found := attr.Arguments{"host": attr.NullIfZero(v.Host), "node": attr.NullIfZero(v.Node), "path": v.Path, "capacity": v.Capacity, "storage_class": attr.NullIfZero(v.Class)}
	if v.Claim != nil {
		found["claim"] = attr.Arguments{"name": v.Claim.Name, "namespace": v.Claim.Namespace}
	}
	return found
}
