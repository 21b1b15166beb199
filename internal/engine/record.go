package engine

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/diff"
	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/deletion"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/immutable"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/wait"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
)

// appliedRecord describes a task's object as the server has just returned it.
func (r *run) appliedRecord(t *task) inventory.Record {
	record := r.unconfirmedRecord(t)
	record.Digest = drift.Hash(r.inventory.Owner, t.digest)
	record.Revision = t.revision()
	if record.Mode == inventory.Used {
		return record
	}
	if t.staysOutdated() {
		record.UndoneRemovals = t.previous.UndoneRemovals
	} else {
		record.Exact = drift.Hash(r.inventory.Owner, t.exactDigest)
	}
	record.UID = string(t.live.GetUID())
	record.ResourceVersion = t.live.GetResourceVersion()
	record.Release = new(ownership.ReleaseOf(t.live))
	record.Ignored = t.ignored
	record.Immutable = immutable.Hashes(r.inventory.Owner, t.tracked)
	record.Baseline = r.tracker(record).Record(r.withoutInjected(t.live))
	record.HoldsData = r.deletionLosesData(t.item, t.live)
	if ownership.AnnotationOf(t.live, ownership.JournalAnnotation) != "" {
		current, _ := r.record(t.id)
		record.Journal = current.Journal
	}
	return record
}

// unconfirmedRecord returns a record with just enough to find the object again. It is used after a failed write, which
// the server may have stored anyway.
func (r *run) unconfirmedRecord(t *task) inventory.Record {
	return inventory.Record{
		Mode:         t.mode(),
		Version:      t.ref.Version,
		Namespaced:   t.ref.Namespaced,
		Sensitive:    t.sensitive,
		HoldsData:    r.deletionLosesData(t.item, t.declared),
		PVCTemplates: deletion.PVCTemplateNames(t.declared),
	}
}

// foundRecord describes an object that belongs to the resource although no apply has recorded it.
// The item is nil if the object is not declared.
func (r *run) foundRecord(it *item, live *unstructured.Unstructured) inventory.Record {
	record := inventory.Record{
		Version:      live.GroupVersionKind().Version,
		Namespaced:   live.GetNamespace() != "",
		UID:          string(live.GetUID()),
		Sensitive:    live.GroupVersionKind().GroupKind() == object.Secret,
		HoldsData:    r.deletionLosesData(it, live),
		PVCTemplates: deletion.PVCTemplateNames(live),
	}
	if owner := ownership.OwnerOf(live); owner != r.inventory.Owner {
		record.FormerOwner = owner
	}
	return record
}

func (r *run) deletionLosesData(it *item, u *unstructured.Unstructured) bool {
	holdsData := (it != nil && it.holdsData) || r.DataKinds().HoldsData(u)
	return holdsData && !r.isKeptByCoManager(u)
}

// recordExpiringJobs marks the completed Jobs that have a TTL, so that their deletion is not drift. If the apply
// failed, a Job that it did not see complete stays unmarked, so that the Job runs again.
func (r *run) recordExpiringJobs(applySucceeded bool) {
	for _, t := range r.tasks {
		if !wait.HasTTL(t.declared) {
			continue
		}
		completed := applySucceeded || (t.live != nil && len(readiness.TrueConditions(t.live, "Complete")) > 0)
		r.updateRecord(t.id, func(record *inventory.Record) {
			if record.Mode == inventory.Owned && completed {
				record.Expires = true
			}
		})
	}
}

func (r *run) tracker(record inventory.Record) drift.Tracker {
	return drift.Tracker{
		Manager:   r.fieldManager(record.Mode),
		Salt:      r.inventory.Owner,
		Ignored:   slices.Concat(record.Ignored, ownership.TrackingPaths),
		Sensitive: record.Sensitive,
	}
}

// driftedFields returns the declared fields that have changed since the last apply.
func (r *run) driftedFields(t *task) []diff.Change {
	if t.live.GetResourceVersion() == t.previous.ResourceVersion && t.hasRecordedUID() {
		return nil
	}
	live := r.withoutInjected(t.live)
	if t.previous.Imported { // Its baseline came from a dry run, which included our labels.
		live = live.DeepCopy()
		r.setOwner(live)
	}
	tracker := r.tracker(*t.previous)
	tracker.Immutable = immutable.Paths(live)
	changes := tracker.Compare(t.previous.Baseline, live)
	// Another resource's changes to a shared object are not drift, or the two would undo each other forever.
	bySibling := func(c diff.Change) bool { return slices.Contains(c.Managers, ownership.SharedFieldManager) }
	if t.previous.Mode == inventory.Shared && slices.ContainsFunc(changes, bySibling) {
		return slices.DeleteFunc(changes, func(c diff.Change) bool { return c.Removed || bySibling(c) })
	}
	return changes
}
