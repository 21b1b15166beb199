package helm

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/release"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/helm/postrender"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// PlanResult is what an install or an upgrade is expected to do.
type PlanResult struct {
	// Plan is nil if the chart cannot be rendered yet.
	Plan *engine.Plan
	// Exact is true if the apply will render exactly the same objects. It never depends on the cluster.
	Exact bool
	// KeepsRevision is true if the apply is expected to take over the installed revision, whose objects stay.
	KeepsRevision bool
	Warnings      []engine.Warning
}

// Plan renders the chart and previews its objects. It uses the cluster if the cluster is reachable. The engine may
// be nil. A failure is only a warning if an earlier resource in the same apply may still remove its cause.
func Plan(ctx context.Context, cluster *engine.Engine, spec Spec, prior Prior) (PlanResult, error) {
	ctx = kube.WithRetryPolicy(ctx, kube.NoRetry)
	inv := prior.Inventory
	creating := inv.Owner == ""
	adopting := creating && spec.Policy.IfExists == ownership.IfExistsAdopt
	takingOver := (adopting || inv.Predecessor != "") && cluster.IsReachable(ctx)
	checksOwner := creating && cluster.CanPreview(ctx)
	reuses := spec.ReuseValues && (adopting || !creating) && cluster.IsReachable(ctx)

	// A plan can do without the installed release, so errors in reading it are left for the apply to report.
	var installed *store
	var readErr error
	if takingOver || checksOwner || reuses {
		installed, readErr = readStore(ctx, cluster, spec.Release)
	}
	if takingOver && inv.ClusterUnconfirmed() && readErr == nil && !installed.history.exists() {
		// An error would stop a destroy too, because Terraform plans the configuration first.
		warning := engine.Warning{Summary: engine.WouldFailSummary, Detail: spec.movedNotFoundError().Error()}
		return PlanResult{Warnings: []engine.Warning{warning}}, nil
	}
	if takingOver && inv.Move != nil {
		if withObjects, err := installed.recordLiveObjects(ctx, inv); err == nil {
			inv = withObjects
		}
	}
	if reuses && installed.history.exists() {
		spec, _ = spec.reusing(installed)
	}
	var equivalent *release.Release
	var takeoverWarnings []engine.Warning
	if takingOver && installed.history.exists() && cluster.CanPreview(ctx) {
		equivalent, takeoverWarnings = spec.previewTakeover(ctx, installed, prior)
	}
	result, err := spec.preview(ctx, cluster, inv, equivalent)
	result.Warnings = append(result.Warnings, takeoverWarnings...)
	if takingOver {
		result.Warnings = append(result.Warnings, installed.warnOfOtherValues(spec.Values)...)
	}
	if takingOver && adopting && result.Plan != nil {
		result.Warnings = append(result.Warnings, installed.warnOfPrunedObjects(ctx, result.Plan)...)
	}
	if err == nil && checksOwner {
		var warnings []engine.Warning
		warnings, err = installed.previewOwner()
		result.Warnings = append(result.Warnings, warnings...)
	}
	result.Warnings = spec.redactWarnings(result.Warnings)
	return result, spec.redactSecrets(err)
}

// previewTakeover returns the revision that the apply will take over, or warns that the apply will upgrade the release.
// It leaves errors for the apply to report.
func (s Spec) previewTakeover(ctx context.Context, installed *store, prior Prior) (*release.Release, []engine.Warning) {
	c, err := discoverCapabilities(ctx, installed.cluster)
	if err != nil {
		return nil, nil
	}
	equivalent, err := s.equivalentRevision(ctx, installed, c, prior)
	if err != nil || equivalent != nil {
		return equivalent, nil
	}
	return nil, []engine.Warning{{
		Summary: "The release will be upgraded",
		Detail: fmt.Sprintf("The chart, the values or the rendered objects of %s differ from the installed "+
			"revision's. As with `helm upgrade`, its hooks will run, and it may draw new random values.", s.Release),
	}}
}

// preview renders the chart, and has the engine plan and preview its objects. If the apply will take over an
// equivalent revision, that revision's objects are previewed instead.
func (s Spec) preview(
	ctx context.Context, cluster *engine.Engine, inv inventory.Inventory, equivalent *release.Release,
) (PlanResult, error) {
	usage, scanErr := s.scanTemplates()
	crds, crdsErr := s.crdFiles()
	if err := errors.Join(scanErr, crdsErr); err != nil {
		return PlanResult{}, err
	}
	capabilities := planCapabilities(ctx, cluster, usage)
	isUpgrade := inv.Owner != ""
	rendered, err := s.render(ctx, capabilities, crds, isUpgrade)
	// An earlier resource may still write the post-renderer, or a file that it reads.
	if postrender.IsProgramError(err) || (err != nil && usage.readsCluster && mayDependOnCluster(err)) {
		return PlanResult{Warnings: []engine.Warning{{Summary: engine.WouldFailSummary, Detail: err.Error()}}}, nil
	}
	if err != nil {
		return PlanResult{}, err
	}

	var result PlanResult
	// A second render finds any varying output that scanTemplates missed. State that was moved from another
	// provider lists no objects yet, so its plan is never exact. Nor is that of a program, which may read anything.
	if !usage.readsCluster && !usage.nondeterministic && !inv.ClusterUnconfirmed() && s.PostRender.Program == nil {
		other, err := s.render(ctx, assumedCapabilities(comparisonMinor), crds, !isUpgrade)
		result.Exact = err == nil && other.Manifest == rendered.Manifest
	}
	expectations := s.Expectations
	if usage.readsCluster { // The apply may render other objects, so these checks are left to it.
		s.Ignore = engine.Optional(s.Ignore)
		s.Expectations = nil
		s.Policy.AllowDataLoss = s.Policy.AllowDataLoss || capabilities.lookup == nil
	}
	if result.Plan, err = s.enginePlan(rendered.Manifest, crds, inv); err != nil {
		return result, err
	}
	if err := s.checkPlan(result.Plan); err != nil {
		return result, err
	}
	previewed := result.Plan
	if equivalent != nil {
		if previewed, err = s.enginePlan(equivalent.Manifest, crds, inv); err != nil {
			return result, err
		}
		_ = keepEarlierHookEdits(ctx, cluster, equivalent, previewed) // At worst, the plan warns of those edits.
		result.KeepsRevision = true
	}
	if result.Warnings, err = cluster.Preview(ctx, previewed); err != nil {
		return result, err
	}
	result.Warnings = append(result.Warnings, cluster.CheckIgnores(ctx, result.Plan, s.Ignore)...)
	result.Warnings = append(result.Warnings, cluster.CheckOutdated(ctx, result.Plan)...)
	result.Warnings = append(result.Warnings, warnOfMissingObjects(result.Plan, expectations)...)
	return result, nil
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

// planCapabilities asks the cluster only if the chart uses lookup or .Capabilities. Otherwise, or if the cluster is
// unreachable, it returns assumedCapabilities.
func planCapabilities(ctx context.Context, cluster *engine.Engine, usage templateUsage) capabilities {
	if usage.readsCluster && cluster.IsReachable(ctx) {
		if discovered, err := discoverCapabilities(ctx, cluster); err == nil {
			return discovered
		}
	}
	return assumedCapabilities(assumedMinor)
}

// mayDependOnCluster reports whether a render that failed might succeed on a different cluster.
func mayDependOnCluster(err error) bool {
	if failure, ok := errors.AsType[*chartError](err); ok {
		return !failure.beforeRender
	}
	return !errors.Is(err, object.ErrLimit) && !errors.Is(err, errNeedsHelm4)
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
