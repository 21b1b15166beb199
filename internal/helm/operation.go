package helm

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"

	"helm.sh/helm/v3/pkg/action"
	helmchart "helm.sh/helm/v3/pkg/chart"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// Outcome is what an operation leaves behind, whether or not it succeeded.
type Outcome struct {
	engine.Result
	// Summaries are what a plan shows of each object.
	Summaries map[string]string
	Revision  Revision
}

// operation is one apply or uninstall of one release.
type operation struct {
	Spec
	Outcome
	cluster             *engine.Engine
	store               *store
	history             history
	crds                []helmchart.CRD
	creating, isUpgrade bool
	// hookObjects are those that this operation's hooks have written.
	hookObjects []object.ID
	// interrupt is set for an apply.
	interrupt context.CancelCauseFunc
	// dismantle removes the release's objects. Only an uninstall sets it.
	dismantle func() error
}

// begin waits until no other operation holds the release. The store must be closed afterwards.
func (o *operation) begin(ctx context.Context) (err error) {
	o.store = openStore(ctx, o.cluster, o.Release)
	o.store.MaxHistory = o.MaxHistory
	o.store.secrets.heart.interrupt = o.interrupt
	o.history, err = o.store.awaitQuiet(ctx)
	return err
}

// include adds to the inventory what the live revisions made without it: those of the helm CLI,
// and those of a run that was killed.
func (o *operation) include(ctx context.Context) error {
	for _, e := range o.history.live() {
		revision, err := o.store.load(e)
		if err != nil {
			return err
		}
		declaration, err := o.declare(revision.Manifest, o.Policy)
		if err != nil {
			return err
		}
		if o.Inventory, err = o.cluster.RecordAssigned(ctx, o.Inventory, declaration); err != nil {
			return err
		}
	}
	return nil
}

// write has the engine bring the objects in line with a manifest.
func (o *operation) write(ctx context.Context, manifest string) error {
	plan, err := o.plan(manifest, o.crds, o.Inventory)
	if err != nil {
		return err
	}
	plan.Forget(o.hookObjects) // An object that has become a hook must not be pruned after the hook has written it.
	return o.apply(ctx, plan)
}

// writeCRDs applies only the objects in the crds/ folders.
func (o *operation) writeCRDs(ctx context.Context) error {
	plan, err := o.partialPlan("", o.crds, o.Inventory)
	if err != nil {
		return err
	}
	return o.apply(ctx, plan)
}

func (o *operation) apply(ctx context.Context, plan *engine.Plan) error {
	result, err := o.cluster.Apply(ctx, plan)
	o.Add(result)
	o.Summaries = plan.SummariesAfter(result.Inventory, o.Summaries)
	return err
}

func (o *operation) removeObjects(ctx context.Context) error {
	result, err := o.cluster.Destroy(ctx, o.Inventory, o.govern(o.Policy))
	o.Add(result)
	return err
}

// act runs one of the SDK's actions, whose writes come back to the operation.
func (o *operation) act(ctx context.Context, in surroundings, run func(*action.Configuration) error) error {
	hooks := hooks{o, rand.Text()}
	// The SDK stores these errors as the revision's description.
	client := &kubeClient{
		apply: func(manifest string) error {
			if isHook(manifest) {
				return o.hideSecrets(hooks.run(ctx, manifest))
			}
			return o.hideSecrets(o.write(ctx, manifest))
		},
		remove: func(manifest string) error {
			switch {
			case isHook(manifest):
				return o.hideSecrets(hooks.remove(ctx, manifest))
			case o.dismantle != nil:
				return o.hideSecrets(o.dismantle())
			default:
				return errors.New("a hook cannot be read")
			}
		},
	}
	config := in.configure(o.crds)
	config.Releases, config.KubeClient = o.store.Storage, client
	err := run(config)
	o.store.close()
	return cmp.Or(client.failure, o.hideValues(err))
}
