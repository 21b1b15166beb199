package helmrelease

import (
	"context"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/helm"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/diagnostics"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/lifecycle"
)

// driver implements lifecycle.Driver. It plans a new revision when source_digest changes. Any other update
// only repairs the objects.
type driver struct{}

func (driver) Apply(ctx context.Context, timeout time.Duration, c lifecycle.Change[*model]) (
	*lifecycle.Outcome, error,
) {
	spec, err := c.Config.spec(ctx, c.Charts)
	if err != nil {
		return nil, err
	}
	plannedDigest := c.Planned.SourceDigest
	if !plannedDigest.IsUnknown() && plannedDigest.ValueString() != spec.Digest {
		return nil, lifecycle.ErrSourcesChanged
	}
	c.Planned.setSource(spec)
	spec.Policy.Approved = c.Approved()
	prior := helm.Prior{
		Inventory:    c.Inventory,
		Summaries:    c.SummariesBefore(),
		Revision:     c.Planned.revisionNumber(),
		PostRendered: !c.IsCreate() && c.Prior.IsPostRendered(),
	}
	outcome, warnings, err := helm.Apply(ctx, timeout, c.Cluster, spec, prior)
	diagnostics.Warn(c.Diags, warnings)
	if outcome == nil {
		return nil, err
	}
	state := c.StateAfter(outcome.Inventory)
	if err != nil && !c.IsCreate() && outcome.Revision.Number != state.revisionNumber() {
		state.SourceDigest = types.StringNull() // The next plan creates a revision, even without a refresh.
	}
	state.setRevision(outcome.Revision)
	if err == nil || c.IsCreate() {
		observeApplied(ctx, c, outcome)
	}
	if err == nil && !c.Planned.Objects.IsUnknown() {
		// The chart may have rendered differently than in the plan. State gets the planned `objects` anyway, or
		// Terraform would report an inconsistent result and taint a new resource.
		outcome.Summaries = attr.StringMap(c.Planned.Objects)
	}
	return &lifecycle.Outcome{Inventory: outcome.Inventory, Summaries: outcome.Summaries}, err
}

func (driver) Refresh(ctx context.Context, r lifecycle.Clients, state *model, inv inventory.Inventory) (
	inventory.Inventory, []drift.Finding, error,
) {
	spec, err := state.specWithoutChart(ctx)
	if err != nil {
		return inv, nil, err
	}
	spec.Digest = state.SourceDigest.ValueString()
	result, err := helm.Refresh(ctx, r.Cluster, spec, inv)
	if err != nil {
		return inv, nil, err
	}
	if result.Outdated == nil {
		state.syncObjects(result.Inventory)
		return result.Inventory, result.Drift, state.refreshResults(ctx, r.Cluster, result)
	}
	// The results stay as they are, because the latest revision may have write-only values that state does not know of.
	state.setRevision(*result.Outdated)
	state.SourceDigest = types.StringNull() // This makes the next plan create a revision.
	if move := result.Inventory.Move; move != nil && result.Outdated.IsInstalled() {
		move.ClusterConfirmed = true
	}
	return result.Inventory, result.Drift, nil
}

// HandOver has nothing to write, because the replacement finds an unfinished create in the release's history.
func (driver) HandOver(ctx context.Context, r lifecycle.Clients, state *model, inv inventory.Inventory) (bool, error) {
	return helm.IsUnfinishedCreate(ctx, r.Cluster, state.Release(), inv)
}

func (driver) Destroy(ctx context.Context, r lifecycle.Clients, state *model, inv inventory.Inventory) (
	[]engine.Warning, error,
) {
	spec, err := state.specWithoutChart(ctx)
	if err != nil {
		return nil, err
	}
	spec.Policy.ShowValues = false // State does not say whether a hook contains write-only values.
	return helm.Uninstall(ctx, r.Cluster, spec, inv)
}
