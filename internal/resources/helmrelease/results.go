package helmrelease

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/helm"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/diagnostics"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/lifecycle"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/outputs"
)

// setNoResults is for a release without outputs.
func (m *model) setNoResults() {
	m.Results = types.MapNull(types.StringType)
	m.SensitiveResults = types.MapNull(types.StringType)
}

// planResults is for a plan that knows the release's objects, and which of them change.
func planResults(ctx context.Context, p planRequest, ids []object.ID, isChanged func(object.ID) bool) error {
	if p.Config.Outputs.IsNull() {
		return nil
	}
	change := outputs.Change{
		Objects:   ids,
		Writes:    func(id object.ID) bool { return isChanged(id) || p.HasDrifted(id) },
		Sensitive: p.Config.hasSecretValues(),
	}
	if !p.IsCreate() {
		change.Prior = &p.Prior.Model
	}
	return p.Planned.PlanResults(ctx, change)
}

// observeApplied sets the notes and results that the plan left unknown.
func observeApplied(ctx context.Context, c lifecycle.Change[*model], outcome *helm.Outcome) {
	attr.Observe(attr.Observer{}, &c.Planned.Notes, types.StringValue(outcome.Revision.Notes))
	if c.Planned.Outputs.IsNull() {
		return
	}
	// A hook may have changed an object since the wait. If it cannot be read again, the value from the wait will do:
	// an error would taint a release that is installed.
	result, err := c.Planned.readSources(ctx, c.Cluster, outcome.Inventory)
	if err != nil {
		result = outcome.Result
	}
	err = c.Planned.Observe(ctx, result, c.Config.hasSecretValues(), attr.Observer{})
	diagnostics.Report(c.Diags, lifecycle.ApplySummary, err)
}

func (m *model) refreshResults(ctx context.Context, cluster *engine.Engine, refreshed helm.RefreshResult) error {
	if m.Outputs.IsNull() {
		return nil
	}
	result, err := m.readSources(ctx, cluster, refreshed.Inventory)
	if err != nil {
		return err
	}
	return m.Refresh(ctx, result, refreshed.Drift, m.hasSecretValues())
}

// readSources reads the objects that the outputs name.
func (m *model) readSources(ctx context.Context, cluster *engine.Engine, inv inventory.Inventory) (
	engine.Result, error,
) {
	sources, err := m.Sources(ctx, inv.IDs())
	if err != nil {
		return engine.Result{}, err
	}
	live, err := helm.ReadObjects(ctx, cluster, m.Release(), inv, sources)
	return engine.Result{Inventory: inv, Live: live}, err
}
