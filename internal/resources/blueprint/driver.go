package blueprint

import (
	"context"
	"errors"
	"maps"
	"time"

	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/diagnostics"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/lifecycle"
)

// driver hands the objects in a blueprint's source to the engine.
type driver struct{ lifecycle.EngineDriver[*model] }

// newPlan reads the sources, and compares what they declare with the inventory.
func (driver) newPlan(ctx context.Context, c lifecycle.Change[*model]) (*engine.Plan, error) {
	declaration, err := c.Config.Shared().Declaration(ctx)
	if err != nil {
		return nil, err
	}
	if err := c.Config.declare(ctx, &declaration); err != nil {
		return nil, err
	}
	return engine.NewPlan(declaration, c.Inventory)
}

func (d driver) Plan(ctx context.Context, p lifecycle.PlanRequest[*model]) error {
	var prior *model
	if !p.ConfigKnown {
		return p.Planned.planComputed(ctx, nil, prior, p.HasDrifted)
	}
	plan, err := d.newPlan(ctx, p.Change)
	if err != nil {
		return err
	}
	p.CheckIgnores(ctx, plan)
	if p.ClusterKnown {
		prior = p.Prior
	}
	if summaries, known := plan.Summaries(p.SummariesBefore()); known && p.ClusterKnown {
		p.Planned.Shared().Objects = attr.FromStringMap(summaries)
		if p.IsUnchanged() && maps.Equal(summaries, p.SummariesBefore()) && prior.matchesSources(plan) {
			return nil
		}
	} else if p.Config.hasOutsideSources() {
		p.ListChanges(plan, "`objects` is not known until the cluster is, or until it says which custom kinds have namespaces. The apply will:")
	}
	warnings, err := p.Cluster.Preview(ctx, plan)
	diagnostics.Warn(p.Diags, warnings)
	return errors.Join(err, p.Planned.planComputed(ctx, plan, prior, p.HasDrifted))
}

func (d driver) Apply(ctx context.Context, timeout time.Duration, c lifecycle.Change[*model]) (*lifecycle.Outcome, error) {
	plan, err := d.newPlan(ctx, c)
	if err != nil {
		return nil, err
	}
	summaries, _ := plan.Summaries(c.SummariesBefore())
	objects := c.Planned.Shared().Objects
	if !c.Planned.matchesSources(plan) || (!objects.IsUnknown() && !maps.Equal(summaries, attr.StringMap(objects))) {
		return nil, lifecycle.ErrSourcesChanged
	}

	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	result, err := c.Cluster.Apply(limited, plan)
	after := c.OutcomeOf(plan, result)
	if after != nil && (err == nil || c.IsCreate()) {
		diagnostics.Report(c.Diags, lifecycle.ApplySummary, c.Planned.observe(ctx, result, false))
	}
	return after, err
}

func (driver) Refresh(ctx context.Context, r lifecycle.Clients, state *model, inv inventory.Inventory) (inventory.Inventory, []drift.Finding, error) {
	result, findings, err := r.Cluster.Refresh(ctx, inv, nil)
	if err != nil {
		return inv, nil, err
	}
	return result.Inventory, findings, state.observe(ctx, result, true)
}

func (driver) Destroy(ctx context.Context, r lifecycle.Clients, state *model, inv inventory.Inventory) ([]engine.Warning, error) {
	policy, err := state.Shared().Policy(ctx)
	if err != nil {
		return nil, err
	}
	if inv, err = r.Cluster.FindOrphans(ctx, inv); err != nil {
		return nil, err
	}
	result, err := r.Cluster.Destroy(ctx, inv, policy)
	return result.Warnings, err
}
