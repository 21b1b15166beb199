package provider

import (
	"context"
	"errors"
	"maps"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/tfvalue"
)

// model is what a resource type adds to the lifecycle: a pointer to a struct that embeds sharedModel.
type model interface {
	shared() *sharedModel
	// declare adds the objects, and what to wait for, from a configuration that is wholly known.
	declare(ctx context.Context, declaration *engine.Declaration) error
	// planComputed plans the type's own computed attributes for a create or an update. It is given
	// no plan while the objects are unknown, and no prior for a create or while the cluster is unknown.
	planComputed(ctx context.Context, plan *engine.Plan, prior model) error
	// hasOutsideSources reports whether the objects come from files, which the arguments do not show.
	hasOutsideSources() bool
	// matchesSources reports whether those still hold what they held when the receiver was planned.
	matchesSources(plan *engine.Plan) bool
	// observe sets the type's own computed attributes from the live objects: all of them on a
	// refresh, and the unknown ones after an apply.
	observe(ctx context.Context, result engine.Result, refresh bool) error
}

// lifecycle is the plan, apply, refresh and destroy of every Kubernetes resource.
type lifecycle struct {
	configured
	name     string
	schema   schema.Schema
	newModel func() model
}

func (l *lifecycle) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_" + l.name
}

func (l *lifecycle) Schema(ctx context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = l.schema
	resp.Schema.Attributes = sharedAttributes(ctx)
	maps.Copy(resp.Schema.Attributes, l.schema.Attributes)
}

func (l *lifecycle) Configure(_ context.Context, req resource.ConfigureRequest, _ *resource.ConfigureResponse) {
	l.configure(req.ProviderData)
}

// newPlan reads the sources, and compares what they declare with the inventory.
func (l *lifecycle) newPlan(ctx context.Context, config model, inventory engine.Inventory) (*engine.Plan, error) {
	policy, policyErr := config.shared().policy(ctx)
	ignores, ignoresErr := config.shared().ignores(ctx)
	if err := errors.Join(policyErr, ignoresErr); err != nil {
		return nil, err
	}
	declaration := engine.Declaration{Policy: policy, Ignore: ignores}
	if err := config.declare(ctx, &declaration); err != nil {
		return nil, err
	}
	return engine.NewPlan(declaration, inventory)
}

func (l *lifecycle) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	state := l.newModel()
	if resp.Diagnostics.Append(req.State.Get(ctx, state)...); resp.Diagnostics.HasError() {
		return
	}
	if !report(&resp.Diagnostics, "Cannot refresh the objects", l.refresh(ctx, state, resp.Private)) {
		resp.Diagnostics.Append(resp.State.Set(ctx, state)...)
	}
}

// refresh never drops the resource from state: a missing object is drift, which the apply repairs.
func (l *lifecycle) refresh(ctx context.Context, state model, private privateState) error {
	shared := state.shared()
	inventory, err := shared.inventory(ctx, private)
	if err != nil {
		return err
	}
	cluster, err := l.clusters.engine(shared.Cluster)
	switch {
	case errors.Is(err, errClusterGone):
		shared.Drift = tfvalue.FromStrings()
		return nil
	case errors.Is(err, errClusterUnknown):
		inventory.Unverified = true // It may turn out to be a new, empty cluster.
		return saveInventory(ctx, private, inventory)
	case err != nil:
		return err
	}
	result, drift, err := cluster.Refresh(ctx, inventory)
	if err != nil {
		return err
	}
	shared.Drift = tfvalue.FromStrings(drift...)
	return errors.Join(state.observe(ctx, result, true), saveInventory(ctx, private, result.Inventory))
}

func (l *lifecycle) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	state := l.newModel()
	if resp.Diagnostics.Append(req.State.Get(ctx, state)...); resp.Diagnostics.HasError() {
		return
	}
	warnings, err := l.destroy(ctx, state.shared(), req.Private)
	warn(&resp.Diagnostics, warnings)
	report(&resp.Diagnostics, "Cannot delete the objects", err)
}

func (l *lifecycle) destroy(ctx context.Context, state *sharedModel, private privateState) ([]engine.Warning, error) {
	cluster, err := l.clusters.engine(state.Cluster)
	if errors.Is(err, errClusterGone) {
		return nil, nil
	}
	inventory, inventoryErr := state.inventory(ctx, private)
	policy, policyErr := state.policy(ctx)
	timeout, diags := state.Timeouts.Delete(ctx, defaultTimeout)
	if err := errors.Join(err, inventoryErr, policyErr, asError(diags)); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	result, err := cluster.Destroy(ctx, inventory, policy)
	return result.Warnings, err
}
