// Package blueprint implements the kubewright_blueprint_resource resource.
package blueprint

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/kubewright/terraform-provider-kubewright/internal/tf/diagnostics"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/lifecycle"
)

type blueprintResource struct {
	*lifecycle.Resource[*model]
}

var (
	_ resource.ResourceWithValidateConfig = (*blueprintResource)(nil)
	_ resource.ResourceWithMoveState      = (*blueprintResource)(nil)
)

// New returns the resource.
func New() lifecycle.ListableResource {
	return &blueprintResource{lifecycle.New[model]("blueprint_resource", resourceSchema(), driver{})}
}

func (r *blueprintResource) ValidateConfig(
	ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse,
) {
	var config model
	resp.Diagnostics.Append(req.Config.Get(ctx, &config)...)
	if resp.Diagnostics.HasError() {
		return
	}
	diagnostics.Report(&resp.Diagnostics, "Invalid source", config.validate())
}
