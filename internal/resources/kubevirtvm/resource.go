// Package kubevirtvm implements the kubewright_kubevirt_vm resource.
package kubevirtvm

import (
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/lifecycle"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/typedresource"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/kubevirt"
)

var (
	_ lifecycle.WithValidateUpdate[*model] = (*model)(nil)
	_ lifecycle.WithProtections[*model]    = (*model)(nil)
)

// New returns the resource.
func New() lifecycle.ListableResource {
	return typedresource.New[model]("kubevirt_vm", resourceSchema(), kubevirt.Importer, importArguments)
}
