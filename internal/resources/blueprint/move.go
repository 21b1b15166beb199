package blueprint

import (
	"context"
	"path"

	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/foreign"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
)

// A move copies no values: Terraform would not carry their sensitivity to other attributes, and the plan would print them.

func (r *blueprintResource) MoveState(context.Context) []resource.StateMover {
	return r.StateMovers(func(req resource.MoveStateRequest) (engine.Inventory, attr.Arguments, error) {
		source, err := foreign.Object(path.Base(req.SourceProviderAddress), req.SourceTypeName, req.SourceRawState.JSON)
		if source.Keeps {
			return source.Inventory, attr.Arguments{"on_destroy": "keep"}, err
		}
		return source.Inventory, nil, err
	})
}
