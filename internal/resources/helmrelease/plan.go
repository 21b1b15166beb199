package helmrelease

import (
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/chart"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/helm"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/diagnostics"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/lifecycle"
)

type planRequest = lifecycle.PlanRequest[*model]

func (driver) Plan(ctx context.Context, p planRequest) error {
	p.Planned.Status = types.StringUnknown()
	p.Planned.Metadata = types.ObjectUnknown(metadataTypes)
	p.Planned.SourceDigest = types.StringUnknown()
	p.Planned.Notes = types.StringUnknown()
	p.Planned.PlanUnknown()
	if p.Config.Outputs.IsNull() {
		p.Planned.setNoResults()
	}
	if p.Config.hasWriteOnlyValues() {
		p.Planned.Notes = types.StringNull()
	}
	if p.Config.Version.IsNull() {
		p.Planned.Version = types.StringUnknown()
	}
	if !p.ConfigKnown {
		return nil
	}
	spec, err := p.Config.spec(ctx, p.Charts)
	if err != nil {
		return planWithoutChart(p, err)
	}
	if p.Inventory.Move != nil && spec.Atomic && !spec.Policy.Wait {
		p.Diags.AddWarning("Unlike in hashicorp/helm, atomic does not turn on wait",
			"With wait = false, an upgrade of "+spec.String()+" is not rolled back if its objects never become "+
				"ready. To have it rolled back as before, remove wait = false.")
	}
	p.Planned.setSource(spec)
	sourceChanged := p.IsCreate() || !p.Planned.SourceDigest.Equal(p.Prior.SourceDigest)
	if sourceChanged || !p.ClusterKnown {
		return planNewRevision(ctx, p, spec)
	}
	return planSameRevision(ctx, p, spec)
}

func planNewRevision(ctx context.Context, p planRequest, spec helm.Spec) error {
	p.Planned.setMetadata(spec.PlannedRevision(), types.Int64Unknown())
	prior := helm.Prior{Inventory: p.Inventory}
	if !p.IsCreate() {
		prior.Latest = p.Prior.latestRevision()
		prior.PostRendered = p.Prior.IsPostRendered()
	}
	result, err := helm.Plan(ctx, p.Cluster, spec, prior)
	diagnostics.Warn(p.Diags, result.Warnings)
	p.SetChanges(result.Changes)
	if err != nil || !p.ClusterKnown {
		return err
	}
	if result.KeptRevision != 0 {
		p.Planned.setMetadata(spec.PlannedRevision(), types.Int64Value(int64(result.KeptRevision)))
	}
	if result.Plan == nil || !result.Exact {
		return nil
	}
	summaries, known := result.Plan.Summaries(p.SummariesBefore())
	if !known {
		return nil
	}
	p.Planned.Objects = attr.FromStringMap(summaries)
	if !result.IsStable { // The results would be stale if the apply rendered something else.
		return nil
	}
	return planResults(ctx, p, result.Plan.IDs(), result.Plan.IsChanged)
}

// planSameRevision renders nothing, because the apply uses the installed revision's stored manifest.
func planSameRevision(ctx context.Context, p planRequest, spec helm.Spec) error {
	diagnostics.Warn(p.Diags, helm.CheckObjects(ctx, p.Cluster, spec, p.Inventory))
	p.Planned.Status = p.Prior.Status
	p.Planned.Metadata = p.Prior.Metadata
	if !p.Prior.Notes.IsNull() || !p.ArgumentsChanged { // State that lacks the notes gets them with its next change.
		p.Planned.Notes = p.Prior.Notes
	}
	sameSummaries := p.Planned.IgnoreFields.Equal(p.Prior.IgnoreFields) &&
		p.Planned.ShowValues.Equal(p.Prior.ShowValues) &&
		p.Planned.CRDs.Equal(p.Prior.CRDs)
	if sameSummaries && p.Inventory.IsConfirmed() {
		p.Planned.Objects = p.Prior.Objects
	}
	if p.IsUnchanged() {
		p.Planned.Model = p.Prior.Model
		return nil
	}
	changes, err := helm.PlanRepair(spec, p.Inventory)
	p.SetChanges(changes)
	if err != nil || p.Planned.Objects.IsUnknown() {
		return err
	}
	ids := p.Inventory.IDs()
	for _, expectation := range spec.Expectations {
		if _, err := engine.Pick(expectation.Object, ids); err != nil {
			return diagnostics.InArgument(expectation.Argument, err)
		}
	}
	return planResults(ctx, p, ids, func(object.ID) bool { return false })
}

// planWithoutChart handles an error in reading the configuration or getting its chart. An unchanged
// configuration must plan even if its chart is unavailable, because Terraform plans it before every destroy.
func planWithoutChart(p planRequest, err error) error {
	p.SetChanges(nil)
	if errors.Is(err, chart.ErrUnknown) {
		return nil
	}
	_, isPending := errors.AsType[*chart.PendingFileError](err)
	if isPending && p.ArgumentsChanged {
		p.Diags.AddWarning("Cannot get the chart yet",
			err.Error()+"\n\nThe apply will fail, unless an earlier resource writes that file.")
		return nil
	}
	_, isUnavailable := errors.AsType[*chart.UnavailableError](err)
	if (!isUnavailable && !isPending) || (p.ArgumentsChanged && !p.Inventory.Unfinished) {
		return err
	}
	const summary = "Cannot check the chart for changes"
	isImported := p.Inventory.Predecessor != "" && p.Inventory.Move == nil
	switch {
	case isImported && p.IsUnchanged():
		p.Diags.AddWarning("The imported release is left as it is",
			"Helm does not record where a chart came from, and the import did not read the values because they "+
				"may be secret. Before you change the release, set repository or a path in chart, "+
				"and add the values that `helm get values -o yaml` shows.")
		*p.Planned = *p.Prior
	case p.Config.Reference().IsRemote() && p.IsUnchanged():
		p.Diags.AddWarning(summary, err.Error()+"\n\nThe release is left as it is.")
		*p.Planned = *p.Prior
	default:
		p.Diags.AddWarning(summary, err.Error()+"\n\nAn apply needs the chart, but a destroy does not.")
	}
	return nil
}
