package helm

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	helmchart "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/release"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/helm/postrender"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// releaseAction is what an apply does with a release.
type releaseAction int

const (
	// actionRepair applies the latest revision's stored manifest again.
	actionRepair releaseAction = iota
	// actionTakeOver repairs someone else's revision that has the same inputs, and labels it as this resource's.
	actionTakeOver
	actionInstall
	actionUpgrade
)

// decision is the result of an apply's reads and checks.
type decision struct {
	action releaseAction
	// The other fields are not set for a repair, which renders nothing.
	capabilities capabilities
	position     position
	checked      checkedPlan
}

// prepare waits for the release's lock, checks that the release is ours to write, and decides what to do.
// It writes nothing.
func (o *operation) prepare(ctx context.Context, prior Prior) (_ decision, err error) {
	id := object.ID{Kind: "Release", Namespace: o.Namespace, Name: o.Name}
	if !o.cluster.Siblings().Reserve(id, o.Inventory.Owner) {
		return decision{}, fmt.Errorf("another resource in this configuration declares the release %s too. "+
			"Give each release its own name", o.Release)
	}
	if o.crds, err = o.crdFiles(); err != nil {
		return decision{}, err
	}
	if o.usage, err = o.scanTemplates(); err != nil {
		return decision{}, err
	}
	if err := o.waitForLock(ctx); err != nil {
		return decision{}, err
	}
	if err := o.checkOwnership(); err != nil {
		return decision{}, err
	}
	d := decision{action: actionTakeOver}
	if !o.isPlannedTakeover(prior.Revision) {
		needed, err := o.needsRevision(ctx, prior.Revision)
		if err != nil {
			return decision{}, err
		}
		if needed {
			return o.decideRevision(ctx, prior)
		}
		d.action = actionRepair
	}
	number := o.store.history.latest().number
	o.maskFor(ctx, position{number, number > 1})
	return d, nil
}

// isPlannedTakeover reports whether the plan showed that someone else's revision stays, and that is still the latest.
func (o *operation) isPlannedTakeover(plannedRevision int) bool {
	h := o.store.history
	return plannedRevision != 0 && h.latest().number == plannedRevision && h.isForeign(o.Inventory.Owner)
}

// needsRevision reports whether the apply must create a revision instead of repairing the latest revision. It fails
// if the plan showed no new revision, but the release has changed since the plan.
func (o *operation) needsRevision(ctx context.Context, plannedRevision int) (bool, error) {
	isCurrent := o.store.history.isCurrent(o.Inventory.Owner, o.Digest)
	switch {
	case plannedRevision != 0 && !isCurrent:
		return false, fmt.Errorf("the release %s has changed since the plan was created, so nothing was written. "+
			"Plan again", o.Release)
	case plannedRevision != 0:
		return false, nil
	case !isCurrent:
		return true, nil
	}
	refreshed, _, err := o.cluster.Refresh(ctx, o.Inventory, o.withCoManager(o.Policy))
	if err != nil {
		return false, err
	}
	return o.store.needsHooks(refreshed)
}

// decideRevision chooses between an install, an upgrade and a takeover. It renders the chart and checks the
// objects first, so that a mistake in either leaves the release as it was and runs no hook.
func (o *operation) decideRevision(ctx context.Context, prior Prior) (d decision, err error) {
	if d.capabilities, err = discoverCapabilities(ctx, o.cluster); err != nil {
		return d, err
	}
	if o.Inventory, err = o.store.recordLiveObjects(ctx, o.Inventory); err != nil {
		return d, err
	}
	if d.action, err = o.installOrUpgrade(ctx); err != nil {
		return d, err
	}
	if d.action == actionUpgrade && o.ReuseValues {
		if err := o.reuseValues(); err != nil {
			return d, err
		}
	}
	d.position = firstInstall
	if d.action == actionUpgrade {
		d.position = position{o.store.history.latest().number + 1, true}
	}
	o.maskFor(ctx, d.position)
	rendered, err := o.dryRun(ctx, d.capabilities, o.crds, d.position)
	if err != nil {
		return d, err
	}
	if d.checked, err = o.checkManifest(ctx, rendered.Manifest); err != nil {
		return d, err
	}
	if err := o.checkPlan(d.checked.plan); err != nil {
		return d, err
	}
	prior.Inventory = o.Inventory
	equivalent, err := o.equivalentRevision(ctx, o.store, d.capabilities, o.crds, prior)
	if err != nil || equivalent != nil {
		d.action = actionTakeOver
		return d, err
	}
	return d, o.checkNamespace(ctx)
}

func (o *operation) reuseValues() (err error) {
	if o.Spec, err = o.reusing(o.store); err != nil {
		return err
	}
	o.crds, err = o.crdFiles() // The values may enable a subchart.
	return err
}

// reusing returns the spec with its values merged over those of the last deployed revision. As in Helm, that revision's
// defaults replace those of the chart.
func (s Spec) reusing(installed *store) (Spec, error) {
	source := installed.history.latest()
	if since := installed.history.sinceLastDeployed(); since != nil {
		source = since[0]
	}
	revision, err := installed.load(source)
	if err != nil {
		return s, err
	}
	if revision.Chart == nil || revision.Chart.Metadata == nil {
		return s, fmt.Errorf("revision %d of %s has no chart, so its values cannot be reused. Unset reuse_values",
			source.number, s.Release)
	}
	if s.reusedDefaults, err = chartutil.CoalesceValues(revision.Chart, revision.Config); err != nil {
		return s, fmt.Errorf("reusing the values of revision %d of %s: %w", source.number, s.Release, err)
	}
	values := map[string]any{}
	maps.Copy(values, runtime.DeepCopyJSON(s.Values))
	s.Values = chartutil.CoalesceTables(values, revision.Config)
	return s, nil
}

