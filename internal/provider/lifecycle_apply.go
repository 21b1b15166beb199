package provider

import (
	"context"
	"errors"
	"maps"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/tfvalue"
)

const applySummary = "Cannot apply the objects"

var errSourcesChanged = errors.New("the sources have changed since the plan was made, so nothing was written: plan again")

func (l *lifecycle) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	config, planned := l.newModel(), l.newModel()
	resp.Diagnostics.Append(req.Config.Get(ctx, config)...)
	resp.Diagnostics.Append(req.Plan.Get(ctx, planned)...)
	timeout, diags := planned.shared().Timeouts.Create(ctx, defaultTimeout)
	if resp.Diagnostics.Append(diags...); resp.Diagnostics.HasError() {
		return
	}
	outcome := l.apply(ctx, timeout, config, planned, engine.Inventory{}, &resp.Diagnostics)
	// State with an error taints the resource. The engine leaves the inventory empty where the
	// delete that follows a taint would do harm.
	if outcome == nil || (outcome.Inventory.Unfinished && len(outcome.Inventory.Records) == 0) {
		return
	}
	report(&resp.Diagnostics, applySummary, planned.observe(ctx, outcome.Result, false))
	report(&resp.Diagnostics, applySummary, outcome.save(ctx, planned.shared(), nil, resp.Private))
	resp.Diagnostics.Append(resp.State.Set(ctx, planned)...)
}

func (l *lifecycle) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	config, planned, prior := l.newModel(), l.newModel(), l.newModel()
	resp.Diagnostics.Append(req.Config.Get(ctx, config)...)
	resp.Diagnostics.Append(req.Plan.Get(ctx, planned)...)
	resp.Diagnostics.Append(req.State.Get(ctx, prior)...)
	timeout, diags := planned.shared().Timeouts.Update(ctx, defaultTimeout)
	resp.Diagnostics.Append(diags...)
	inventory, err := prior.shared().inventory(ctx, req.Private)
	if report(&resp.Diagnostics, applySummary, err) || resp.Diagnostics.HasError() {
		return
	}
	outcome := l.apply(ctx, timeout, config, planned, inventory, &resp.Diagnostics)
	if outcome == nil {
		return
	}
	state := prior // After a failure, the old arguments make the next plan show the change again.
	if planned.shared().keeps() {
		state.shared().OnDestroy = planned.shared().OnDestroy // This holds even so: a destroy may come next.
	}
	if !outcome.Inventory.Unfinished {
		state = planned
		report(&resp.Diagnostics, applySummary, state.observe(ctx, outcome.Result, false))
	}
	report(&resp.Diagnostics, applySummary, outcome.save(ctx, state.shared(), tfvalue.StringMap(prior.shared().Objects), resp.Private))
	resp.Diagnostics.Append(resp.State.Set(ctx, state)...)
}

// outcome is an apply that got as far as the cluster.
type outcome struct {
	engine.Result
	plan *engine.Plan
}

func (l *lifecycle) apply(
	ctx context.Context, timeout time.Duration, config, planned model, inventory engine.Inventory, diags *diag.Diagnostics,
) *outcome {
	cluster, err := l.clusters.engine(config.shared().Cluster)
	if report(diags, applySummary, err) {
		return nil
	}
	plan, err := l.newPlan(ctx, config, inventory)
	if report(diags, applySummary, err) {
		return nil
	}
	views, _ := plan.Views()
	objects := planned.shared().Objects
	if !planned.matchesSources(plan) || (!objects.IsUnknown() && !maps.Equal(views, tfvalue.StringMap(objects))) {
		report(diags, applySummary, errSourcesChanged)
		return nil
	}

	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	result, err := cluster.Apply(ctx, plan)
	warn(diags, result.Warnings)
	report(diags, applySummary, err)
	return &outcome{result, plan}
}

// save records what is on the cluster now, which after a failure is not what was planned.
func (o *outcome) save(ctx context.Context, state *sharedModel, viewsBefore map[string]string, private privateState) error {
	state.ID = types.StringValue(o.Inventory.Owner)
	state.Objects = tfvalue.FromStringMap(o.plan.ViewsAfter(o.Inventory, viewsBefore))
	if state.Drift = tfvalue.FromStrings(); o.Inventory.Unfinished {
		state.Drift = tfvalue.FromStrings(engine.UnfinishedLine)
	}
	return saveInventory(ctx, private, o.Inventory)
}
