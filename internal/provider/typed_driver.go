package provider

import (
	"context"
	"errors"
	"maps"
	"time"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/tfvalue"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// typedConfig is the model of a resource whose arguments come down to an typed.Design.
type typedConfig[M any, D typed.Design] interface {
	model
	typed() *typedModel
	// design reads a known configuration or a state. Earlier choices are in chosen, which may be nil.
	design(ctx context.Context, chosen M) (D, error)
	// planComputed makes unknown what an apply may change. The design is nil while the configuration
	// is unknown, and so is the prior state unless its objects are known to be in order.
	planComputed(design D, config, intact M)
	observe(design D, o observer)
}

// typedDriver plans by a design's declaration for the newest release, so that no planned value
// depends on the cluster, and applies the one for the installed release.
type typedDriver[M typedConfig[M, D], D typed.Design] struct {
	engineDriver[M]
	catalog  typed.Catalog[D]
	describe func(D) arguments
}

const surveyTimeout = 15 * time.Second

func siteOf(ctx context.Context, r reach, m model, inventory engine.Inventory) (*typed.Site, error) {
	policy, err := m.shared().policy(ctx)
	return &typed.Site{Engine: r.cluster, Hosts: r.hosts.find, Policy: policy, Inventory: inventory}, err
}

// newPlan returns nil while only the cluster can tell which objects there are.
func (typedDriver[M, D]) newPlan(ctx context.Context, c change[M], site *typed.Site, design D) (*engine.Plan, error) {
	declaration, err := c.config.shared().declaration(ctx)
	if err != nil {
		return nil, err
	}
	declaration.Wait = false // The design knows better what to wait for.
	if err := site.Declare(design, &declaration); err != nil || design.Main().Kind == "" {
		return nil, err
	}
	return engine.NewPlan(declaration, c.inventory)
}

func (d typedDriver[M, D]) Plan(ctx context.Context, p planning[M]) error {
	var chosen, intact M
	var design D
	if !p.configKnown {
		p.planned.planComputed(design, p.config, intact)
		return nil
	} else if p.clusterKnown && !p.isCreate() {
		if chosen = p.prior; len(chosen.shared().Drift.Elements()) == 0 {
			intact = chosen
		}
	}
	design, designErr := p.config.design(ctx, chosen)
	site, siteErr := siteOf(ctx, p.reach, p.config, p.inventory)
	if err := errors.Join(designErr, siteErr); err != nil {
		return err
	}
	plan, err := d.newPlan(ctx, p.change, site, design)
	if err != nil {
		return err
	}
	if plan != nil && p.clusterKnown {
		p.checkIgnores(ctx, plan)
		views, _ := plan.Views(p.viewsBefore())
		p.planned.shared().Objects = tfvalue.FromStringMap(views)
		if p.isQuiet() && maps.Equal(views, p.viewsBefore()) {
			return nil
		}
	}
	p.planned.planComputed(design, p.config, intact)
	return d.preview(ctx, p, site, design)
}

// preview warns of what the installed release would refuse: the same apply may be about to upgrade it.
func (d typedDriver[M, D]) preview(ctx context.Context, p planning[M], site *typed.Site, design D) error {
	ctx, cancel := context.WithTimeout(kube.WithPatience(ctx, kube.None), surveyTimeout)
	defer cancel()
	if p.cluster == nil || !p.cluster.Client().Reachable(ctx) {
		return nil
	}
	site.Planning = true
	err := design.Survey(ctx, site)
	if warn(p.diags, site.Warnings); err != nil {
		if !typed.IsNotYet(err) && !kube.IsPassing(err) {
			p.diags.AddWarning(engine.RefusalSummary, err.Error())
		}
		return nil
	}
	plan, err := d.newPlan(ctx, p.change, site, design)
	if err != nil {
		return err
	}
	warnings, err := p.cluster.Preview(ctx, plan)
	warn(p.diags, warnings)
	return err
}

func (d typedDriver[M, D]) Apply(ctx context.Context, timeout time.Duration, c change[M]) (*outcome, error) {
	design, designErr := c.config.design(ctx, c.planned)
	site, siteErr := siteOf(ctx, c.reach, c.config, c.inventory)
	if err := errors.Join(designErr, siteErr); err != nil {
		return nil, err
	}
	defer func() { warn(c.diags, site.Warnings) }()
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
	result, after, err := c.applyPlan(limited, plan.AndThen(inspect))
	if after == nil || (err != nil && !c.isCreate()) {
		return after, err
	}
	if err != nil {
		_ = inspect(ctx, result) // The apply has failed already, and the next refresh reads it all again.
	}
	if c.planned.observe(design, observer{}); err != nil {
		return after, err
	}
	after.views, err = d.plannedViews(ctx, c, site, after.inventory)
	return after, err
}

// plannedViews returns what the next plan will compare with, and notes that in the inventory.
func (d typedDriver[M, D]) plannedViews(ctx context.Context, c change[M], site *typed.Site, after engine.Inventory) (map[string]string, error) {
	design, err := c.config.design(ctx, c.planned)
	if err != nil {
		return nil, err
	}
	plan, err := d.newPlan(ctx, c, site, design)
	if err != nil {
		return nil, err
	}
	plan.NoteShown(after)
	views, _ := plan.Views(c.viewsBefore())
	return views, nil
}

func (typedDriver[M, D]) Refresh(ctx context.Context, r reach, state M, inventory engine.Inventory) (engine.Inventory, []string, error) {
	design, designErr := state.design(ctx, state)
	site, siteErr := siteOf(ctx, r, state, inventory)
	result, drift, refreshErr := r.cluster.Refresh(ctx, inventory, engine.Policy{})
	if err := errors.Join(designErr, siteErr, refreshErr); err != nil {
		return inventory, nil, err
	}
	beyond, err := design.Inspect(ctx, site, result.Live[design.Main()])
	state.observe(design, observer{refresh: true})
	return result.Inventory, append(drift, beyond...), err
}

func (typedDriver[M, D]) Destroy(ctx context.Context, r reach, state M, inventory engine.Inventory) ([]engine.Warning, error) {
	design, designErr := state.design(ctx, state)
	site, siteErr := siteOf(ctx, r, state, inventory)
	if err := errors.Join(designErr, siteErr); err != nil {
		return nil, err
	}
	var err error
	if site.Inventory, err = r.cluster.FindOrphans(ctx, inventory); err != nil {
		return nil, err
	}
	err = design.Destroy(kube.WithPatience(ctx, kube.Long), site)
	return site.Warnings, err
}