// dryRun renders the chart before its CRDs are applied.
func (s Spec) dryRun(ctx context.Context, c capabilities, crds []helmchart.CRD, at position) (
	*release.Release, error,
) {
	rendered, err := s.render(ctx, c, crds, at)
	if failure, ok := errors.AsType[*chartError](err); ok && failure.inLookup && len(crds) > 0 {
		c.lookup = nil // The chart may look up a kind that its own CRDs define.
		return s.render(ctx, c, crds, at)
	}
	return rendered, err
}

// installOrUpgrade chooses an upgrade if the release was deployed, or if a failed install wrote objects. Those
// objects may hold a value that the chart generates only on install, such as a password.
func (o *operation) installOrUpgrade(ctx context.Context) (releaseAction, error) {
	switch h := o.store.history; {
	case h.sinceLastDeployed() != nil:
		return actionUpgrade, nil
	case !h.exists() || h.latest().is(release.StatusUninstalling):
		return actionInstall, nil
	}
	latest, err := o.store.loadLatest()
	if err != nil || failedInPreInstallHook(latest) {
		return actionInstall, err
	}
	owned := o.Inventory.Clone()
	maps.DeleteFunc(owned.Records, func(id object.ID, record inventory.Record) bool {
		return record.Mode != inventory.Owned || id.GroupKind() == object.CRD
	})
	wroteObjects, _, err := o.cluster.HasAnyOf(ctx, owned)
	if wroteObjects {
		return actionUpgrade, err
	}
	return actionInstall, err
}

func failedInPreInstallHook(revision *release.Release) bool {
	// Only an upgrade copies FirstDeployed from an earlier revision.
	wasInstall := revision.Info.FirstDeployed.Equal(revision.Info.LastDeployed)
	return wasInstall && slices.ContainsFunc(revision.Hooks, func(hook *release.Hook) bool {
		return slices.Contains(hook.Events, release.HookPreInstall) && hook.LastRun.Phase == release.HookPhaseFailed
	})
}

// equivalentRevision returns the latest revision if someone else has deployed what this spec would deploy, and
// otherwise nil. Taking that revision over runs no hook and generates no new random values.
func (s Spec) equivalentRevision(
	ctx context.Context, installedIn *store, c capabilities, crds []helmchart.CRD, prior Prior,
) (*release.Release, error) {
	if !installedIn.history.isForeign(prior.Inventory.Owner) {
		return nil, nil
	}
	installed, err := installedIn.loadLatest()
	if err != nil || !s.hasInputsOf(installed) {
		return nil, err
	}
	s.renders = nil // Each render must draw its own random values.
	for _, at := range positionsOf(installed.Version) {
		render := func(s Spec) (*release.Release, error) {
			rendered, err := s.dryRun(ctx, c, crds, at)
			// A chart may refuse to render as an install once its objects exist, or with the stored values' types.
			if failure, ok := errors.AsType[*chartError](err); ok && !failure.inLookup {
				return nil, nil
			}
			return rendered, err
		}
		if same, err := s.couldRender(installed, prior, render); same || err != nil {
			return installed, err
		}
	}
	return nil, nil
}

func (s Spec) hasInputsOf(installed *release.Release) bool {
	return sameChartVersion(revisionOf(installed), s.PlannedRevision()) && sameValues(installed.Config, s.Values)
}

// couldRender compares objects, because Helm's versions lay a manifest out differently. A second render shows which of
// their fields are random. A third, with the stored values, shows which depend on Helm reading integers as floats.
// The render function returns nil if the chart refuses.
func (s Spec) couldRender(installed *release.Release, prior Prior, render func(Spec) (*release.Release, error)) (
	bool, error,
) {
	rendered, err := render(s)
	if rendered == nil {
		return false, err
	}
	isSame := postrender.CouldRender(installed, rendered, rendered)
	if isSame || s.isSameChartWithRandomOutput(installed, rendered, prior) {
		return true, nil
	}
	asStored := s
	asStored.Values = installed.Config
	for _, spec := range []Spec{s, asStored} {
		again, err := render(spec)
		if err != nil || (again != nil && postrender.CouldRender(installed, rendered, again)) {
			return err == nil, err
		}
	}
	return false, nil
}

// isSameChartWithRandomOutput compares the charts instead of their output, because two renders agree on the date. A
// chart in a folder can change without a new version, so it counts as the same only if its templates are equal and the
// state was moved from another provider. A revision does not record how it was post-rendered.
func (s Spec) isSameChartWithRandomOutput(installed, rendered *release.Release, prior Prior) bool {
	if !s.PostRender.IsEmpty() || prior.PostRendered {
		return false
	}
	sameTemplates := reflect.DeepEqual(installed.Chart.Templates, rendered.Chart.Templates)
	sameChart := s.Chart.Published || (prior.Inventory.Move != nil && sameTemplates)
	usage, err := s.scanTemplates()
	return err == nil && sameChart && (usage.Nondeterministic || s.WriteOnly)
}

func sameChartVersion(a, b Revision) bool {
	return a.Chart == b.Chart && a.Version == b.Version && a.AppVersion == b.AppVersion
}

func sameValues(a, b map[string]any) bool { return (len(a) == 0 && len(b) == 0) || sameJSON(a, b) }

// sameJSON is for comparing with stored values, which have lost their Go types.
func sameJSON(a, b any) bool {
	aJSON, aErr := json.Marshal(a)
	bJSON, bErr := json.Marshal(b)
	return aErr == nil && bErr == nil && bytes.Equal(aJSON, bJSON)
}
