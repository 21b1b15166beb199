package lifecycle

import (
	"context"
	"errors"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/diagnostics"
)

// ApplySummary is the summary of the diagnostic for a failed apply.
const ApplySummary = "Cannot apply the objects"

// ErrSourcesChanged reports that files or a chart changed between plan and apply.
var ErrSourcesChanged = errors.New(
	"the sources have changed since the plan was made, so nothing was written: plan again")

// Outcome describes the objects on the cluster after an apply. After a failure it differs from the plan.
type Outcome struct {
	Inventory inventory.Inventory
	Summaries map[string]string
}

// Create implements resource.Resource.
func (r *Resource[M]) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	c := r.readChange(ctx, req.Config, req.Plan, &resp.Diagnostics)
	timeout, diags := c.Planned.Shared().Timeouts.Create(ctx, attr.DefaultTimeout)
	c.Diags.Append(diags...)
	if c.Diags.HasError() {
		return
	}
	outcome := r.apply(ctx, timeout, c)
	if outcome != nil {
		c.save(ctx, *outcome, &resp.State, resp.Identity, resp.Private)
	}
}

// Update implements resource.Resource.
func (r *Resource[M]) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	c := r.readChange(ctx, req.Config, req.Plan, &resp.Diagnostics)
	diagnostics.Report(c.Diags, ApplySummary, r.readPrior(ctx, &c, req.State, req.Private))
	timeout, diags := c.Planned.Shared().Timeouts.Update(ctx, attr.DefaultTimeout)
	c.Diags.Append(diags...)
	if c.Diags.HasError() {
		return
	}
	outcome := r.apply(ctx, timeout, c)
	if outcome == nil && copyProtections(ctx, c.Prior, c.Planned) {
		// Nothing was written, but new settings that protect data, such as on_destroy = "keep", are saved anyway. The
		// update counts as unfinished, because the objects still lack the labels for those settings.
		c.Inventory.Unfinished = true
		outcome = &Outcome{c.Inventory, c.SummariesBefore()}
	}
	if outcome != nil {
		c.save(ctx, *outcome, &resp.State, resp.Identity, resp.Private)
	}
}

// readChange decodes the configuration and the plan. The result describes a create until readPrior is called.
func (r *Resource[M]) readChange(
	ctx context.Context, config tfsdk.Config, plan tfsdk.Plan, diags *diag.Diagnostics,
) Change[M] {
	c := Change[M]{Clients: Clients{Data: r.Data}, Config: r.newModel(), Planned: r.newModel(), Diags: diags}
	diags.Append(config.Get(ctx, c.Config)...)
	diags.Append(plan.Get(ctx, c.Planned)...)
	return c
}

// readPrior adds the prior state and its inventory to a change.
func (r *Resource[M]) readPrior(ctx context.Context, c *Change[M], state tfsdk.State, private privateState) error {
	c.Prior = r.newModel()
	err := diagnostics.AsError(state.Get(ctx, c.Prior))
	if err != nil {
		return err
	}
	c.Inventory, err = c.Prior.Shared().inventory(ctx, private)
	return err
}

// apply checks that the settings do not lead to another cluster by accident, and calls the driver. It reports any
// error, and returns nil if there is no state to save.
func (r *Resource[M]) apply(ctx context.Context, timeout time.Duration, c Change[M]) *Outcome {
	name := c.Config.Shared().Cluster
	cluster, err := r.Clusters.Engine(name)
	if diagnostics.Report(c.Diags, ApplySummary, err) {
		return nil
	}
	c.Cluster = cluster

	locateCtx, cancel := context.WithTimeout(kube.WithRetryPolicy(ctx, kube.LongRetry), timeout)
	defer cancel()
	match, err := r.Clusters.Match(locateCtx, name, c.Inventory)
	if diagnostics.Report(c.Diags, ApplySummary, err) {
		return nil
	}
	diagnostics.Warn(c.Diags, match.Warnings())

	outcome, err := r.driver.Apply(ctx, timeout, c)
	diagnostics.Report(c.Diags, ApplySummary, err)
	if outcome == nil {
		return nil
	}
	if !outcome.Inventory.Unfinished {
		outcome.Inventory.Move = nil // The first successful apply completes a move from another provider.
	}
	match.Record(&outcome.Inventory)
	return outcome
}

// save writes the outcome of an apply to the resource's state, identity and private state.
func (c Change[M]) save(
	ctx context.Context, outcome Outcome, state *tfsdk.State, identity *tfsdk.ResourceIdentity, private privateState,
) {
	inv := outcome.Inventory
	model := c.StateAfter(inv)
	copyProtections(ctx, model, c.Planned)

	shared := model.Shared()
	shared.ID = types.StringValue(inv.Owner)
	shared.Objects = attr.FromStringMap(outcome.Summaries)
	shared.Drift = attr.FromStrings()
	if !attr.IsKnown(shared.Changes) {
		shared.Changes = c.changesBefore()
	}
	if inv.Unfinished {
		shared.Drift = attr.FromStrings(engine.Unfinished.String())
		confirmMovedCluster(&inv, shared, c.Planned.Shared())
	}

	diagnostics.Report(c.Diags, ApplySummary, saveInventory(ctx, private, inv))
	c.Diags.Append(state.Set(ctx, model)...)
	setIdentity(ctx, identity, model, c.Diags)
}

// OutcomeOf reports the warnings of an apply and returns its outcome. It returns nil if a create failed and must
// not be saved as tainted, which the engine signals with an empty inventory.
func (c Change[M]) OutcomeOf(plan *engine.Plan, result engine.Result) *Outcome {
	diagnostics.Warn(c.Diags, result.Warnings)
	if result.Inventory.Unfinished && c.IsCreate() && len(result.Inventory.Records) == 0 {
		return nil
	}
	return &Outcome{result.Inventory, plan.SummariesAfter(result.Inventory, c.SummariesBefore())}
}

// StateAfter returns the model to save. After a failed update that is the prior model, so that the next plan shows
// the change again.
func (c Change[M]) StateAfter(inv inventory.Inventory) M {
	if inv.Unfinished && !c.IsCreate() {
		return c.Prior
	}
	return c.Planned
}

// SummariesBefore returns the `objects` attribute of the prior state, or nil for a create.
func (c Change[M]) SummariesBefore() map[string]string {
	if c.IsCreate() {
		return nil
	}
	return attr.StringMap(c.Prior.Shared().Objects)
}
