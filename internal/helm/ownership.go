package helm

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/storage/driver"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/parallel"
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

// checkHookOwnership fails if an object with the hook annotation belongs to another release or resource that still
// exists. The owner label alone cannot tell, because hooks outlive their release, and the helm CLI writes no label.
func (o *operation) checkHookOwnership(ctx context.Context, live *unstructured.Unstructured) error {
	id := object.IDOf(live)
	owner := ownership.OwnerOf(live)
	isOurs := owner == o.Inventory.Owner || owner == o.Inventory.Predecessor || o.store.history.hasOwner(owner)
	isShared := id.GroupKind() == object.CRD || id == o.namespaceID() // No hook deletes these.
	if isShared || (ownership.IsResource(owner) && isOurs) {
		return nil
	}
	holder, err := o.hookHolder(ctx, live)
	switch {
	case err != nil:
		return fmt.Errorf("checking who owns the hook %s: %w", id, err)
	case holder != "":
		return fmt.Errorf("the hook %s belongs to %s, so it was not replaced. Give the hook another name, "+
			"or delete the object if its owner no longer needs it", id, holder)
	}
	return nil
}

func (h history) hasOwner(owner string) bool {
	return slices.ContainsFunc(h, func(e entry) bool { return e.owner == owner })
}

// hookHolder names the other release or resource that holds a hook's object. It returns "" if there is none.
func (o *operation) hookHolder(ctx context.Context, live *unstructured.Unstructured) (string, error) {
	nearby := []string{o.Namespace, o.locate(live).Namespace}
	others, err := o.otherReleases(ctx, append(nearby, metav1.NamespaceAll))
	if err != nil {
		return "", err
	}
	if owner := ownership.OwnerOf(live); ownership.IsResource(owner) {
		if i := slices.IndexFunc(others, func(s *store) bool { return s.history.hasOwner(owner) }); i >= 0 {
			return "the release " + others[i].release.String(), nil
		}
		if exists, err := o.blueprintExists(ctx, owner, nearby); exists || err != nil {
			return "another resource, with id " + owner, err
		}
	}
	// The label names no one, so the object is from the release that ran such a hook last. Revisions are large, so
	// only those of nearby releases are read.
	var holder string
	last, err := o.store.lastLeft(live)
	if err != nil {
		return "", err
	}
	for _, other := range others {
		if !slices.Contains(nearby, other.release.Namespace) {
			continue
		}
		left, err := other.lastLeft(live)
		if err != nil {
			return "", err
		}
		if left.After(last) {
			holder = "the release " + other.release.String()
			last = left
		}
	}
	return holder, nil
}

// otherReleases returns the stores of the other installed releases, in those namespaces that the credentials may list.
func (o *operation) otherReleases(ctx context.Context, namespaces []string) (stores []*store, _ error) {
	query := kube.ListOptions{LabelSelector: "owner=helm", MetadataOnly: true}
	secrets, _, err := o.cluster.Client().ListInNamespaces(ctx, secretResource, namespaces, query)
	releaseOf := func(secret *unstructured.Unstructured) Release {
		return Release{Namespace: secret.GetNamespace(), Name: ownership.LabelOf(secret, "name")}
	}
	for _, revisions := range parallel.GroupBy(secrets, releaseOf) {
		s := newStore(ctx, o.cluster, releaseOf(revisions[0]))
		s.history = historyOf(revisions)
		if s.release != o.Release && s.history.exists() {
			stores = append(stores, s)
		}
	}
	return stores, err
}

// blueprintExists reports whether the owner still has objects that no Helm release wrote. A blueprint's objects have
// the hook annotation if they came from `helm template`.
func (o *operation) blueprintExists(ctx context.Context, owner string, namespaces []string) (bool, error) {
	query := kube.ListOptions{LabelSelector: ownership.Label + "=" + owner, MetadataOnly: true}
	objects, err := o.cluster.Client().ListAllKinds(ctx, namespaces, query)
	return slices.ContainsFunc(objects, func(live *unstructured.Unstructured) bool {
		return ownership.WasApplied(live) && !hasHookAnnotation(live) && ownership.ReleaseOf(live) == ""
	}), err
}

// lastLeft returns when one of the release's hooks last left an object of the live one's name. It returns the zero time
// if none did, or if the chart has dropped that hook since.
func (s *store) lastLeft(live *unstructured.Unstructured) (time.Time, error) {
	declares := func(hook *release.Hook) bool { return s.release.declaresObject(hook, live) }
	for _, e := range slices.Backward(s.history) {
		// Unlike load, Query skips a damaged revision, which must not stop another release.
		labels := map[string]string{"owner": "helm", "name": s.release.Name, "version": strconv.Itoa(e.number)}
		found, err := s.Query(labels)
		if err != nil && !errors.Is(err, driver.ErrReleaseNotFound) {
			return time.Time{}, err
		}
		if len(found) == 0 {
			continue
		}
		i := slices.IndexFunc(found[0].Hooks, declares)
		if i < 0 {
			break
		}
		if hook := found[0].Hooks[i]; leftItsObject(hook) {
			return hook.LastRun.CompletedAt.Time, nil
		}
	}
	return time.Time{}, nil
}
