package typedresource

import (
	"context"
	"errors"
	"maps"
	"time"

	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/diagnostics"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/lifecycle"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// ResourceModel is the Terraform model of a typed resource. R is its reconciler, and S is the reconciler's status.
type ResourceModel[M, R, S any] interface {
	lifecycle.Model
	Typed() *Model
	// Reconciler converts a fully known configuration, or a state, to a reconciler. An omitted argument that keeps its
	// previous value is read from prior, which may be nil.
	Reconciler(ctx context.Context, prior M) (R, error)
	// PlanComputed marks the computed attributes that an apply may change as unknown. The reconciler is nil
	// while the configuration is unknown. undrifted is the prior state if it has no drift, and otherwise nil.
	PlanComputed(reconciler R, config, undrifted M)
	// SetStatus copies the status into the computed attributes.
	SetStatus(status S, o attr.Observer)
}

// driver implements lifecycle.Driver for all typed resources. F holds the facts that Preflight reads from the cluster,
// such as the operator's version. Planned values come from objects that are built without facts, so they do not depend
// on the cluster. An apply builds the objects with the facts.
type driver[M ResourceModel[M, R, S], R typed.Reconciler[F, S], F, S any] struct {
	lifecycle.EngineDriver[M]
	importer  typed.Importer[R]
	arguments func(R) attr.Arguments
}

// convert returns the reconciler and the scope for a model.
func (driver[M, R, F, S]) convert(
	ctx context.Context, clients lifecycle.Clients, model, prior M, inv inventory.Inventory,
) (R, *typed.Scope, error) {
	reconciler, reconcilerErr := model.Reconciler(ctx, prior)
	policy, policyErr := model.Shared().Policy(ctx)
	scope := &typed.Scope{
		Engine:    clients.Cluster,
		Policy:    policy,
		Prior:     inv,
		Inventory: inv,
		Hosts:     clients.Hosts.Find,
	}
	return reconciler, scope, errors.Join(reconcilerErr, policyErr)
}

// convertConfig is like convert, and adds ignore_fields, which a refresh and a destroy do not need.
func (d driver[M, R, F, S]) convertConfig(
	ctx context.Context, clients lifecycle.Clients, config, prior M, inv inventory.Inventory,
) (R, *typed.Scope, error) {
	reconciler, scope, err := d.convert(ctx, clients, config, prior, inv)
	ignores, ignoresErr := config.Shared().Ignores(ctx)
	scope.Ignore = ignores
	return reconciler, scope, errors.Join(err, ignoresErr)
}

func (d driver[M, R, F, S]) Plan(ctx context.Context, p lifecycle.PlanRequest[M]) error {
	var prior, undrifted M
	if !p.ConfigKnown {
		var unknown R
		p.Planned.PlanComputed(unknown, p.Config, undrifted)
		return nil
	}
	if p.ClusterKnown && !p.IsCreate() {
		prior = p.Prior
		if len(prior.Shared().Drift.Elements()) == 0 {
			undrifted = prior
		}
	}
	reconciler, scope, err := d.convertConfig(ctx, p.Clients, p.Config, prior, p.Inventory)
	if err != nil {
		return err
	}
	scope.Planning = true
	var noFacts F
	plan, _, err := typed.Plan(reconciler, scope, noFacts)
	if err != nil {
		return err
	}
	typed.Advise(ctx, reconciler, scope)
	diagnostics.Warn(p.Diags, scope.Warnings)
	if plan != nil && p.ClusterKnown {
		p.CheckObjects(ctx, plan)
		summaries, _ := plan.Summaries(p.SummariesBefore())
		p.Planned.Shared().Objects = attr.FromStringMap(summaries)
		if p.IsUnchanged() && maps.Equal(summaries, p.SummariesBefore()) {
			return nil
		}
	}
	p.Planned.PlanComputed(reconciler, p.Config, undrifted)
	if err := d.preview(ctx, p, reconciler, scope); err != nil {
		return err
	}
	changes, err := typed.Changes(reconciler, scope, plan)
	p.SetChanges(changes)
	return err
}

// preview checks the planned objects against the cluster. A spec that the installed operator would reject is only a
// warning, because the same apply may upgrade the operator first.
func (driver[M, R, F, S]) preview(ctx context.Context, p lifecycle.PlanRequest[M], r R, scope *typed.Scope) error {
	ctx, cancel := engine.PreviewContext(ctx)
	defer cancel()
	if !p.Cluster.IsReachable(ctx) {
		return nil
	}
	facts, err := r.Preflight(ctx, scope)
	diagnostics.Warn(p.Diags, scope.Warnings)
	if err != nil {
		if !typed.IsNotYet(err) && !kube.IsTransient(err) {
			p.Diags.AddWarning(engine.WouldFailSummary, err.Error())
		}
		return nil
	}
	plan, _, err := typed.Plan(r, scope, facts)
	if err != nil {
		return err
	}
	warnings, err := p.Cluster.Preview(ctx, plan)
	diagnostics.Warn(p.Diags, warnings)
	return err
}

func (d driver[M, R, F, S]) Apply(
	ctx context.Context, timeout time.Duration, c lifecycle.Change[M],
) (*lifecycle.Outcome, error) {
	reconciler, scope, err := d.convertConfig(ctx, c.Clients, c.Config, c.Planned, c.Inventory)
	if err != nil {
		return nil, err
	}
	scope.Approved = c.Approved()
	defer func() { diagnostics.Warn(c.Diags, scope.Warnings) }()
	limited, cancel := context.WithTimeout(kube.WithRetryPolicy(ctx, kube.LongRetry), timeout)
	defer cancel()
	applied, err := typed.Apply(limited, reconciler, scope)
	if applied.Plan == nil {
		return nil, err
	}
	outcome := c.OutcomeOf(applied.Plan, applied.Result)
	if outcome == nil || (err != nil && !c.IsCreate()) {
		return outcome, err
	}
	if err != nil {
		// A tainted resource's state must not hold unknown values. If ReadStatus fails too, the next refresh reads the
		// status.
		status, _ := typed.ReadStatus(ctx, reconciler, scope, applied.Main)
		c.Planned.SetStatus(status, attr.Observer{})
		return outcome, err
	}
	c.Planned.SetStatus(applied.Status, attr.Observer{})
	outcome.Summaries, err = d.plannedSummaries(ctx, c, outcome.Inventory)
	return outcome, err
}

// plannedSummaries returns the `objects` attribute as the next plan will compute it, without the cluster's facts. It
// records in the inventory that these values stand for the applied objects, which were built with the facts.
func (d driver[M, R, F, S]) plannedSummaries(
	ctx context.Context, c lifecycle.Change[M], applied inventory.Inventory,
) (map[string]string, error) {
	reconciler, scope, err := d.convertConfig(ctx, c.Clients, c.Config, c.Planned, c.Inventory)
	if err != nil {
		return nil, err
	}
	var noFacts F
	plan, _, err := typed.Plan(reconciler, scope, noFacts)
	if plan == nil || err != nil {
		return nil, err
	}
	plan.RecordAsShown(applied)
	summaries, _ := plan.Summaries(c.SummariesBefore())
	return summaries, nil
}

func (d driver[M, R, F, S]) Refresh(
	ctx context.Context, clients lifecycle.Clients, state M, inv inventory.Inventory,
) (inventory.Inventory, []drift.Finding, error) {
	reconciler, scope, convertErr := d.convert(ctx, clients, state, state, inv)
	result, findings, refreshErr := clients.Cluster.Refresh(ctx, inv, scope.Policy)
	if err := errors.Join(convertErr, refreshErr); err != nil {
		return inv, nil, err
	}
	status, more, err := reconciler.Observe(ctx, scope, result.Live[reconciler.Main()])
	scope.RecordObservations(result.Inventory)
	state.SetStatus(status, attr.Observer{Refresh: true})
	return result.Inventory, append(findings, more...), err
}

func (d driver[M, R, F, S]) Destroy(
	ctx context.Context, clients lifecycle.Clients, state M, inv inventory.Inventory,
) ([]engine.Warning, error) {
	reconciler, scope, err := d.convert(ctx, clients, state, state, inv)
	if err != nil {
		return nil, err
	}
	if scope.Inventory, err = clients.Cluster.FindOrphans(ctx, inv); err != nil {
		return nil, err
	}
	err = reconciler.Destroy(kube.WithRetryPolicy(ctx, kube.LongRetry), scope)
	return scope.Warnings, err
}
