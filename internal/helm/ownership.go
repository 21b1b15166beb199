package helm

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"

	"helm.sh/helm/v3/pkg/release"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
)

// ownership returns the inputs of the ownership decision, for the release as a whole.
func (h history) ownership(inv inventory.Inventory) (ownership.Resource, ownership.Live, *ownership.Record) {
	resource := ownership.Resource{ID: inv.Owner, Predecessor: inv.Predecessor}
	var live ownership.Live
	if owner := h.owner(); owner != helmItself {
		live.Owner = owner
	}
	if inv.Predecessor == "" {
		return resource, live, nil
	}
	return resource, live, &ownership.Record{Owned: inv.Predecessor == h.owner()}
}

func (h history) belongsTo(inv inventory.Inventory) bool {
	resource, live, record := h.ownership(inv)
	return resource.Owns(live, record)
}

// isUnfinishedCreate is proof only once no operation is at work on the release.
func (h history) isUnfinishedCreate() bool {
	latest := h.latest()
	hasStopped := release.Status(latest.status).IsPending() || latest.is(release.StatusFailed)
	return ownership.IsResource(latest.owner) && (latest.is(release.StatusPendingInstall) || (latest.isCreate && hasStopped))
}

// claim returns an error unless the release is absent, is this resource's, or may become so.
func (o *operation) claim() error {
	if !o.history.exists() && o.Inventory.ClusterUnconfirmed() {
		return fmt.Errorf("the release %s: %w", o.Release, inventory.ErrMovedNotFound)
	}
	if !o.history.exists() {
		return nil
	}
	resource, live, record := o.history.ownership(o.Inventory)
	resource.IfExists = o.Policy.IfExists
	live.Unfinished = o.creating && o.history.isUnfinishedCreate()
	switch action, err := resource.Decide(&live, record); {
	case errors.Is(err, ownership.ErrExists):
		return fmt.Errorf(`the release %s already exists and is not this resource's. Import it, or set if_exists = "adopt"`, o.Release)
	case err != nil:
		return fmt.Errorf("the release %s: %w", o.Release, err)
	case action == ownership.Resume:
		o.Warn(engine.Warning{Summary: "Resumed a release that an earlier run left", Detail: o.String()})
		o.Inventory.FromFailedCreate = !o.history.wasDeployed()
		o.Policy.SpareData = o.Inventory.FromFailedCreate && !o.Policy.AllowDataLoss
		o.SkipTaint = !o.Inventory.FromFailedCreate || o.Policy.IfExists == ownership.IfExistsAdopt || live.Owner == ownership.Nobody
	case action == ownership.Adopt:
		o.SkipTaint = true
	}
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
	marks := map[string]string{ownership.Label: o.Inventory.Owner, sourceLabel: sourceMark(o.Inventory.Owner, o.Digest, number)}
	if o.creating {
		marks[createLabel] = strconv.Itoa(number)
	}
	return marks
}

// takeOver marks the history last, so that a takeover that is killed can be repeated.
func (o *operation) takeOver(ctx context.Context) error {
	if err := o.repair(ctx); err != nil {
		return err
	}
	labels := map[string]*string{}
	for key, value := range o.marks(o.history.latest().number) {
		labels[key] = &value
	}
	return o.store.secrets.label(o.history.latest().secret, labels)
}
