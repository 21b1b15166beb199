package lifecycle

import (
	"context"
	"errors"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/config"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/diagnostics"
)

// ApplySummary is the summary of the diagnostic for a failed apply.
const ApplySummary = "Cannot apply the objects"

// ErrSourcesChanged reports that files or a chart changed between plan and apply.
var ErrSourcesChanged = errors.New("the sources have changed since the plan was made, so nothing was written: plan again")

// Outcome describes the objects on the cluster after an apply. After a failure it differs from the plan.
type Outcome struct {
	Inventory inventory.Inventory
	Summaries map[string]string
}

// Create implements resource.Resource.
func (l *Resource[M]) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	c := Change[M]{Clients: Clients{Data: l.Data}, Config: l.newModel(), Planned: l.newModel(), Diags: &resp.Diagnostics}
	resp.Diagnostics.Append(req.Config.Get(ctx, c.Config)...)
	resp.Diagnostics.Append(req.Plan.Get(ctx, c.Planned)...)
	timeout, diags := c.Planned.Shared().Timeouts.Create(ctx, attr.DefaultTimeout)
	if resp.Diagnostics.Append(diags...); !resp.Diagnostics.HasError() {
		l.apply(ctx, timeout, c, &resp.State, resp.Identity, resp.Private)
	}
}

// Update implements resource.Resource.
func (l *Resource[M]) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	c := Change[M]{Clients: Clients{Data: l.Data}, Config: l.newModel(), Planned: l.newModel(), Prior: l.newModel(), Diags: &resp.Diagnostics}
	resp.Diagnostics.Append(req.Config.Get(ctx, c.Config)...)
	resp.Diagnostics.Append(req.Plan.Get(ctx, c.Planned)...)
	resp.Diagnostics.Append(req.State.Get(ctx, c.Prior)...)
	timeout, diags := c.Planned.Shared().Timeouts.Update(ctx, attr.DefaultTimeout)
	resp.Diagnostics.Append(diags...)
	var err error
	if c.Inventory, err = c.Prior.Shared().inventory(ctx, req.Private); !diagnostics.Report(c.Diags, ApplySummary, err) && !c.Diags.HasError() {
		l.apply(ctx, timeout, c, &resp.State, resp.Identity, resp.Private)
	}
}

func (l *Resource[M]) apply(ctx context.Context, timeout time.Duration, c Change[M], saved *tfsdk.State, identity *tfsdk.ResourceIdentity, private privateState) {
	result, where, err := l.attempt(ctx, timeout, &c)
	diagnostics.Report(c.Diags, ApplySummary, err)
	if result == nil && !c.IsCreate() && copyProtections(ctx, c.Prior, c.Planned) {
		c.Inventory.Unfinished = true // The objects have yet to be marked as kept.
		result = &Outcome{c.Inventory, c.SummariesBefore()}
	}
	if result == nil {
		return
	}
	state := c.StateAfter(result.Inventory)
	copyProtections(ctx, state, c.Planned)
	shared := state.Shared()
	shared.ID, shared.Objects = types.StringValue(result.Inventory.Owner), attr.FromStringMap(result.Summaries)
	if shared.Drift = attr.FromStrings(); result.Inventory.Unfinished {
		shared.Drift = attr.FromStrings(engine.Unfinished.String())
	}
	settleMove(&result.Inventory, shared, c.Planned.Shared())
	if where != nil {
		where.Record(&result.Inventory)
	}
	diagnostics.Report(c.Diags, ApplySummary, saveInventory(ctx, private, result.Inventory))
	c.Diags.Append(saved.Set(ctx, state)...)
	setIdentity(ctx, identity, state, c.Diags)
}

// attempt returns neither an outcome nor whereabouts if nothing was written.
func (l *Resource[M]) attempt(ctx context.Context, timeout time.Duration, c *Change[M]) (_ *Outcome, _ *config.ClusterMatch, err error) {
	name := c.Config.Shared().Cluster
	if c.Cluster, err = l.Clusters.Engine(name); err != nil {
		return nil, nil, err
	}
	limited, cancel := context.WithTimeout(kube.WithPatience(ctx, kube.Long), timeout)
	defer cancel()
	where, err := l.Clusters.Locate(limited, name, c.Inventory)
	if err != nil {
		return nil, nil, err
	}
	diagnostics.Warn(c.Diags, where.Warnings())
	result, err := l.driver.Apply(ctx, timeout, *c)
	if result == nil {
		return nil, nil, err
	}
	return result, &where, err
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
