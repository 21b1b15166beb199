package lifecycle

import (
	"context"
	"fmt"
	"maps"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/diagnostics"
)

const importSummary = "Cannot import"

// ImportState implements resource.ResourceWithImportState.
func (l *Resource[M]) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	cluster, name := splitImportID(req.ID)
	if req.ID == "" {
		var err error
		if cluster, name, err = splitIdentity(ctx, req.Identity); diagnostics.Report(&resp.Diagnostics, importSummary, err) {
			return
		}
	}
	state, inv, err := l.read(ctx, cluster, name, &resp.State)
	if diagnostics.Report(&resp.Diagnostics, importSummary, err) {
		return
	}
	if owner := inv.Predecessor; ownership.IsID(owner) {
		resp.Diagnostics.AddWarning("Another resource's mark stays until the first change", fmt.Sprintf(
			`%s carries the id %s. If that resource still exists, have it let go with on_destroy = "keep", or it may delete what is imported here.`, name, owner))
	}
	setIdentity(ctx, resp.Identity, state, &resp.Diagnostics)
	diagnostics.Report(&resp.Diagnostics, importSummary, saveInventory(ctx, resp.Private, inv))
}

// read makes the state of a resource for what exists already, with arguments that describe it.
func (l *Resource[M]) read(ctx context.Context, clusterName types.String, name string, into *tfsdk.State) (M, inventory.Inventory, error) {
	state := l.newModel()
	cluster, err := l.Clusters.Engine(clusterName)
	if err != nil {
		return state, inventory.Inventory{}, err
	}
	inv, found, err := l.driver.Find(ctx, cluster, name)
	if err != nil {
		return state, inv, err
	}
	found["cluster"] = clusterName.ValueStringPointer()
	if err := diagnostics.AsError(newState(ctx, into, state, inv, found)); err != nil {
		return state, inv, err
	}
	// If this fails, so does the plan of those arguments, which is the place to say why.
	c := Change[M]{Clients: Clients{l.Data, cluster}, Config: state, Planned: state, Prior: state, Inventory: inv}
	if recognized, err := l.driver.MatchImported(ctx, c); recognized != nil && err == nil {
		inv, state.Shared().Objects = recognized.Inventory, attr.FromStringMap(recognized.Summaries)
	}
	return state, inv, diagnostics.AsError(into.Set(ctx, state))
}

// newState fills in a state, and its model, for objects that have not been applied.
func newState(ctx context.Context, state *tfsdk.State, into Model, inv inventory.Inventory, found attr.Arguments) (diags diag.Diagnostics) {
	all := attr.Arguments{"id": inv.Owner, "objects": engine.NotAppliedSummaries(inv), "drift": []string{}}
	maps.Copy(all, found)
	for name, value := range all {
		kind, kindDiags := state.Schema.TypeAtPath(ctx, path.Root(name))
		if diags.Append(kindDiags...); diags.HasError() {
			return diags
		}
		converted, err := attr.As(ctx, kind, value)
		if !diagnostics.Report(&diags, importSummary, err) {
			diags.Append(state.SetAttribute(ctx, path.Root(name), converted)...)
		}
	}
	return append(diags, state.Get(ctx, into)...)
}
