package blueprint

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"time"

	"github.com/kubewright/terraform-provider-kubewright/internal/changeset"
	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/diagnostics"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/lifecycle"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/outputs"
)

// driver hands the objects in a blueprint's source to the engine.
type driver struct{ lifecycle.EngineDriver[*model] }

// newPlan reads the sources, and compares what they declare with the inventory.
func (driver) newPlan(ctx context.Context, c lifecycle.Change[*model], approved *changeset.Set) (*engine.Plan, error) {
	declaration, err := c.Config.Shared().Declaration(ctx)
	if err != nil {
		return nil, err
	}
	if err := c.Config.declare(ctx, &declaration); err != nil {
		return nil, err
	}
	declaration.Approved = approved
	return engine.NewPlan(declaration, c.Inventory)
}

func (d driver) Plan(ctx context.Context, p lifecycle.PlanRequest[*model]) error {
	if !p.ConfigKnown {
		p.Planned.planWithoutObjects()
		return nil
	}
	plan, err := d.newPlan(ctx, p.Change, nil)
	if err != nil {
		return err
	}
	p.CheckObjects(ctx, plan)

	summaries, known := plan.Summaries(p.SummariesBefore())
	if known && p.ClusterKnown {
		p.Planned.Objects = attr.FromStringMap(summaries)
		if p.IsUnchanged() && maps.Equal(summaries, p.SummariesBefore()) && p.Prior.matchesSources(plan) {
			return nil
		}
	}
	warnings, previewErr := p.Cluster.Preview(ctx, plan)
	diagnostics.Warn(p.Diags, warnings)

	p.Planned.SourceDigest = p.Planned.digestOf(plan)
	return errors.Join(cmp.Or(previewErr, p.SetChangesOf(plan)), planResults(ctx, p, plan))
}

func planResults(ctx context.Context, p lifecycle.PlanRequest[*model], plan *engine.Plan) error {
	change := outputs.Change{
		Objects:   plan.IDs(),
		Writes:    func(id object.ID) bool { return plan.IsChanged(id) || p.HasDrifted(id) },
		Sensitive: p.Config.isWriteOnly(),
	}
	if p.Config.isWriteOnly() {
		if err := p.Config.CheckWriteOnly(ctx, plan); err != nil {
			return err
		}
	}
	if !p.IsCreate() && p.ClusterKnown { // On a new cluster, every result may change.
		change.Prior = &p.Prior.Model
	}
	return p.Planned.PlanResults(ctx, change)
}

func (d driver) Apply(
	ctx context.Context, timeout time.Duration, c lifecycle.Change[*model],
) (*lifecycle.Outcome, error) {
	plan, err := d.newPlan(ctx, c, c.Approved())
	if err != nil {
		return nil, err
	}
	summaries, _ := plan.Summaries(c.SummariesBefore())
	objectsChanged := !c.Planned.Objects.IsUnknown() && !maps.Equal(summaries, attr.StringMap(c.Planned.Objects))
	if objectsChanged || !c.Planned.matchesSources(plan) {
		return nil, lifecycle.ErrSourcesChanged
	}

	applyCtx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	result, err := c.Cluster.Apply(applyCtx, plan)
	outcome := c.OutcomeOf(plan, result)
	if outcome != nil && (err == nil || c.IsCreate()) {
		observeErr := c.Planned.Observe(ctx, result, c.Planned.isWriteOnly(), attr.Observer{})
		diagnostics.Report(c.Diags, lifecycle.ApplySummary, observeErr)
	}
	return outcome, err
}

func (driver) Refresh(
	ctx context.Context, clients lifecycle.Clients, state *model, inv inventory.Inventory,
) (inventory.Inventory, []drift.Finding, error) {
	policy, err := state.Policy(ctx)
	if err != nil {
		return inv, nil, err
	}
	policy.ShowValues = policy.ShowValues || state.isAllFromDisk()
	result, findings, err := clients.Cluster.Refresh(ctx, inv, policy)
	if err != nil {
		return inv, nil, err
	}
	if move := result.Inventory.Move; move != nil && result.Live[*move.Object] != nil {
		move.ClusterConfirmed = true
	}
	return result.Inventory, findings, state.Refresh(ctx, result, findings, state.isWriteOnly())
}

func (driver) Destroy(
	ctx context.Context, clients lifecycle.Clients, state *model, inv inventory.Inventory,
) ([]engine.Warning, error) {
	policy, err := state.Policy(ctx)
	if err != nil {
		return nil, err
	}
	inv, err = clients.Cluster.FindOrphans(ctx, inv)
	if err != nil {
		return nil, err
	}
	result, err := clients.Cluster.Destroy(ctx, inv, policy)
	return result.Warnings, err
}
