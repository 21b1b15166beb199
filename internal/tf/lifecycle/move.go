package lifecycle

import (
	"context"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/diagnostics"
)

const moveSummary = "Cannot move the resource"

// StateMovers implements MoveState with a function that converts another provider's state.
func (l *Resource[M]) StateMovers(convert func(resource.MoveStateRequest) (engine.Inventory, attr.Arguments, error)) []resource.StateMover {
	return []resource.StateMover{{StateMover: func(ctx context.Context, req resource.MoveStateRequest, resp *resource.MoveStateResponse) {
		inventory, found, err := convert(req)
		if diagnostics.Report(&resp.Diagnostics, moveSummary, err) {
			return
		}
		state := l.newModel()
		resp.Diagnostics.Append(newState(ctx, &resp.TargetState, state, inventory, found)...)
		setIdentity(ctx, resp.TargetIdentity, state, &resp.Diagnostics)
		diagnostics.Report(&resp.Diagnostics, moveSummary, saveInventory(ctx, resp.TargetPrivate, inventory))
	}}}
}

// clusterUnconfirmed reports whether moved state may belong to any of several clusters. Only a plan or an apply sees which.
func (l *Resource[M]) clusterUnconfirmed(inventory engine.Inventory) bool {
	return inventory.IsUnlocated() && l.Clusters.MayHaveNamed()
}

// settleMove ends a move once it is applied. After a failure it keeps the cluster, if the objects were found there.
func settleMove(inventory *engine.Inventory, saved, planned *SharedModel) {
	isWritten := func(id object.ID) bool { return inventory.Records[id].Digest != "" }
	if !inventory.Unfinished {
		inventory.Move = nil
	} else if inventory.Move != nil && slices.ContainsFunc(inventory.IDs(), isWritten) {
		inventory.Move.Located, saved.Cluster = true, planned.Cluster
	}
}
