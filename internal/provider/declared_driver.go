package provider

import (
	"context"
	"errors"
	"maps"
	"time"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/tfvalue"
)

// declaring is the model of a resource whose arguments come down to a set of objects.
type declaring[M any] interface {
	model
	// declare adds the objects, and what to wait for, from a configuration that is wholly known.
	declare(ctx context.Context, declaration *engine.Declaration) error
	// planComputed plans the type's own computed attributes for a create or an update. It is given
	// no plan while the objects are unknown, and no prior for a create or while the cluster is unknown.
	planComputed(ctx context.Context, plan *engine.Plan, prior M) error
	// hasOutsideSources reports whether the objects come from files, which the arguments do not show.
	hasOutsideSources() bool
	// matchesSources reports whether those still hold what they held when the receiver was planned.
	matchesSources(plan *engine.Plan) bool
	// observe sets the type's own computed attributes from the live objects: all of them on a
	// refresh, and the unknown ones after an apply.
	observe(ctx context.Context, result engine.Result, refresh bool) error
}

// declaredDriver hands a model's objects to the engine.
type declaredDriver[M declaring[M]] struct{}

// newPlan reads the sources, and compares what they declare with the inventory.
func (declaredDriver[M]) newPlan(ctx context.Context, c change[M]) (*engine.Plan, error) {
	declaration, err := c.config.shared().declaration(ctx)
	if err != nil {
		return nil, err
	}
	if err := c.config.declare(ctx, &declaration); err != nil {
		return nil, err
	}
	return engine.NewPlan(declaration, c.inventory)
}

func (d declaredDriver[M]) Plan(ctx context.Context, p planning[M]) error {
	var prior M
	if !p.configKnown {
		return p.planned.planComputed(ctx, nil, prior)
	}
	plan, err := d.newPlan(ctx, p.change)
	if err != nil {
		return err
	}
	if p.clusterKnown {
		prior = p.prior
	}
	if views, known := plan.Views(); known && p.clusterKnown {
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

func (d declaredDriver[M]) Apply(ctx context.Context, timeout time.Duration, c change[M]) (*outcome, error) {
	plan, err := d.newPlan(ctx, c)
	if err != nil {
		return nil, err
	}
	views, _ := plan.Views()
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

func (declaredDriver[M]) Refresh(ctx context.Context, r reach, state M, inventory engine.Inventory) (engine.Inventory, []string, error) {
	result, drift, err := r.cluster.Refresh(ctx, inventory, engine.Policy{})
	if err != nil {
		return inventory, nil, err
	}
	return result.Inventory, drift, state.observe(ctx, result, true)
}

func (declaredDriver[M]) Destroy(ctx context.Context, r reach, state M, inventory engine.Inventory) ([]engine.Warning, error) {
	policy, err := state.shared().policy(ctx)
	if err != nil {
		return nil, err
	}
	result, err := r.cluster.Destroy(ctx, inventory, policy)
	return result.Warnings, err
}
