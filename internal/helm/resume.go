package helm

import (
	"context"
	"maps"
	"slices"

	"helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/storage/driver"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// IsUnfinished reports whether a resource's release is that of a create that did not finish.
func IsUnfinished(ctx context.Context, cluster *engine.Engine, r Release, inv inventory.Inventory) (bool, error) {
	o, err := look(kube.WithPatience(ctx, kube.Long), cluster, r)
	return o.history.belongsTo(inv) && o.history.isUnfinishedCreate(), err
}

// mustUpgrade is true after a failed install too, once that has written objects: they may hold what a chart
// draws only for an install, such as a password. If it stopped at a pre-install hook, it is installed anew.
func (o *operation) mustUpgrade(ctx context.Context) (bool, error) {
	if o.history.wasDeployed() || !o.history.exists() {
		return o.history.sinceSuccess() != nil, nil
	}
	latest, err := o.store.load(o.history.latest())
	if err != nil {
		return false, err
	}
	stoppedInstall := func(hook *release.Hook) bool {
		return slices.Contains(hook.Events, release.HookPreInstall) && hook.LastRun.Phase == release.HookPhaseFailed
	}
	if slices.ContainsFunc(latest.Hooks, stoppedInstall) && !wasUpgrade(latest) {
		return false, nil
	}
	own := o.Inventory
	own.Records = maps.Clone(own.Records)
	maps.DeleteFunc(own.Records, func(id object.ID, record inventory.Record) bool {
		return record.Mode != inventory.Owned || id.GroupKind() == object.CRD
	})
	exists, _, err := o.cluster.HasAnyOf(ctx, own)
	return exists, err
}

// wasUpgrade goes by the time of the first deployment, which only an upgrade takes over from an earlier revision.
func wasUpgrade(revision *release.Release) bool {
	return !revision.Info.FirstDeployed.Equal(revision.Info.LastDeployed)
}

// finishingInstall has the upgrade of a release that never deployed run the post-install hooks, which Helm would skip for good.
type finishingInstall struct{ driver.Driver }

// Create is given the very revision whose hooks the SDK goes on to run.
func (d finishingInstall) Create(key string, revision *release.Release) error {
	for _, hook := range revision.Hooks {
		if slices.Contains(hook.Events, release.HookPostInstall) && !slices.Contains(hook.Events, release.HookPostUpgrade) {
			hook.Events = append(hook.Events, release.HookPostUpgrade)
		}
	}
	return d.Driver.Create(key, revision)
}
