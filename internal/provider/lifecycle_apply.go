package provider

import (
	"context"
	"errors"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/tfvalue"
)

const applySummary = "Cannot apply the objects"

var errSourcesChanged = errors.New("the sources have changed since the plan was made, so nothing was written: plan again")

// outcome is what is on the cluster after an apply, which after a failure is not what was planned.
type outcome struct {
	inventory engine.Inventory
	views     map[string]string
}

func (l *lifecycle[M]) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	c := change[M]{reach: reach{configured: l.configured}, config: l.newModel(), planned: l.newModel(), diags: &resp.Diagnostics}
	resp.Diagnostics.Append(req.Config.Get(ctx, c.config)...)
	resp.Diagnostics.Append(req.Plan.Get(ctx, c.planned)...)
	timeout, diags := c.planned.shared().Timeouts.Create(ctx, defaultTimeout)
	if resp.Diagnostics.Append(diags...); !resp.Diagnostics.HasError() {
		l.apply(ctx, timeout, c, &resp.State, resp.Identity, resp.Private)
	}
}

func (l *lifecycle[M]) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	c := change[M]{reach: reach{configured: l.configured}, config: l.newModel(), planned: l.newModel(), prior: l.newModel(), diags: &resp.Diagnostics}
	resp.Diagnostics.Append(req.Config.Get(ctx, c.config)...)
	resp.Diagnostics.Append(req.Plan.Get(ctx, c.planned)...)
	resp.Diagnostics.Append(req.State.Get(ctx, c.prior)...)
	timeout, diags := c.planned.shared().Timeouts.Update(ctx, defaultTimeout)
	resp.Diagnostics.Append(diags...)
	var err error
	if c.inventory, err = c.prior.shared().inventory(ctx, req.Private); !report(c.diags, applySummary, err) && !c.diags.HasError() {
		l.apply(ctx, timeout, c, &resp.State, resp.Identity, resp.Private)
	}
}

func (l *lifecycle[M]) apply(ctx context.Context, timeout time.Duration, c change[M], saved *tfsdk.State, identity *tfsdk.ResourceIdentity, private privateState) {
	result, where, err := l.attempt(ctx, timeout, &c)
	report(c.diags, applySummary, err)
	if result == nil && !c.isCreate() && protectAs(ctx, c.prior, c.planned) {
		c.inventory.Unfinished = true // The objects have yet to be marked as kept.
		result = &outcome{c.inventory, c.viewsBefore()}
	}
	if result == nil {
		return
	}
	state := c.stateAfter(result.inventory)
	protectAs(ctx, state, c.planned)
	shared := state.shared()
	shared.ID, shared.Objects = types.StringValue(result.inventory.Owner), tfvalue.FromStringMap(result.views)
	if shared.Drift = tfvalue.FromStrings(); result.inventory.Unfinished {
		shared.Drift = tfvalue.FromStrings(engine.UnfinishedLine)
	}
	settleMove(&result.inventory, shared, c.planned.shared())
	if where != nil {
		where.record(&result.inventory)
	}
	report(c.diags, applySummary, saveInventory(ctx, private, result.inventory))
	c.diags.Append(saved.Set(ctx, state)...)
	setIdentity(ctx, identity, state, c.diags)
}

// attempt returns neither an outcome nor whereabouts if nothing was written.
func (l *lifecycle[M]) attempt(ctx context.Context, timeout time.Duration, c *change[M]) (_ *outcome, _ *whereabouts, err error) {
	name := c.config.shared().Cluster
	if c.cluster, err = l.clusters.engine(name); err != nil {
		return nil, nil, err
	}
	limited, cancel := context.WithTimeout(kube.WithPatience(ctx, kube.Long), timeout)
	defer cancel()
	where, err := l.clusters.locate(limited, name, c.inventory)
	if err != nil {
		return nil, nil, err
	}
	warn(c.diags, where.warnings())
	result, err := l.driver.Apply(ctx, timeout, *c)
	if result == nil {
		return nil, nil, err
	}
	return result, &where, err
}

// applyPlan returns no outcome for a create whose state would taint it to its harm: the engine
// then leaves the inventory empty.
func (c change[M]) applyPlan(ctx context.Context, plan *engine.Plan) (engine.Result, *outcome, error) {
	result, err := c.cluster.Apply(ctx, plan)
	if warn(c.diags, result.Warnings); err != nil && c.isCreate() && len(result.Inventory.Records) == 0 {
		return result, nil, err
	}
	return result, &outcome{result.Inventory, plan.ViewsAfter(result.Inventory, c.viewsBefore())}, err
}

// stateAfter returns the model to save. After a failed update, the old arguments make the next
// plan show the change again.
func (c change[M]) stateAfter(inventory engine.Inventory) M {
	if inventory.Unfinished && !c.isCreate() {
		return c.prior
	}
	return c.planned
}

func (c change[M]) viewsBefore() map[string]string {
	if c.isCreate() {
		return nil
	}
	return tfvalue.StringMap(c.prior.shared().Objects)
}
