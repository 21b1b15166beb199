// Package containervm implements the kubewright_container_vm resource.
package containervm

import (
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/lifecycle"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/typedresource"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/containervm"
)

var _ lifecycle.WithRequiresReplace[*model] = (*model)(nil)

// New returns the resource.
func New() lifecycle.ListableResource {
	return typedresource.New[model]("container_vm", resourceSchema(), containervm.Importer, importArguments)
}
