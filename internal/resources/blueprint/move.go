package blueprint

import (
	"context"
	"path"

	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/foreign"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/operators"
)

// MoveState copies no values from the other provider's state. Terraform would not carry their sensitivity over to
// this resource's attributes, so the plan would print them.

func (r *blueprintResource) MoveState(context.Context) []resource.StateMover {
	return r.StateMovers(func(req resource.MoveStateRequest) (inventory.Inventory, attr.Arguments, error) {
		source, err := foreign.ParseState(
			path.Base(req.SourceProviderAddress),
			req.SourceTypeName,
			req.SourceRawState.JSON,
		)
		inv := inventory.FromMove(source.ID, source.UID, source.FieldManagers, operators.Known.DataKinds)
		if source.Keeps {
			return inv, attr.Arguments{"on_destroy": "keep"}, err
		}
		return inv, nil, err
	})
}
