package helm

import (
	"context"
	"errors"

	"helm.sh/helm/v3/pkg/action"
	"helm.sh/helm/v3/pkg/release"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
)

// Uninstall deletes the release and its objects, or disowns them if the policy keeps them. The spec needs no
// chart or values.
func Uninstall(ctx context.Context, cluster *engine.Engine, spec Spec, inv inventory.Inventory) (
	[]engine.Warning, error,
) {
	o := newOperation(cluster, spec, inv)
	err := o.destroy(kube.WithRetryPolicy(ctx, kube.LongRetry))
	return spec.redactWarnings(o.Warnings), spec.redactSecrets(err)
}

func (o *operation) destroy(ctx context.Context) error {
	if err := o.waitForLock(ctx); err != nil {
		return err
	}
	if h := o.store.history; len(h) > 0 && !h.belongsTo(o.Inventory) {
		o.Warn(engine.Warning{
			Summary: "A release that this resource no longer owns was left alone",
			Detail:  o.String(),
		})
		return nil
	}
	if !o.store.history.exists() && o.Inventory.ClusterUnconfirmed() {
		o.Warn(engine.Warning{
			Summary: "The moved release is not on this cluster, so nothing was uninstalled",
			Detail:  o.String() + " may still be on another cluster, or in another storage driver.",
		})
		return nil
	}
	if !o.Policy.Keep {
		return o.uninstall(ctx)
	}
	if err := o.destroyObjects(ctx); err != nil {
		return err
	}
	if err := o.destroyNamespace(ctx); err != nil {
		return err
	}
	return o.store.setOwner(nil)
}

var errDeleteHookFailed = errors.New("nothing was deleted. The hook may be protecting data, so fix what it reports " +
	"and destroy again. Only if it is safe to skip the hooks, apply disable_webhooks = true and then destroy")

func (o *operation) uninstall(ctx context.Context) error {
	if err := o.deleteRelease(ctx); err != nil {
		return err
	}
	return o.destroyNamespace(ctx)
}

// deleteRelease deletes the release's objects and history, and runs its delete hooks.
func (o *operation) deleteRelease(ctx context.Context) (err error) {
	if o.Inventory, err = o.store.recordLiveObjects(ctx, o.Inventory); err != nil {
		return err
	}
	h := o.store.history
	if !h.exists() {
		if err := o.destroyObjects(ctx); err != nil {
			return err
		}
		return o.store.deleteHistory()
	}
	client := o.newKubeClient(ctx)
	client.uninstalling = true
	uninstall := action.NewUninstall(client.sdkConfig())
	// If the release was never deployed, its delete hooks may fail too, and Terraform could then not replace it.
	uninstall.DisableHooks = o.DisableHooks || !h.wasDeployed()
	_, err = uninstall.Run(o.Name)
	err = client.finish(err)
	if err != nil && !client.startedDeleting && h.latest().is(release.StatusDeployed) {
		// The SDK leaves the status at uninstalling, although the release is intact.
		restoreErr := o.store.setLatestStatus(release.StatusDeployed, "An uninstall stopped at a hook")
		return errors.Join(err, restoreErr, errDeleteHookFailed)
	}
	return err
}
