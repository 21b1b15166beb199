package lifecycle

import (
	"context"
	"fmt"
	"maps"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/diagnostics"
)

const importSummary = "Cannot import"

// ImportState implements resource.ResourceWithImportState.
func (r *Resource[M]) ImportState(
	ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse,
) {
	id, err := requestedImportID(ctx, req)
	if diagnostics.Report(&resp.Diagnostics, importSummary, err) {
		return
	}
	model := r.newModel()
	inv, err := r.importInto(ctx, id, &resp.State, model)
	if diagnostics.Report(&resp.Diagnostics, importSummary, err) {
		return
	}
	if ownership.IsID(inv.Predecessor) {
		resp.Diagnostics.AddWarning("Another resource's owner label stays until the first change", fmt.Sprintf(
			`%s carries the id %s in its owner label. If the resource with that id still exists, apply `+
				`on_destroy = "keep" to it and remove it. Otherwise it may delete the imported objects.`,
			id.name, inv.Predecessor))
	}
	setIdentity(ctx, resp.Identity, model, &resp.Diagnostics)
	diagnostics.Report(&resp.Diagnostics, importSummary, saveInventory(ctx, resp.Private, inv))
}

// importInto fills a state and its model with arguments that describe existing objects, and returns their inventory.
func (r *Resource[M]) importInto(
	ctx context.Context, id importID, state *tfsdk.State, model M,
) (inventory.Inventory, error) {
	cluster, err := r.Clusters.Engine(id.cluster)
	if err != nil {
		return inventory.Inventory{}, err
	}
	inv, arguments, err := r.driver.Find(ctx, cluster, id.name)
	if err != nil {
		return inv, err
	}
	arguments["cluster"] = id.cluster.ValueStringPointer()
	if err := diagnostics.AsError(initState(ctx, state, model, inv, arguments)); err != nil {
		return inv, err
	}
	change := Change[M]{Clients: Clients{r.Data, cluster}, Config: model, Planned: model, Prior: model, Inventory: inv}
	// An error is ignored here. The plan of these arguments fails in the same way, and reports it.
	matched, err := r.driver.MatchImported(ctx, change)
	if err == nil && matched != nil {
		inv = matched.Inventory
		model.Shared().Objects = attr.FromStringMap(matched.Summaries)
	}
	return inv, diagnostics.AsError(state.Set(ctx, model))
}

// initState fills an empty state and its model for imported or moved objects, which have not been applied yet.
func initState(
	ctx context.Context, state *tfsdk.State, model Model, inv inventory.Inventory, arguments attr.Arguments,
) (diags diag.Diagnostics) {
	attributes := attr.Arguments{"id": inv.Owner, "objects": engine.NotAppliedSummaries(inv), "drift": []string{}}
	maps.Copy(attributes, arguments)
	for name, value := range attributes {
		attributeType, typeDiags := state.Schema.TypeAtPath(ctx, path.Root(name))
		diags.Append(typeDiags...)
		if diags.HasError() {
			return diags
		}
		converted, err := attr.ConvertTo(ctx, attributeType, value)
		if diagnostics.Report(&diags, importSummary, err) {
			return diags
		}
		diags.Append(state.SetAttribute(ctx, path.Root(name), converted)...)
	}
	return append(diags, state.Get(ctx, model)...)
}
