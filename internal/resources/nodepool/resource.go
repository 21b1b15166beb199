// Package nodepool implements the kubewright_node_pool resource.
package nodepool

import (
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/lifecycle"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/typedresource"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/openyurt"
)

var _ lifecycle.WithDeletionWarning = (*model)(nil)

// New returns the resource.
func New() lifecycle.ListableResource {
	return typedresource.New[model]("node_pool", resourceSchema(), openyurt.PoolImporter, importArguments)
}
