package helmrelease

import (
	"context"
	"errors"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/chart"
	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/helm"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/diagnostics"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/lifecycle"
)

// driver plans a new revision when source_digest changes, and otherwise at most a repair.
type driver struct{}

func (d driver) Plan(ctx context.Context, p lifecycle.PlanRequest[*model]) error {
	planned, prior := p.Planned, p.Prior
	planned.Status, planned.Metadata, planned.SourceDigest = types.StringUnknown(), types.ObjectUnknown(metadataTypes), types.StringUnknown()
	if p.Config.Version.IsNull() {
		planned.Version = types.StringUnknown()
	}
	if !p.ConfigKnown {
		return nil
	}
	spec, err := p.Config.spec(ctx, p.Charts)
	if err != nil {
		return d.planWithoutChart(p, err)
	}
	planned.pin(spec)
	if p.IsCreate() || !p.ClusterKnown || p.Inventory.Unfinished || !planned.SourceDigest.Equal(prior.SourceDigest) {
		planned.describe(spec.Revision(), types.Int64Unknown())
		return d.forecast(ctx, p, spec)
	}

	// Nothing is rendered: the objects are those that the installed revision was rendered to.
	diagnostics.Warn(p.Diags, helm.CheckIgnores(ctx, p.Cluster, spec, p.Inventory))
	planned.Status, planned.Metadata = prior.Status, prior.Metadata
	if p.Inventory.IsConfirmed() && planned.IgnoreFields.Equal(prior.IgnoreFields) && planned.ShowValues.Equal(prior.ShowValues) && planned.CRDs.Equal(prior.CRDs) {
		planned.Objects = prior.Objects
	}
	return nil
}

// planWithoutChart lets an unchanged configuration be planned while its chart is not to be had:
// Terraform makes such a plan before every destroy.
func (driver) planWithoutChart(p lifecycle.PlanRequest[*model], err error) error {
	const summary = "Cannot check the chart for changes"
	switch _, unavailable := errors.AsType[*chart.UnavailableError](err); {
	case errors.Is(err, chart.ErrUnknown):
	case !unavailable || (p.ArgumentsChanged && !p.Inventory.Unfinished):
		return err
	case p.Inventory.Predecessor != "" && p.Inventory.Move == nil && p.IsUnchanged():
		p.Diags.AddWarning("The imported release is left as it is", "Helm does not record where its chart came from, and its values were not read, "+
			"as they may be secret. Before you change it, set repository or a path in chart, and add what `helm get values` shows.")
		*p.Planned = *p.Prior
	case p.Config.reference().IsRemote() && p.IsUnchanged():
		p.Diags.AddWarning(summary, err.Error()+"\n\nThe release is left as it is.")
		*p.Planned = *p.Prior
	default:
		p.Diags.AddWarning(summary, err.Error()+"\n\nAn apply needs it, but a destroy does not.")
	}
	return nil
}

func (driver) forecast(ctx context.Context, p lifecycle.PlanRequest[*model], spec helm.Spec) error {
	forecast, err := helm.Predict(ctx, p.Cluster, spec, p.Inventory)
	diagnostics.Warn(p.Diags, forecast.Warnings)
	if err != nil || forecast.Plan == nil {
		return err
	}
	if summaries, known := forecast.Plan.Summaries(p.SummariesBefore()); known && forecast.Exact && p.ClusterKnown {
		p.Planned.Objects = attr.FromStringMap(summaries)
	} else {
		p.ListChanges(forecast.Plan, "`objects` is not known until apply, as it depends on the cluster, on chance or on write-only values. "+
			"Rendered now, the release "+spec.String()+" would:")
	}
	return nil
}

func (driver) Apply(ctx context.Context, timeout time.Duration, c lifecycle.Change[*model]) (*lifecycle.Outcome, error) {
	spec, err := c.Config.spec(ctx, c.Charts)
	if err != nil {
		return nil, err
	}
	if planned := c.Planned.SourceDigest; !planned.IsUnknown() && planned.ValueString() != spec.Digest {
		return nil, lifecycle.ErrSourcesChanged
	}
	c.Planned.pin(spec)
	prior := helm.Prior{Inventory: c.Inventory, Summaries: c.SummariesBefore(), Revision: c.Planned.revision()}
	result, warnings, err := helm.Apply(ctx, timeout, c.Cluster, spec, prior)
	if diagnostics.Warn(c.Diags, warnings); result == nil {
		return nil, err
	}
	c.StateAfter(result.Inventory).observe(result.Revision)
	if err == nil && !c.Planned.Objects.IsUnknown() {
		// Should a template draw on chance in a way that no rehearsal showed, that must not taint the release.
		result.Summaries = attr.StringMap(c.Planned.Objects)
	}
	return &lifecycle.Outcome{Inventory: result.Inventory, Summaries: result.Summaries}, err
}

func (driver) Refresh(ctx context.Context, r lifecycle.Clients, state *model, inv inventory.Inventory) (inventory.Inventory, []drift.Finding, error) {
	condition, err := helm.Refresh(ctx, r.Cluster, state.release(), state.SourceDigest.ValueString(), inv)
	if condition.Changed != nil {
		state.observe(*condition.Changed)
		state.SourceDigest = types.StringNull()
	}
	return condition.Inventory, condition.Drift, err
}

func (driver) HandOver(ctx context.Context, r lifecycle.Clients, state *model, inv inventory.Inventory) (bool, error) {
	return helm.IsUnfinished(ctx, r.Cluster, state.release(), inv)
}

func (driver) Destroy(ctx context.Context, r lifecycle.Clients, state *model, inv inventory.Inventory) ([]engine.Warning, error) {
	spec, err := state.settings(ctx)
	if err != nil {
		return nil, err
	}
	spec.Policy.ShowValues = false // State does not tell whether a hook has write-only values.
	return helm.Uninstall(ctx, r.Cluster, spec, inv)
}
