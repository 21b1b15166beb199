package provider

import (
	"context"
	"errors"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/chart"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/helm"
	"github.com/kubewright/terraform-provider-kubewright/internal/tfvalue"
)

// releaseDriver plans a new revision when source_digest changes, and otherwise at most a repair.
type releaseDriver struct{}

func (d releaseDriver) Plan(ctx context.Context, p planning[*releaseModel]) error {
	planned, prior := p.planned, p.prior
	planned.Status, planned.Metadata, planned.SourceDigest = types.StringUnknown(), types.ObjectUnknown(metadataTypes), types.StringUnknown()
	if p.config.Version.IsNull() {
		planned.Version = types.StringUnknown()
	}
	if !p.configKnown {
		return nil
	}
	spec, err := p.config.spec(ctx, p.charts)
	if err != nil {
		return d.planWithoutChart(p, err)
	}
	planned.pin(spec)
	if p.isCreate() || !p.clusterKnown || p.inventory.Unfinished || !planned.SourceDigest.Equal(prior.SourceDigest) {
		planned.describe(spec.Revision(), types.Int64Unknown())
		return d.forecast(ctx, p, spec)
	}

	// Nothing is rendered: the objects are those that the installed revision was rendered to.
	warn(p.diags, helm.CheckIgnores(ctx, p.cluster, spec, p.inventory))
	planned.Status, planned.Metadata = prior.Status, prior.Metadata
	if p.inventory.IsConfirmed() && planned.IgnoreFields.Equal(prior.IgnoreFields) && planned.ShowValues.Equal(prior.ShowValues) && planned.CRDs.Equal(prior.CRDs) {
		planned.Objects = prior.Objects
	}
	return nil
}

// planWithoutChart lets an unchanged configuration be planned while its chart is not to be had:
// Terraform makes such a plan before every destroy.
func (releaseDriver) planWithoutChart(p planning[*releaseModel], err error) error {
	const summary = "Cannot check the chart for changes"
	switch _, unavailable := errors.AsType[*chart.UnavailableError](err); {
	case errors.Is(err, chart.ErrUnknown):
	case !unavailable || (p.argumentsChanged && !p.inventory.Unfinished):
		return err
	case p.inventory.Predecessor != "" && p.inventory.Move == nil && p.isQuiet():
		p.diags.AddWarning("The imported release is left as it is", "Helm does not record where its chart came from, and its values were not read, "+
			"as they may be secret. Before you change it, set repository or a path in chart, and add what `helm get values` shows.")
		*p.planned = *p.prior
	case p.config.reference().IsRemote() && p.isQuiet():
		p.diags.AddWarning(summary, err.Error()+"\n\nThe release is left as it is.")
		*p.planned = *p.prior
	default:
		p.diags.AddWarning(summary, err.Error()+"\n\nAn apply needs it, but a destroy does not.")
	}
	return nil
}

func (releaseDriver) forecast(ctx context.Context, p planning[*releaseModel], spec helm.Spec) error {
	forecast, err := helm.Predict(ctx, p.cluster, spec, p.inventory)
	warn(p.diags, forecast.Warnings)
	if err != nil || forecast.Plan == nil {
		return err
	}
	if views, known := forecast.Plan.Views(p.viewsBefore()); known && forecast.Exact && p.clusterKnown {
		p.planned.Objects = tfvalue.FromStringMap(views)
	} else {
		p.listChanges(forecast.Plan, "`objects` is not known until apply, as it depends on the cluster, on chance or on write-only values. "+
			"Rendered now, the release "+spec.String()+" would:")
	}
	return nil
}

func (releaseDriver) Apply(ctx context.Context, timeout time.Duration, c change[*releaseModel]) (*outcome, error) {
	spec, err := c.config.spec(ctx, c.charts)
	if err != nil {
		return nil, err
	}
	if planned := c.planned.SourceDigest; !planned.IsUnknown() && planned.ValueString() != spec.Digest {
		return nil, errSourcesChanged
	}
	c.planned.pin(spec)
	prior := helm.Prior{Inventory: c.inventory, Views: c.viewsBefore(), Revision: c.planned.revision()}
	result, warnings, err := helm.Apply(ctx, timeout, c.cluster, spec, prior)
	if warn(c.diags, warnings); result == nil {
		return nil, err
	}
	c.stateAfter(result.Inventory).observe(result.Revision)
	if err == nil && !c.planned.Objects.IsUnknown() {
		// Should a template draw on chance in a way that no rehearsal showed, that must not taint the release.
		result.Views = tfvalue.StringMap(c.planned.Objects)
	}
	return &outcome{result.Inventory, result.Views}, err
}

func (releaseDriver) Refresh(ctx context.Context, r reach, state *releaseModel, inventory engine.Inventory) (engine.Inventory, []string, error) {
	condition, err := helm.Refresh(ctx, r.cluster, state.release(), state.SourceDigest.ValueString(), inventory)
	if condition.Changed != nil {
		state.observe(*condition.Changed)
		state.SourceDigest = types.StringNull()
	}
	return condition.Inventory, condition.Drift, err
}

func (releaseDriver) HandOver(ctx context.Context, r reach, state *releaseModel, inventory engine.Inventory) (bool, error) {
	return helm.IsUnfinished(ctx, r.cluster, state.release(), inventory)
}

func (releaseDriver) Destroy(ctx context.Context, r reach, state *releaseModel, inventory engine.Inventory) ([]engine.Warning, error) {
	spec, err := state.settings(ctx)
	if err != nil {
		return nil, err
	}
	spec.Policy.ShowValues = false // State does not tell whether a hook has write-only values.
	return helm.Uninstall(ctx, r.cluster, spec, inventory)
}
