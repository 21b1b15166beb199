package helm

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"

	"helm.sh/helm/v3/pkg/action"
	helmchart "helm.sh/helm/v3/pkg/chart"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
)

// Outcome is what an operation leaves behind, whether or not it succeeded.
type Outcome struct {
	Inventory engine.Inventory
	// Views are what a plan shows of each object.
	Views    map[string]string
	Revision Revision
	Warnings []engine.Warning
}

// operation is one apply or uninstall of one release.
type operation struct {
	Spec
	Outcome
	cluster *engine.Engine
	store   *store
	history history
	crds    []helmchart.CRD
	// precious says that the operation made or took over what no failure may cost.
	precious bool
	// dismantle removes the release's objects. Only an uninstall sets it.
	dismantle func() error
}

// begin waits until no other operation holds the release. The store must be closed afterwards.
func (o *operation) begin(ctx context.Context) (err error) {
	o.store = openStore(ctx, o.cluster, o.Release)
	o.store.MaxHistory = o.MaxHistory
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
		if o.Inventory, err = o.cluster.Include(ctx, o.Inventory, declaration); err != nil {
			return err
		}
	}
	return nil
}

// write has the engine bring the objects in line with a manifest.
func (o *operation) write(ctx context.Context, manifest string, partial bool) error {
	plan, err := o.plan(manifest, o.crds, o.Inventory, partial)
	if err != nil {
		return err
	}
	result, err := o.cluster.Apply(ctx, plan)
	o.Inventory, o.Views = result.Inventory, plan.ViewsAfter(result.Inventory, o.Views)
	o.Warnings, o.precious = append(o.Warnings, result.Warnings...), o.precious || result.Precious
	return err
}

func (o *operation) removeObjects(ctx context.Context) error {
	result, err := o.cluster.Destroy(ctx, o.Inventory, o.govern(o.Policy))
	o.Inventory, o.Warnings = result.Inventory, append(o.Warnings, result.Warnings...)
	return err
}

// act runs one of the SDK's actions, whose writes come back to the operation.
func (o *operation) act(ctx context.Context, in surroundings, run func(*action.Configuration) error) error {
	hooks := hooks{o.cluster, o.Release, o.Inventory.Owner, o.Policy, rand.Text()}
	// The SDK stores these errors as the revision's description.
	client := &kubeClient{
		apply: func(manifest string) error {
			if isHook(manifest) {
				return o.hideSecrets(hooks.run(ctx, manifest))
			}
			return o.hideSecrets(o.write(ctx, manifest, false))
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
