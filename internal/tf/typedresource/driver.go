package typedresource

import (
	"context"
	"errors"
	"maps"
	"time"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/diagnostics"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/lifecycle"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// ResourceModel is the model of a resource whose arguments convert to a typed.Design.
type ResourceModel[M any, D typed.Design] interface {
	lifecycle.Model
	Typed() *Model
	// Design reads a known configuration or a state. Earlier choices are in chosen, which may be nil.
	Design(ctx context.Context, chosen M) (D, error)
	// PlanComputed makes unknown what an apply may change. The design is nil while the configuration
	// is unknown, and so is the prior state unless its objects are known to be in order.
	PlanComputed(design D, config, intact M)
	Observe(design D, o attr.Observer)
}

// driver plans by a design's declaration for the newest release, so that no planned value
// depends on the cluster, and applies the one for the installed release.
type driver[M ResourceModel[M, D], D typed.Design] struct {
	lifecycle.EngineDriver[M]
	catalog  typed.Catalog[D]
	describe func(D) attr.Arguments
}

const surveyTimeout = 15 * time.Second

func siteOf(ctx context.Context, r lifecycle.Clients, m lifecycle.Model, inventory engine.Inventory) (*typed.Site, error) {
	policy, err := m.Shared().Policy(ctx)
	return &typed.Site{Engine: r.Cluster, Hosts: r.Hosts.Find, Policy: policy, Inventory: inventory}, err
}

// newPlan returns nil while only the cluster can tell which objects there are.
func (driver[M, D]) newPlan(ctx context.Context, c lifecycle.Change[M], site *typed.Site, design D) (*engine.Plan, error) {
	declaration, err := c.Config.Shared().Declaration(ctx)
	if err != nil {
		return nil, err
	}
	declaration.Wait = false // The design knows better what to wait for.
	if err := site.Declare(design, &declaration); err != nil || design.Main().Kind == "" {
		return nil, err
	}
	return engine.NewPlan(declaration, c.Inventory)
}

func (d driver[M, D]) Plan(ctx context.Context, p lifecycle.PlanRequest[M]) error {
	var chosen, intact M
	var design D
	if !p.ConfigKnown {
		p.Planned.PlanComputed(design, p.Config, intact)
		return nil
	} else if p.ClusterKnown && !p.IsCreate() {
		if chosen = p.Prior; len(chosen.Shared().Drift.Elements()) == 0 {
			intact = chosen
		}
	}
	design, designErr := p.Config.Design(ctx, chosen)
	site, siteErr := siteOf(ctx, p.Clients, p.Config, p.Inventory)
	if err := errors.Join(designErr, siteErr); err != nil {
		return err
	}
	plan, err := d.newPlan(ctx, p.Change, site, design)
	if err != nil {
		return err
	}
	if plan != nil && p.ClusterKnown {
		p.CheckIgnores(ctx, plan)
		views, _ := plan.Views(p.ViewsBefore())
		p.Planned.Shared().Objects = attr.FromStringMap(views)
		if p.IsUnchanged() && maps.Equal(views, p.ViewsBefore()) {
			return nil
		}
	}
	p.Planned.PlanComputed(design, p.Config, intact)
	return d.preview(ctx, p, site, design)
}

// preview warns of what the installed release would refuse: the same apply may be about to upgrade it.
func (d driver[M, D]) preview(ctx context.Context, p lifecycle.PlanRequest[M], site *typed.Site, design D) error {
	ctx, cancel := context.WithTimeout(kube.WithPatience(ctx, kube.None), surveyTimeout)
	defer cancel()
	if p.Cluster == nil || !p.Cluster.Client().Reachable(ctx) {
		return nil
	}
	site.Planning = true
	err := design.Survey(ctx, site)
	if diagnostics.Warn(p.Diags, site.Warnings); err != nil {
		if !typed.IsNotYet(err) && !kube.IsPassing(err) {
			p.Diags.AddWarning(engine.RefusalSummary, err.Error())
		}
		return nil
	}
	plan, err := d.newPlan(ctx, p.Change, site, design)
	if err != nil {
		return err
	}
	warnings, err := p.Cluster.Preview(ctx, plan)
	diagnostics.Warn(p.Diags, warnings)
	return err
}

func (d driver[M, D]) Apply(ctx context.Context, timeout time.Duration, c lifecycle.Change[M]) (*lifecycle.Outcome, error) {
	design, designErr := c.Config.Design(ctx, c.Planned)
	site, siteErr := siteOf(ctx, c.Clients, c.Config, c.Inventory)
	if err := errors.Join(designErr, siteErr); err != nil {
		return nil, err
	}
	defer func() { diagnostics.Warn(c.Diags, site.Warnings) }()
	limited, cancel := context.WithTimeout(kube.WithPatience(ctx, kube.Long), timeout)
	defer cancel()
	if err := site.Patiently(limited, func() error { return design.Survey(limited, site) }); err != nil {
		return nil, err
	}
	plan, err := d.newPlan(ctx, c, site, design)
	if err != nil {
		return nil, err
	}
	// The status is read within the apply, so that a create is not finished until it is known.
	inspect := func(ctx context.Context, result engine.Result) error {
		site.Inventory = result.Inventory
		main, err := site.Get(ctx, design.Main())
		if err == nil {
			_, err = design.Inspect(ctx, site, main)
		}
		return err
	}
	result, after, err := c.ApplyPlan(limited, plan.AndThen(inspect))
	if after == nil || (err != nil && !c.IsCreate()) {
		return after, err
	}
	if err != nil {
		_ = inspect(ctx, result) // The apply has failed already, and the next refresh reads it all again.
	}
	if c.Planned.Observe(design, attr.Observer{}); err != nil {
		return after, err
	}
	after.Views, err = d.plannedViews(ctx, c, site, after.Inventory)
	return after, err
}

// plannedViews returns what the next plan will compare with, and notes that in the inventory.
func (d driver[M, D]) plannedViews(ctx context.Context, c lifecycle.Change[M], site *typed.Site, after engine.Inventory) (map[string]string, error) {
	design, err := c.Config.Design(ctx, c.Planned)
	if err != nil {
		return nil, err
	}
	plan, err := d.newPlan(ctx, c, site, design)
	if err != nil {
		return nil, err
	}
	plan.NoteShown(after)
	views, _ := plan.Views(c.ViewsBefore())
	return views, nil
}

func (driver[M, D]) Refresh(ctx context.Context, r lifecycle.Clients, state M, inventory engine.Inventory) (engine.Inventory, []string, error) {
	design, designErr := state.Design(ctx, state)
	site, siteErr := siteOf(ctx, r, state, inventory)
	result, drift, refreshErr := r.Cluster.Refresh(ctx, inventory, engine.Policy{})
	if err := errors.Join(designErr, siteErr, refreshErr); err != nil {
		return inventory, nil, err
	}
	beyond, err := design.Inspect(ctx, site, result.Live[design.Main()])
	state.Observe(design, attr.Observer{Refresh: true})
	return result.Inventory, append(drift, beyond...), err
}

func (driver[M, D]) Destroy(ctx context.Context, r lifecycle.Clients, state M, inventory engine.Inventory) ([]engine.Warning, error) {
	design, designErr := state.Design(ctx, state)
	site, siteErr := siteOf(ctx, r, state, inventory)
	if err := errors.Join(designErr, siteErr); err != nil {
		return nil, err
	}
	var err error
	if site.Inventory, err = r.Cluster.FindOrphans(ctx, inventory); err != nil {
		return nil, err
	}
	err = design.Destroy(kube.WithPatience(ctx, kube.Long), site)
	return site.Warnings, err
}
