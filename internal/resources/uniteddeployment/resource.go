// Package uniteddeployment implements the kubewright_united_deployment resource.
package uniteddeployment

import (
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/lifecycle"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/typedresource"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/openyurt"
)

var (
	_ lifecycle.WithRequiresReplace[*model] = (*model)(nil)
	_ lifecycle.WithValidateUpdate[*model]  = (*model)(nil)
	_ lifecycle.WithResume                  = (*model)(nil)
)

// New returns the resource.
func New() lifecycle.ListableResource {
	return typedresource.New[model]("united_deployment", resourceSchema(), openyurt.WorkloadImporter, importArguments)
}
