package provider

import (
	"context"
	"errors"
	"maps"
	"time"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/tfvalue"
)

// blueprintDriver hands the objects in a blueprint's source to the engine.
type blueprintDriver struct{ engineDriver[*blueprintModel] }

// newPlan reads the sources, and compares what they declare with the inventory.
func (blueprintDriver) newPlan(ctx context.Context, c change[*blueprintModel]) (*engine.Plan, error) {
	declaration, err := c.config.shared().declaration(ctx)
	if err != nil {
		return nil, err
	}
	if err := c.config.declare(ctx, &declaration); err != nil {
		return nil, err
	}
	return engine.NewPlan(declaration, c.inventory)
}

func (d blueprintDriver) Plan(ctx context.Context, p planning[*blueprintModel]) error {
	var prior *blueprintModel
	if !p.configKnown {
		return p.planned.planComputed(ctx, nil, prior)
	}
	plan, err := d.newPlan(ctx, p.change)
	if err != nil {
		return err
	}
	p.checkIgnores(ctx, plan)
	if p.clusterKnown {
		prior = p.prior
	}
	if views, known := plan.Views(p.viewsBefore()); known && p.clusterKnown {
		p.planned.shared().Objects = tfvalue.FromStringMap(views)
		if p.isQuiet() && maps.Equal(views, p.viewsBefore()) && prior.matchesSources(plan) {
			return nil
		}
	} else if p.config.hasOutsideSources() {
		p.listChanges(plan, "`objects` is not known until the cluster is, or until it says which custom kinds have namespaces. The apply will:")
	}
	warnings, err := p.cluster.Preview(ctx, plan)
	warn(p.diags, warnings)
	return errors.Join(err, p.planned.planComputed(ctx, plan, prior))
}

func (d blueprintDriver) Apply(ctx context.Context, timeout time.Duration, c change[*blueprintModel]) (*outcome, error) {
	plan, err := d.newPlan(ctx, c)
	if err != nil {
		return nil, err
	}
	views, _ := plan.Views(c.viewsBefore())
	objects := c.planned.shared().Objects
	if !c.planned.matchesSources(plan) || (!objects.IsUnknown() && !maps.Equal(views, tfvalue.StringMap(objects))) {
		return nil, errSourcesChanged
	}

	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	result, after, err := c.applyPlan(limited, plan)
	if after != nil && (err == nil || c.isCreate()) {
		report(c.diags, applySummary, c.planned.observe(ctx, result, false))
	}
	return after, err
}

func (blueprintDriver) Refresh(ctx context.Context, r reach, state *blueprintModel, inventory engine.Inventory) (engine.Inventory, []string, error) {
	result, drift, err := r.cluster.Refresh(ctx, inventory, engine.Policy{})
	if err != nil {
		return inventory, nil, err
	}
	return result.Inventory, drift, state.observe(ctx, result, true)
}

func (blueprintDriver) Destroy(ctx context.Context, r reach, state *blueprintModel, inventory engine.Inventory) ([]engine.Warning, error) {
	policy, err := state.shared().policy(ctx)
	if err != nil {
		return nil, err
	}
	if inventory, err = r.cluster.FindOrphans(ctx, inventory); err != nil {
		return nil, err
	}
	result, err := r.cluster.Destroy(ctx, inventory, policy)
	return result.Warnings, err
}
