package lifecycle

import (
	"context"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/diagnostics"
)

const moveSummary = "Cannot move the resource"

// StateMovers implements MoveState with a function that converts another provider's state.
func (l *Resource[M]) StateMovers(convert func(resource.MoveStateRequest) (inventory.Inventory, attr.Arguments, error)) []resource.StateMover {
	return []resource.StateMover{{StateMover: func(ctx context.Context, req resource.MoveStateRequest, resp *resource.MoveStateResponse) {
		inv, found, err := convert(req)
		if diagnostics.Report(&resp.Diagnostics, moveSummary, err) {
			return
		}
		state := l.newModel()
		resp.Diagnostics.Append(newState(ctx, &resp.TargetState, state, inv, found)...)
		setIdentity(ctx, resp.TargetIdentity, state, &resp.Diagnostics)
		diagnostics.Report(&resp.Diagnostics, moveSummary, saveInventory(ctx, resp.TargetPrivate, inv))
	}}}
}

// clusterUnconfirmed reports whether moved state may belong to any of several clusters. Only a plan or an apply sees which.
func (l *Resource[M]) clusterUnconfirmed(inv inventory.Inventory) bool {
	return inv.ClusterUnconfirmed() && l.Clusters.MayHaveNamed()
}

// settleMove ends a move once it is applied. After a failure it keeps the cluster, if the objects were found there.
func settleMove(inv *inventory.Inventory, saved, planned *SharedModel) {
	isWritten := func(id object.ID) bool { return inv.Records[id].Digest != "" }
	if !inv.Unfinished {
		inv.Move = nil
	} else if inv.Move != nil && slices.ContainsFunc(inv.IDs(), isWritten) {
		inv.Move.ClusterConfirmed, saved.Cluster = true, planned.Cluster
	}
}
