// Package helmrelease implements the kubewright_helm_release resource.
package helmrelease

import (
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/kubewright/terraform-provider-kubewright/internal/tf/lifecycle"
)

type releaseResource struct {
	*lifecycle.Resource[*model]
}

var _ resource.ResourceWithMoveState = (*releaseResource)(nil)

// New returns the resource.
func New() lifecycle.ListableResource {
	return &releaseResource{lifecycle.New[model]("helm_release", resourceSchema(), driver{})}
}
