package helm

import (
	"context"

	helmchart "helm.sh/helm/v3/pkg/chart"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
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
	crds []helmchart.CRD
	// creating is true in the resource's first apply.
	creating bool
	// neverPrune lists objects that stay on the cluster even if the manifest no longer has them.
	neverPrune []object.ID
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
	return checkedPlan{manifest, plan}, o.cluster.Check(ctx, plan)
}

// applyManifest has the engine apply a release's manifest and prune the other objects. It uses the checked
// plan unless the chart has rendered differently since the dry run.
func (o *operation) applyManifest(ctx context.Context, manifest string, checked checkedPlan) (err error) {
	plan := checked.plan
	if plan == nil || manifest != checked.manifest {
		if plan, err = o.enginePlan(manifest, o.crds, o.Inventory); err != nil {
			return err
		}
	}
	plan.Forget(o.neverPrune)
	return o.applyPlan(ctx, plan)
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
	result, err := o.cluster.Apply(ctx, plan)
	o.Add(result)
	o.Summaries = plan.SummariesAfter(result.Inventory, o.Summaries)
	return err
}

// destroyObjects deletes the objects in the inventory, or disowns them if the policy keeps them.
func (o *operation) destroyObjects(ctx context.Context) error {
	result, err := o.cluster.Destroy(ctx, o.Inventory, o.withCoManager(o.Policy))
	o.Add(result)
	return err
}
