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
func (r *Resource[M]) StateMovers(
	convert func(resource.MoveStateRequest) (inventory.Inventory, attr.Arguments, error),
) []resource.StateMover {
	move := func(ctx context.Context, req resource.MoveStateRequest, resp *resource.MoveStateResponse) {
		inv, arguments, err := convert(req)
		if diagnostics.Report(&resp.Diagnostics, moveSummary, err) {
			return
		}
		model := r.newModel()
		resp.Diagnostics.Append(initState(ctx, &resp.TargetState, model, inv, arguments)...)
		setIdentity(ctx, resp.TargetIdentity, model, &resp.Diagnostics)
		diagnostics.Report(&resp.Diagnostics, moveSummary, saveInventory(ctx, resp.TargetPrivate, inv))
	}
	return []resource.StateMover{{StateMover: move}}
}

// clusterUnconfirmed reports whether moved state could belong to more than one cluster. Only the configuration
// names the cluster, and a refresh or a destroy does not receive the configuration.
func (r *Resource[M]) clusterUnconfirmed(inv inventory.Inventory) bool {
	return inv.ClusterUnconfirmed() && r.Clusters.MayHaveNamedClusters()
}

// confirmMovedCluster saves the planned cluster after the first apply of a move has failed, if that apply wrote any
// object. A destroy can then find the objects.
func confirmMovedCluster(inv *inventory.Inventory, saved, planned *SharedModel) {
	isWritten := func(id object.ID) bool { return inv.Records[id].Digest != "" }
	if inv.Move != nil && slices.ContainsFunc(inv.IDs(), isWritten) {
		inv.Move.ClusterConfirmed = true
		saved.Cluster = planned.Cluster
	}
}
