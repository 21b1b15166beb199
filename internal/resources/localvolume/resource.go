// Package localvolume implements the kubewright_local_volume resource.
package localvolume

import (
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/lifecycle"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/typedresource"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/localvolume"
)

var (
	_ lifecycle.WithRequiresReplace[*model] = (*model)(nil)
	_ lifecycle.WithHost                    = (*model)(nil)
)

// New returns the resource.
func New() lifecycle.ListableResource {
	return typedresource.New[model]("local_volume", resourceSchema(), localvolume.Importer, importArguments)
}
