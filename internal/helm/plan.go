package helm

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	helmchart "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/release"

	"github.com/kubewright/terraform-provider-kubewright/internal/changeset"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/helm/postrender"
	"github.com/kubewright/terraform-provider-kubewright/internal/helm/simulate"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/patch"
)

// PlanResult is what an install or an upgrade is expected to do. Only its warnings depend on the cluster.
type PlanResult struct {
	// Changes is nil if they cannot be known before the apply.
	Changes *changeset.Set
	// Plan has the objects of the new revision. It is nil if they are not known.
	Plan *engine.Plan
	// Exact is false for a create whose objects may depend on the cluster, or on a release that exists already.
	Exact bool
	// IsStable is true if the apply will render exactly the same manifest.
	IsStable bool
	// KeptRevision is the number of the installed revision if the apply will take it over, and otherwise zero.
	KeptRevision int
	Warnings     []engine.Warning
}

// Plan works out the changes of a new revision, and checks them against the cluster if that is reachable. The engine
// may be nil. A failure is only a warning if an earlier resource in the same apply may still remove its cause.
func Plan(ctx context.Context, cluster *engine.Engine, spec Spec, prior Prior) (PlanResult, error) {
	var background sync.WaitGroup
	defer background.Wait()
	ctx, cancel := context.WithCancel(kube.WithRetryPolicy(ctx, kube.NoRetry))
	defer cancel()
	spec.caches = newCaches()
	plannedCaches.Add(cacheKey{cluster, spec.Release}, spec.caches)
	var usage simulate.Usage
	var scanErr error
	background.Go(func() { usage, scanErr = spec.withStandIns(simulate.First).scanTemplates() })
	crds, crdsErr := spec.crdFiles()
	background.Wait()
	if err := errors.Join(scanErr, crdsErr); err != nil {
		return PlanResult{}, spec.redactSecrets(err)
	}
	p := &previewer{Spec: spec, cluster: cluster, prior: prior, usage: usage, crds: crds}
	p.planned = sync.OnceValues(func() (PlanResult, error) { return spec.planRevision(ctx, usage, crds, prior) })
	background.Go(func() { _, _ = p.planned() })
	var result PlanResult
	err := p.run(ctx)
	if err == nil {
		result, err = p.planned()
	}
	result.Warnings = spec.redactWarnings(p.warnings)
	return result, spec.redactSecrets(err)
}

// previewer renders the chart for the cluster as it is. What it learns goes only into warnings and errors.
type previewer struct {
	Spec
	cluster *engine.Engine
	prior   Prior
	usage   simulate.Usage
	crds    []helmchart.CRD
	// planned waits for the changes, which are worked out from state while the preview runs.
	planned  func() (PlanResult, error)
	warnings []engine.Warning
}

func (p *previewer) warn(warnings ...engine.Warning) {
	for _, warning := range warnings {
		p.warnings = append(p.warnings, warning.About(p.String()))
	}
}

func (p *previewer) run(ctx context.Context) error {
	inv := p.prior.Inventory
	creating := inv.Owner == ""
	adopting := creating && p.Policy.IfExists == ownership.IfExistsAdopt
	takingOver := (adopting || inv.Predecessor != "") && p.cluster.IsReachable(ctx)
	checksOwner := creating && p.cluster.CanPreview(ctx)
	reuses := p.ReuseValues && (adopting || !creating) && p.cluster.IsReachable(ctx)

	// A plan can do without the installed release, so errors in reading it are left for the apply to report.
	var installed *store
	var readErr error
	if takingOver || checksOwner || reuses {
		installed, readErr = readStore(ctx, p.cluster, p.Release)
	}
	if takingOver && inv.ClusterUnconfirmed() && readErr == nil && !installed.history.exists() {
		// An error would stop a destroy too, because Terraform plans the configuration first.
		p.warn(engine.Warning{Summary: engine.WouldFailSummary, Detail: p.movedNotFoundError().Error()})
		return nil
	}
	if takingOver && inv.Move != nil {
		if withObjects, err := installed.recordLiveObjects(ctx, inv); err == nil {
			inv = withObjects
		}
	}
	if reuses && installed.history.exists() {
		p.Spec, _ = p.reusing(installed)
	}
	var equivalent *release.Release
	if takingOver && installed.history.exists() && p.cluster.CanPreview(ctx) {
		equivalent = p.previewTakeover(ctx, installed)
	}
	plan, err := p.preview(ctx, inv, equivalent)
	if takingOver {
		p.warn(installed.warnOfOtherValues(p.Values)...)
	}
	if takingOver && adopting && plan != nil {
		p.warn(installed.warnOfPrunedObjects(ctx, plan)...)
	}
	if err != nil || !checksOwner {
		return err
	}
	warnings, err := installed.previewOwner()
	p.warn(warnings...)
	return err
}

