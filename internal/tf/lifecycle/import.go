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
	state, inventory, err := l.read(ctx, cluster, name, &resp.State)
	if diagnostics.Report(&resp.Diagnostics, importSummary, err) {
		return
	}
	if owner := inventory.Predecessor; ownership.IsID(owner) {
		resp.Diagnostics.AddWarning("Another resource's mark stays until the first change", fmt.Sprintf(
			`%s carries the id %s. If that resource still exists, have it let go with on_destroy = "keep", or it may delete what is imported here.`, name, owner))
	}
	setIdentity(ctx, resp.Identity, state, &resp.Diagnostics)
	diagnostics.Report(&resp.Diagnostics, importSummary, saveInventory(ctx, resp.Private, inventory))
}

// read makes the state of a resource for what exists already, with arguments that describe it.
func (l *Resource[M]) read(ctx context.Context, clusterName types.String, name string, into *tfsdk.State) (M, engine.Inventory, error) {
	state := l.newModel()
	cluster, err := l.Clusters.Engine(clusterName)
	if err != nil {
		return state, engine.Inventory{}, err
	}
	inventory, found, err := l.driver.Find(ctx, cluster, name)
	if err != nil {
		return state, inventory, err
	}
	found["cluster"] = clusterName.ValueStringPointer()
	if err := diagnostics.AsError(newState(ctx, into, state, inventory, found)); err != nil {
		return state, inventory, err
	}
	// If this fails, so does the plan of those arguments, which is the place to say why.
	c := Change[M]{Clients: Clients{l.Data, cluster}, Config: state, Planned: state, Prior: state, Inventory: inventory}
	if recognized, err := l.driver.Recognize(ctx, c); recognized != nil && err == nil {
		inventory, state.Shared().Objects = recognized.Inventory, attr.FromStringMap(recognized.Views)
	}
	return state, inventory, diagnostics.AsError(into.Set(ctx, state))
}

// newState fills in a state, and its model, for objects that have not been applied.
func newState(ctx context.Context, state *tfsdk.State, into Model, inventory engine.Inventory, found attr.Arguments) (diags diag.Diagnostics) {
	all := attr.Arguments{"id": inventory.Owner, "objects": NotAppliedViews(inventory), "drift": []string{}}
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

// NotAppliedViews returns an `objects` value that shows every object in the inventory as not applied.
func NotAppliedViews(inventory engine.Inventory) map[string]string {
	views := map[string]string{}
	for id := range inventory.Records {
		views[id.String()] = engine.NotApplied
	}
	return views
}
