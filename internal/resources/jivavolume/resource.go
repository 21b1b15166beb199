// Package jivavolume implements the kubewright_jiva_volume resource.
package jivavolume

import (
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/lifecycle"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/typedresource"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/jiva"
)

var _ lifecycle.WithRequiresReplace[*model] = (*model)(nil)

// New returns the resource.
func New() lifecycle.ListableResource {
	return typedresource.New[model]("jiva_volume", resourceSchema(), jiva.Importer, importArguments)
}
