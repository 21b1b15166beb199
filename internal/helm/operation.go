package helm

import (
	"context"
	"maps"
	"reflect"
	"slices"

	helmchart "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/release"

	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/helm/simulate"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// Outcome is a release's state after an operation, whether or not the operation succeeded.
type Outcome struct {
	engine.Result
	// Summaries are the values of the resource's `objects` attribute.
	Summaries map[string]string
	// Revision is the latest revision.
	Revision Revision
}

// operation is one apply or uninstall of one release.
type operation struct {
	Spec
	Outcome
	cluster *engine.Engine
	store   *store
	// crds are the files in the chart's crds/ folders.
	crds  []helmchart.CRD
	usage simulate.Usage
	// latest is the latest revision, once the operation has finished. It is nil if there is none.
	latest *release.Release
	// creating is true in the resource's first apply.
	creating bool
	// neverPrune lists objects that stay on the cluster even if the manifest no longer has them.
	neverPrune []object.ID
	// ownNamespace is the plan for just the release's namespace, if the chart declares that namespace.
	ownNamespace *engine.Plan
	// hasApplied is true once the engine has changed the inventory, which outdates any checkedPlan.
	hasApplied bool
	// rollingBack is true if the manifest to apply is one that Helm stored.
	rollingBack bool
	// interrupt cancels an apply. It is nil in an uninstall.
	interrupt context.CancelCauseFunc
}

func newOperation(cluster *engine.Engine, spec Spec, inv inventory.Inventory) *operation {
	o := &operation{Spec: spec, cluster: cluster}
	o.Inventory = inv
	return o
}

// waitForLock opens the release's store, and waits until no other operation is running on the release.
func (o *operation) waitForLock(ctx context.Context) error {
	o.store = newStore(ctx, o.cluster, o.Release)
	o.store.MaxHistory = o.MaxHistory
	o.store.secrets.lock.interrupt = o.interrupt
	return o.store.waitUntilIdle(ctx)
}

// maskFor decides which values may be shown, for a revision at this position.
func (o *operation) maskFor(ctx context.Context, at position) {
	if !o.canSimulate() {
		return
	}
	answers := recordIn(o.Inventory).Answers
	if o.usage.Capabilities {
		answers.Capabilities = recordableCapabilities(ctx, o.cluster)
	}
	if o.usage.Lookups && (o.ShowValues || len(o.secretSettings()) > 0) { // The chart may not render without them.
		m := o.withStandIns(simulate.First).newSimulation(ctx, o.usage, o.crds, answers, at)
		_, _ = m.ask(o.cluster) // The real render reports any error.
		added := simulate.Storable(o.Inventory.Owner, m.input.Lookups[len(answers.Lookups):],
			coManager{o.Release}.Assigns)
		answers.Lookups = slices.Concat(answers.Lookups, added)
	}
	// Objects are recorded even after a timeout.
	o.visibilityOf = o.newSimulation(context.WithoutCancel(ctx), o.usage, o.crds, answers, at).visibility()
}

// checkedPlan is an engine plan that has passed Engine.Check, and the manifest that it was built from.
// It is valid until the inventory changes. The zero value has no plan.
type checkedPlan struct {
	manifest string
	plan     *engine.Plan
}

func (o *operation) checkManifest(ctx context.Context, manifest string) (checkedPlan, error) {
	plan, err := o.enginePlan(manifest, o.crds, o.Inventory)
	if err != nil {
		return checkedPlan{}, err
	}
	if slices.Contains(plan.IDs(), o.namespaceID()) {
		o.ownNamespace = plan.Only(o.namespaceID())
	}
	return checkedPlan{manifest, plan}, o.cluster.Check(ctx, plan)
}

// planManifest returns the engine's plan for a release's manifest, which prunes the other objects. It uses the checked
// plan unless the chart has rendered differently since the dry run.
func (o *operation) planManifest(manifest string, checked checkedPlan) (plan *engine.Plan, err error) {
	switch {
	case o.rollingBack:
		plan, err = o.storedEnginePlan(manifest, o.crds, o.Inventory)
	case checked.plan != nil && manifest == checked.manifest && !o.hasApplied:
		plan = checked.plan
	default:
		plan, err = o.enginePlan(manifest, o.crds, o.Inventory)
	}
	if err != nil {
		return nil, err
	}
	plan.Forget(o.neverPrune)
	return plan, nil
}

// applyInstalled applies the installed manifest again. No hook follows, so the hooks' earlier edits stay.
func (o *operation) applyInstalled(ctx context.Context, installed *release.Release, checked checkedPlan) error {
	plan, err := o.planManifest(installed.Manifest, checked)
	if err != nil {
		return err
	}
	if err := keepEarlierHookEdits(ctx, o.cluster, installed, plan); err != nil {
		return err
	}
	plan.KeepAcceptedDrift()
	return o.applyPlan(ctx, plan)
}

// applyRevision applies the manifest of a new revision. As in Helm, that resets the fields that hooks have edited.
func (o *operation) applyRevision(ctx context.Context, manifest string, checked checkedPlan) error {
	plan, err := o.planManifest(manifest, checked)
	if err != nil {
		return err
	}
	o.warnOfUnplanned(plan)
	return o.applyPlan(ctx, plan)
}

// keepHookEdits takes the drift from before a revision's last hooks ran. Any drift since is their work, so the fields
// are left to them until the next revision.
func (o *operation) keepHookEdits(ctx context.Context, manifest string, before []drift.Finding) error {
	findings, err := o.findDrift(ctx)
	if err != nil {
		return err
	}
	edits := slices.DeleteFunc(findings, func(finding drift.Finding) bool {
		isSame := func(earlier drift.Finding) bool { return reflect.DeepEqual(earlier, finding) }
		return slices.ContainsFunc(before, isSame)
	})
	var edited []object.ID
	if o.Inventory, edited = engine.AcceptDrift(o.Inventory, edits); len(edited) == 0 {
		return nil
	}
	plan, err := o.planManifest(manifest, checkedPlan{})
	if err != nil {
		return err
	}
	plan.KeepAcceptedDrift()
	live := o.Live
	err = o.applyPlan(ctx, plan.Only(edited...))
	maps.Copy(live, o.Live)
	o.Live = live
	return err
}

func (o *operation) findDrift(ctx context.Context) ([]drift.Finding, error) {
	policy := o.withCoManager(o.Policy)
	policy.RemoveUndeclared = true // The user may turn it on later, and what a hook has added must then stay.
	_, findings, err := o.cluster.Refresh(ctx, o.Inventory, policy)
	return findings, err
}

// applyCRDs applies only the crds/ folders. They go first because hooks and lookups may need them.
func (o *operation) applyCRDs(ctx context.Context) error {
	plan, err := o.partialEnginePlan("", o.crds, o.Inventory)
	if err != nil {
		return err
	}
	return o.applyPlan(ctx, plan)
}

func (o *operation) applyPlan(ctx context.Context, plan *engine.Plan) error {
	o.hasApplied = true
	result, err := o.cluster.Apply(ctx, plan)
	o.Add(result)
	o.Summaries = plan.SummariesAfter(result.Inventory, o.Summaries)
	return err
}

// destroyObjects deletes the objects in the inventory, or disowns them if the policy keeps them. It leaves the
// release's own namespace, which holds the history and the post-delete hooks, to destroyNamespace.
func (o *operation) destroyObjects(ctx context.Context) error {
	others := o.Inventory.Clone()
	namespace, isDeclared := others.Records[o.namespaceID()]
	delete(others.Records, o.namespaceID())
	result, err := o.cluster.Destroy(ctx, others, o.withCoManager(o.Policy))
	o.Add(result)
	if isDeclared {
		o.Inventory.Records[o.namespaceID()] = namespace
	}
	return err
}
