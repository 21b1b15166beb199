package helm

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"helm.sh/helm/v3/pkg/release"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
)

// ownershipFacts returns the inputs of the engine's ownership decision, with the whole release as the object.
func (h history) ownershipFacts(inv inventory.Inventory) (ownership.Resource, ownership.Live, *ownership.Record) {
	resource := ownership.Resource{ID: inv.Owner, Predecessor: inv.Predecessor}
	var live ownership.Live
	if owner := h.owner(); owner != ownerHelm {
		live.Owner = owner
	}
	if inv.Predecessor == "" {
		return resource, live, nil
	}
	return resource, live, &ownership.Record{Owned: inv.Predecessor == h.owner()}
}

// belongsTo reports whether the inventory's resource may upgrade and uninstall the release.
func (h history) belongsTo(inv inventory.Inventory) bool {
	resource, live, record := h.ownershipFacts(inv)
	return resource.Owns(live, record)
}

// isUnfinishedCreate reports whether the latest revision is from a resource's first apply, and is pending or
// has failed. That apply may still be running, unless the caller has waited for the lock.
func (h history) isUnfinishedCreate() bool {
	latest := h.latest()
	isUnfinished := release.Status(latest.status).IsPending() || latest.is(release.StatusFailed)
	isCreate := latest.isCreate || latest.is(release.StatusPendingInstall)
	return ownership.IsResource(latest.owner) && isCreate && isUnfinished
}

// IsUnfinishedCreate reports whether the resource owns the release, and its first apply did not finish.
func IsUnfinishedCreate(ctx context.Context, cluster *engine.Engine, r Release, inv inventory.Inventory) (bool, error) {
	s, err := readStore(kube.WithRetryPolicy(ctx, kube.LongRetry), cluster, r)
	return s.history.belongsTo(inv) && s.history.isUnfinishedCreate(), err
}

// checkOwnership fails if the release exists and this resource may not own, resume or adopt it.
func (o *operation) checkOwnership() error {
	h := o.store.history
	if !h.exists() {
		if o.Inventory.ClusterUnconfirmed() {
			return o.movedNotFoundError()
		}
		return nil
	}
	resource, live, record := h.ownershipFacts(o.Inventory)
	resource.IfExists = o.Policy.IfExists
	live.Unfinished = o.creating && h.isUnfinishedCreate()
	action, err := resource.Decide(&live, record)
	switch {
	case errors.Is(err, ownership.ErrExists): // ErrExists suggests if_exists values that a release lacks.
		return fmt.Errorf("the release %s already exists, and this resource does not own it. "+
			`Import it, or set if_exists = "adopt"`, o.Release)
	case err != nil:
		return fmt.Errorf("the release %s: %w", o.Release, err)
	case action == ownership.Resume:
		o.resume(h)
	case action == ownership.Adopt:
		o.SkipTaint = true
	}
	return nil
}

// movedNotFoundError is for a moved release that has no history here. Installing it could make a second copy, or
// overwrite the passwords that its first install generated.
func (r Release) movedNotFoundError() error {
	return fmt.Errorf("the release %s: %w.\n\nThe other provider may have used another kubeconfig context, or a "+
		"helm_driver other than secret. Only a history in Secrets can be moved", r, inventory.ErrMovedNotFound)
}

// resume prepares the operation to continue another resource's unfinished create.
func (o *operation) resume(h history) {
	o.Warn(engine.Warning{Summary: "Resumed a release that an earlier run left", Detail: o.String()})
	o.Inventory.FromFailedCreate = !h.wasDeployed()
	// The plan could not show which objects of the failed create will be pruned, so objects that hold data stay.
	o.Policy.SpareData = o.Inventory.FromFailedCreate && !o.Policy.AllowDataLoss
	// The owner is Nobody only if the earlier create had to avoid a taint, so this create must avoid a taint too.
	wasAbandoned := h.owner() == ownership.Nobody
	o.SkipTaint = h.wasDeployed() || wasAbandoned || o.Policy.IfExists == ownership.IfExistsAdopt
}

// revisionLabels returns the labels that give a revision to this resource.
func (o *operation) revisionLabels(number int) map[string]string {
	labels := map[string]string{
		ownership.Label: o.Inventory.Owner,
		sourceLabel:     sourceHash(o.Inventory.Owner, o.Digest, number),
	}
	if o.creating {
		labels[createLabel] = strconv.Itoa(number)
	}
	return labels
}
