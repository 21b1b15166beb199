package helm

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"helm.sh/helm/v3/pkg/release"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
)

// claim returns an error unless the release is absent, is this resource's, or may become so.
func (o *operation) claim(creating bool) error {
	owner, latest := o.history.owner(), o.history.latest()
	switch {
	case !o.history.exists() && o.Inventory.IsUnlocated():
		return fmt.Errorf("the release %s: %w", o.Release, engine.ErrAstray)
	case !o.history.exists() || o.history.belongsTo(o.Inventory):
		return nil
	case owner == engine.Nobody || latest.is(release.StatusPendingInstall) || (creating && latest.isFrom(owner, o.Digest)):
		o.Warnings = append(o.Warnings, engine.Warning{Summary: "Resumed a release that an earlier run left", Detail: o.String()})
	case owner != helmItself:
		return fmt.Errorf("the release %s already exists and belongs to another resource, with id %s. "+
			`To move it, release it there with on_destroy = "keep", then adopt it here. If that resource is gone, import the release`, o.Release, owner)
	case o.Policy.IfExists != engine.Adopt:
		return fmt.Errorf(`the release %s already exists and is not this resource's. Import it, or set if_exists = "adopt"`, o.Release)
	}
	o.precious = true
	return nil
}

// isInstalledAlready reports whether another's latest revision is what we would install. Taking
// it over then runs no hook and draws no new random value.
func (o *operation) isInstalledAlready(rendered *release.Release) (bool, error) {
	if !o.history.latest().is(release.StatusDeployed) || o.history.owner() == o.Inventory.Owner {
		return false, nil
	}
	installed, loadErr := o.store.load(o.history.latest())
	traits, traitsErr := o.traits()
	if err := errors.Join(loadErr, traitsErr); err != nil {
		return false, err
	}
	theirs, ours := revisionOf(installed), revisionOf(rendered)
	sameHooks := slices.EqualFunc(installed.Hooks, rendered.Hooks, func(a, b *release.Hook) bool { return a.Manifest == b.Manifest })
	isSameChart := o.Chart.Published || (o.Inventory.Move != nil && reflect.DeepEqual(installed.Chart.Templates, rendered.Chart.Templates))
	return theirs.Chart == ours.Chart && theirs.Version == ours.Version && theirs.AppVersion == ours.AppVersion &&
		sameValues(installed.Config, o.Values) &&
		((installed.Manifest == rendered.Manifest && sameHooks) || (isSameChart && traits.varies)), nil
}

func sameValues(a, b map[string]any) bool {
	first, firstErr := json.Marshal(a)
	second, secondErr := json.Marshal(b)
	return len(a)+len(b) == 0 || (firstErr == nil && secondErr == nil && string(first) == string(second))
}

func (o *operation) marks(number int) map[string]string {
	return map[string]string{engine.OwnerLabel: o.Inventory.Owner, sourceLabel: sourceMark(o.Inventory.Owner, o.Digest, number)}
}

func (o *operation) takeOver(ctx context.Context) error {
	labels := map[string]*string{}
	for key, value := range o.marks(o.history.latest().number) {
		labels[key] = &value
	}
	if err := o.store.secrets.label(o.history.latest().secret, labels); err != nil {
		return err
	}
	return o.repair(ctx)
}
