package provider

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
	"github.com/kubewright/terraform-provider-kubewright/internal/tfvalue"
)

const importSummary = "Cannot import"

// arguments are values for a resource's attributes, or a nested one's, in any types that encode as
// JSON. What is left out is null.
type arguments map[string]any

func (l *lifecycle[M]) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	cluster, name := splitImportID(req.ID)
	if req.ID == "" {
		var err error
		if cluster, name, err = splitIdentity(ctx, req.Identity); report(&resp.Diagnostics, importSummary, err) {
			return
		}
	}
	state, inventory, err := l.read(ctx, cluster, name, &resp.State)
	if report(&resp.Diagnostics, importSummary, err) {
		return
	}
	if owner := inventory.Predecessor; ownership.IsID(owner) {
		resp.Diagnostics.AddWarning("Another resource's mark stays until the first change", fmt.Sprintf(
			`%s carries the id %s. If that resource still exists, have it let go with on_destroy = "keep", or it may delete what is imported here.`, name, owner))
	}
	setIdentity(ctx, resp.Identity, state, &resp.Diagnostics)
	report(&resp.Diagnostics, importSummary, saveInventory(ctx, resp.Private, inventory))
}

// read makes the state of a resource for what exists already, with arguments that describe it.
func (l *lifecycle[M]) read(ctx context.Context, clusterName types.String, name string, into *tfsdk.State) (M, engine.Inventory, error) {
	state := l.newModel()
	cluster, err := l.clusters.engine(clusterName)
	if err != nil {
		return state, engine.Inventory{}, err
	}
	inventory, found, err := l.driver.Find(ctx, cluster, name)
	if err != nil {
		return state, inventory, err
	}
	found["cluster"] = clusterName.ValueStringPointer()
	if err := asError(newState(ctx, into, state, inventory, found)); err != nil {
		return state, inventory, err
	}
	// If this fails, so does the plan of those arguments, which is the place to say why.
	c := change[M]{reach: reach{l.configured, cluster}, config: state, planned: state, prior: state, inventory: inventory}
	if recognized, err := l.driver.Recognize(ctx, c); recognized != nil && err == nil {
		inventory, state.shared().Objects = recognized.inventory, tfvalue.FromStringMap(recognized.views)
	}
	return state, inventory, asError(into.Set(ctx, state))
}

// newState fills in a state, and its model, for objects that have not been applied.
func newState(ctx context.Context, state *tfsdk.State, into model, inventory engine.Inventory, found arguments) (diags diag.Diagnostics) {
	all := arguments{"id": inventory.Owner, "objects": notApplied(inventory), "drift": []string{}}
	maps.Copy(all, found)
	for name, value := range all {
		kind, kindDiags := state.Schema.TypeAtPath(ctx, path.Root(name))
		if diags.Append(kindDiags...); diags.HasError() {
			return diags
		}
		converted, err := tfvalue.As(ctx, kind, value)
		if !report(&diags, importSummary, err) {
			diags.Append(state.SetAttribute(ctx, path.Root(name), converted)...)
		}
	}
	return append(diags, state.Get(ctx, into)...)
}

func notApplied(inventory engine.Inventory) map[string]string {
	views := map[string]string{}
	for id := range inventory.Records {
		views[id.String()] = engine.NotApplied
	}
	return views
}

// unless makes null of a value that is the argument's default.
func unless[T comparable](fallback, value T) *T {
	if value == fallback {
		return nil
	}
	return &value
}

// orNull makes null of a zero value.
func orNull[T comparable](value T) *T {
	var zero T
	return unless(zero, value)
}

// nonEmpty makes null of an empty map.
func nonEmpty[V any](values map[string]V) map[string]V {
	if len(values) == 0 {
		return nil
	}
	return values
}