// previewTakeover returns the revision that the apply will take over, or warns that the apply will upgrade the release.
// It leaves errors for the apply to report.
func (p *previewer) previewTakeover(ctx context.Context, installed *store) *release.Release {
	if planned, _ := p.planned(); planned.KeptRevision != 0 {
		kept, _ := installed.loadLatest()
		return kept
	}
	c, err := discoverCapabilities(ctx, p.cluster)
	if err != nil {
		return nil
	}
	equivalent, err := p.equivalentRevision(ctx, installed, c, p.crds, p.prior)
	if err != nil {
		return nil
	}
	if equivalent == nil {
		p.warn(engine.Warning{
			Summary: "The release will be upgraded",
			Detail: "The chart, the values or the rendered objects differ from the installed revision's. " +
				"As with `helm upgrade`, its hooks will run, and it may draw new random values.",
		})
	}
	return equivalent
}

// preview renders the chart, and has the engine plan and preview its objects. If the apply will take over an
// equivalent revision, that revision's objects are previewed instead. The plan is nil if the chart cannot render yet.
func (p *previewer) preview(ctx context.Context, inv inventory.Inventory, equivalent *release.Release) (
	*engine.Plan, error,
) {
	c := p.capabilities(ctx)
	at := firstInstall
	if inv.Owner != "" && p.prior.Latest.IsInstalled() {
		at = position{p.prior.Latest.Number + 1, true}
	}
	m := p.newSimulation(ctx, p.usage, p.crds, simulate.Answers{Capabilities: c.recordable()}, at)
	revision, err := p.dryRun(ctx, c, p.crds, at)
	if err != nil && p.mayRenderLater(ctx, m, c, err) {
		p.warn(engine.Warning{Summary: engine.WouldFailSummary, Detail: err.Error()})
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	s := p.Spec
	if s.canSimulate() {
		s.visibilityOf = m.visibility()
	}
	if p.usage.ReadsCluster() || p.ReuseValues { // The apply may render other objects, so these checks are left to it.
		s.Ignore = engine.Optional(s.Ignore)
		s.Expectations = nil
		s.Policy.AllowDataLoss = s.Policy.AllowDataLoss || c.lookup == nil
	}
	plan, err := s.enginePlan(revision.Manifest, p.crds, inv)
	if err != nil {
		return nil, err
	}
	if err := s.checkPlan(plan); err != nil {
		return plan, err
	}
	previewed := plan
	if equivalent != nil {
		if previewed, err = s.enginePlan(equivalent.Manifest, p.crds, inv); err != nil {
			return plan, err
		}
		_ = keepEarlierHookEdits(ctx, p.cluster, equivalent, previewed) // At worst, the plan warns of those edits.
	}
	warnings, err := p.cluster.Preview(ctx, previewed)
	if equivalent == nil {
		p.warnOfUnlisted(plan)
	}
	p.warnings = slices.Concat(p.warnings, warnings,
		p.cluster.CheckIgnores(ctx, plan, s.Ignore), p.cluster.CheckOutdated(ctx, plan))
	p.warn(warnOfMissingObjects(plan, p.Expectations)...)
	return plan, err
}

// warnOfUnlisted tells what the chart renders for this cluster, as far as the planned changes cannot.
func (p *previewer) warnOfUnlisted(plan *engine.Plan) {
	planned, _ := p.planned()
	if planned.Changes == nil {
		if changes, _ := plan.Changes(); !changes.IsEmpty() {
			p.warn(engine.Warning{
				Summary: "The changes are known only after apply",
				Detail:  "As the chart renders now, they would be:\n\n" + changes.String(),
			})
		}
		return
	}
	if p.prior.Inventory.Owner != "" || !p.usage.ReadsCluster() {
		return
	}
	var creates changeset.Set
	for _, id := range plan.IDs() {
		creates.Add(changeset.Create, id)
	}
	if added := creates.Beyond(planned.Changes); !added.IsEmpty() {
		p.warn(engine.Warning{
			Summary: "The chart renders more objects for this cluster",
			Detail:  "The changes of an install cannot depend on the cluster. It adds these:\n\n" + added.String(),
		})
	}
}

// capabilities asks the cluster only if the chart depends on it. Otherwise, or if the cluster is unreachable, it
// returns assumedCapabilities.
func (p *previewer) capabilities(ctx context.Context) capabilities {
	if (p.usage.ReadsCluster() || p.ReuseValues || p.usage.KubeVersion) && p.cluster.IsReachable(ctx) {
		if discovered, err := discoverCapabilities(ctx, p.cluster); err == nil {
			return discovered
		}
	}
	return assumedCapabilities()
}

// mayRenderLater reports whether an earlier resource of the same apply may remove the cause of a failed render.
func (p *previewer) mayRenderLater(ctx context.Context, m *simulation, c capabilities, err error) bool {
	if postrender.IsProgramError(err) { // That resource may write the program, or a file that it reads.
		return true
	}
	failure, isChartError := errors.AsType[*chartError](err)
	isMissing := isChartError && !failure.beforeRender && (failure.missesSomething || failure.inUnservedLookup)
	switch {
	case !isMissing && !errors.Is(err, patch.ErrUnmatched):
		return false
	case c.lookup == nil: // The cluster's version and the reused values are not known either.
		return p.usage.ReadsCluster() || p.ReuseValues
	}
	m.input.WithNotes = true
	out, err := simulate.Ask(ctx, &m.input, func(queries []simulate.Query) []simulate.Lookup {
		return simulate.Fetch(ctx, p.cluster.Client(), queries)
	})
	return err == nil && out.Lacked && (out.Error == "" || missesSomething(out.Error))
}

// warnOfMissingObjects warns of each expectation whose object the chart does not render now.
func warnOfMissingObjects(plan *engine.Plan, expectations []engine.Expectation) (warnings []engine.Warning) {
	for _, expectation := range expectations {
		if _, err := plan.Pick(expectation.Object); err != nil {
			detail := expectation.Argument + ": " + err.Error()
			warnings = append(warnings, engine.Warning{Summary: engine.WouldFailSummary, Detail: detail})
		}
	}
	return warnings
}

// previewOwner warns, in the plan for a create, if another resource owns the release. That is not an error, because
// Terraform plans a replacement like a create, and uninstalls the old release first.
func (s *store) previewOwner() ([]engine.Warning, error) {
	owner := s.history.owner()
	if !s.history.exists() || !ownership.IsID(owner) {
		return nil, nil
	}
	err := s.cluster.Siblings().PlanTakeover(owner, "the release "+s.release.String())
	if err != nil || s.history.isUnfinishedCreate() {
		return nil, err
	}
	detail := fmt.Sprintf("The release %s has the id %s", s.release, owner)
	return []engine.Warning{{Summary: engine.TakenSummary, Detail: detail}}, nil
}

// warnOfOtherValues names the installed values that the configuration lacks or changes. The plan cannot show them,
// because an import or a takeover does not read values into state.
func (s *store) warnOfOtherValues(values map[string]any) (warnings []engine.Warning) {
	if !s.history.exists() {
		return nil
	}
	installed, err := s.loadLatest()
	if err != nil {
		return nil
	}
	missing, changed := compareValues("", installed.Config, values)
	if len(missing) > 0 {
		warnings = append(warnings, engine.Warning{
			Summary: "The release has values that the configuration lacks",
			Detail: fmt.Sprintf("The apply would reset these in %s: %s. To keep them, copy them from "+
				"`helm get values -o yaml`.", s.release, strings.Join(missing, ", ")),
		})
	}
	if len(changed) > 0 {
		warnings = append(warnings, engine.Warning{
			Summary: "The release has values that differ from the configuration's",
			Detail: fmt.Sprintf("The apply would change these in %s: %s. If that is not intended, compare their "+
				"values and types with `helm get values -o yaml`.", s.release, strings.Join(changed, ", ")),
		})
	}
	return warnings
}

// compareValues returns the paths of the installed values that are not configured, and of those that are configured
// differently. The paths are written as in `set`.
func compareValues(prefix string, installed, configured map[string]any) (missing, changed []string) {
	for _, key := range slices.Sorted(maps.Keys(installed)) {
		path := prefix + strings.ReplaceAll(key, ".", `\.`)
		value, isConfigured := configured[key]
		installedMap, wasMap := installed[key].(map[string]any)
		configuredMap, isMap := value.(map[string]any)
		switch {
		case !isConfigured:
			missing = append(missing, path)
		case wasMap && isMap:
			missingBelow, changedBelow := compareValues(path+".", installedMap, configuredMap)
			missing = append(missing, missingBelow...)
			changed = append(changed, changedBelow...)
		case !sameJSON(installed[key], value):
			changed = append(changed, path)
		}
	}
	return missing, changed
}

// warnOfPrunedObjects names the objects that adopting the release would prune. The plan cannot show them,
// because a new resource has no state.
func (s *store) warnOfPrunedObjects(ctx context.Context, plan *engine.Plan) []engine.Warning {
	installed, err := s.recordLiveObjects(ctx, inventory.Inventory{})
	declared := plan.IDs()
	pruned := slices.DeleteFunc(installed.IDs(), func(id object.ID) bool { return slices.Contains(declared, id) })
	if err != nil || len(pruned) == 0 {
		return nil
	}
	return []engine.Warning{{
		Summary: "The release has objects that the configuration lacks",
		Detail:  fmt.Sprintf("The apply would remove these from %s: %s.", s.release, object.JoinIDs(pruned)),
	}}
}

// CheckObjects warns of ignored paths that match nothing in the installed revision, and of objects that an earlier
// version of the provider left different from it. It is for a plan that renders nothing. The engine may be nil, and
// any error only suppresses the warnings.
func CheckObjects(ctx context.Context, cluster *engine.Engine, spec Spec, inv inventory.Inventory) []engine.Warning {
	if (len(spec.Ignore) == 0 && !inv.MayBeOutdated()) || !cluster.CanPreview(ctx) {
		return nil
	}
	s, err := readStore(kube.WithRetryPolicy(ctx, kube.NoRetry), cluster, spec.Release)
	if err != nil || !s.history.exists() {
		return nil
	}
	installed, loadErr := s.loadLatest()
	crds, crdsErr := spec.crdFiles()
	if loadErr != nil || crdsErr != nil {
		return nil
	}
	plan, err := spec.partialEnginePlan(installed.Manifest, crds, inv)
	if err != nil {
		return nil
	}
	return append(cluster.CheckIgnores(ctx, plan, spec.Ignore), cluster.CheckOutdated(ctx, plan)...)
}
