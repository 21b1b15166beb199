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

// Uninstall deletes the release and its objects, or lets go of them if the policy keeps them.
// Of the spec it reads the name, the policy and DisableHooks: it needs no chart.
func Uninstall(ctx context.Context, cluster *engine.Engine, spec Spec, inv inventory.Inventory) ([]engine.Warning, error) {
	ctx = kube.WithPatience(ctx, kube.Long)
	o := &operation{Spec: spec, Outcome: Outcome{Result: engine.Result{Inventory: inv}}, cluster: cluster}
	err := o.begin(ctx)
	switch {
	case err != nil:
	case len(o.history) > 0 && !o.history.belongsTo(inv):
		o.Warnings = []engine.Warning{{Summary: "A release that is no longer this resource's was left alone", Detail: o.String()}}
	case o.Policy.Keep:
		if err = o.removeObjects(ctx); err == nil {
			err = o.store.disown(o.history, nil)
		}
	default:
		err = o.uninstall(ctx)
	}
	return spec.hideSecretsIn(o.Warnings), spec.hideSecrets(err)
}

func (o *operation) uninstall(ctx context.Context) error {
	if err := o.include(ctx); err != nil {
		return err
	}
	if !o.history.exists() {
		if err := o.removeObjects(ctx); err != nil {
			return err
		}
		return o.store.purge(o.history)
	}
	intact := true
	o.dismantle = func() error {
		intact = false
		return o.removeObjects(ctx)
	}
	err := o.act(ctx, imagined(imaginedMinor), func(config *action.Configuration) error {
		uninstall := action.NewUninstall(config)
		// The hooks of a release that never worked may not either, and would block its replacement.
		uninstall.DisableHooks = o.DisableHooks || !o.history.wasDeployed()
		_, err := uninstall.Run(o.Name)
		return err
	})
	if err != nil && intact && o.history.latest().is(release.StatusDeployed) {
		return errors.Join(err, o.store.setStatus(o.history.latest(), release.StatusDeployed, "An uninstall stopped at a hook"),
			errors.New("nothing was deleted. To skip the hooks, apply disable_webhooks = true and then destroy"))
	}
	return err
}
