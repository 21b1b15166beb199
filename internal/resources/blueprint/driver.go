package blueprint

import (
	"context"
	"errors"
	"maps"
	"time"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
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
		return p.Planned.planComputed(ctx, nil, prior)
	}
	plan, err := d.newPlan(ctx, p.Change)
	if err != nil {
		return err
	}
	p.CheckIgnores(ctx, plan)
	if p.ClusterKnown {
		prior = p.Prior
	}
	if views, known := plan.Views(p.ViewsBefore()); known && p.ClusterKnown {
		p.Planned.Shared().Objects = attr.FromStringMap(views)
		if p.IsUnchanged() && maps.Equal(views, p.ViewsBefore()) && prior.matchesSources(plan) {
			return nil
		}
	} else if p.Config.hasOutsideSources() {
		p.ListChanges(plan, "`objects` is not known until the cluster is, or until it says which custom kinds have namespaces. The apply will:")
	}
	warnings, err := p.Cluster.Preview(ctx, plan)
	diagnostics.Warn(p.Diags, warnings)
	return errors.Join(err, p.Planned.planComputed(ctx, plan, prior))
}

func (d driver) Apply(ctx context.Context, timeout time.Duration, c lifecycle.Change[*model]) (*lifecycle.Outcome, error) {
	plan, err := d.newPlan(ctx, c)
	if err != nil {
		return nil, err
	}
	views, _ := plan.Views(c.ViewsBefore())
	objects := c.Planned.Shared().Objects
	if !c.Planned.matchesSources(plan) || (!objects.IsUnknown() && !maps.Equal(views, attr.StringMap(objects))) {
		return nil, lifecycle.ErrSourcesChanged
	}

	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	result, after, err := c.ApplyPlan(limited, plan)
	if after != nil && (err == nil || c.IsCreate()) {
		diagnostics.Report(c.Diags, lifecycle.ApplySummary, c.Planned.observe(ctx, result, false))
	}
	return after, err
}

func (driver) Refresh(ctx context.Context, r lifecycle.Clients, state *model, inventory engine.Inventory) (engine.Inventory, []string, error) {
	result, drift, err := r.Cluster.Refresh(ctx, inventory, engine.Policy{})
	if err != nil {
		return inventory, nil, err
	}
	return result.Inventory, drift, state.observe(ctx, result, true)
}

func (driver) Destroy(ctx context.Context, r lifecycle.Clients, state *model, inventory engine.Inventory) ([]engine.Warning, error) {
	policy, err := state.Shared().Policy(ctx)
	if err != nil {
		return nil, err
	}
	if inventory, err = r.Cluster.FindOrphans(ctx, inventory); err != nil {
		return nil, err
	}
	result, err := r.Cluster.Destroy(ctx, inventory, policy)
	return result.Warnings, err
}
