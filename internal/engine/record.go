package engine

import (
	"cmp"
	"encoding/json"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/diff"
	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/deletion"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/immutable"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/wait"
	"github.com/kubewright/terraform-provider-kubewright/internal/fieldtree"
	"github.com/kubewright/terraform-provider-kubewright/internal/managedfields"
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
	record.DeclaredIgnores = t.declaredIgnores()
	if t.hasRecordedUID() {
		record.HookFields = t.previous.HookFields
	}
	record.Immutable = immutable.Hashes(r.inventory.Owner, t.tracked)
	record.Baseline = r.tracker(record).Record(r.withoutInjected(t.live))
	record.Manifest = r.recordedManifest(t)
	record.HoldsData = r.deletionLosesData(t.item, t.live)
	if ownership.AnnotationOf(t.live, ownership.JournalAnnotation) != "" {
		current, _ := r.record(t.id)
		record.Journal = current.Journal
	}
	return record
}

func (r *run) salt() fieldtree.Salt { return fieldtree.Salt(r.inventory.Owner) }

func (r *run) recordedManifest(t *task) json.RawMessage {
	return r.salt().WithAssigned(t.tree(r.inventory.Owner), immutable.Assigned(t.live)).Encode()
}

// confirmUnchanged updates the record of an object that needs no write. Other values of it may be shown now.
func (r *run) confirmUnchanged(t *task) {
	r.confirmExact(t)
	if t.previous.Mode == inventory.Used || t.previous.Imported {
		return
	}
	manifest := r.recordedManifest(t)
	r.updateRecord(t.id, func(record *inventory.Record) {
		record.Manifest = manifest
		record.DeclaredIgnores = t.declaredIgnores()
		record.Found = nil
		record.Missing = false
		record.Foreign = false
	})
}

// isKept is the value of Record.Kept. A refresh may lack the CoManager, so the label that it causes counts too.
func (r *run) isKept(live *unstructured.Unstructured) bool {
	return !r.Keep && (r.isKeptByCoManager(live) || ownership.IsKept(live))
}

// RecordManifests records the plan's manifests as those that another tool has applied, for the objects that the
// inventory has and that are selected.
func (p *Plan) RecordManifests(inv inventory.Inventory, selected func(inventory.Record) bool) {
	for _, it := range p.items {
		id := cmp.Or(it.previousID, it.id)
		if record, ok := inv.Records[id]; ok && selected(record) {
			record.Manifest = it.tree(inv.Owner).Encode()
			inv.Records[id] = record
		}
	}
}

// Marker is fieldtree.Salt.WithAliases or fieldtree.Salt.WithWriteOnly.
type Marker func(salt fieldtree.Salt, applied, actual, withStandIns *fieldtree.Node) *fieldtree.Node

// MarkManifests takes the plans of two renders that differ only in that the second had stand-ins. It records what those
// make of each field, so that a later plan, which has only stand-ins, can tell what becomes of it.
func MarkManifests(inv inventory.Inventory, actual, withStandIns *Plan, mark Marker) {
	for _, it := range actual.items {
		record := inv.Records[it.previousID]
		other := withStandIns.byID[it.id]
		if record.Manifest == nil || other == nil || reflect.DeepEqual(other.tracked, it.tracked) {
			continue
		}
		applied := fieldtree.Decode(record.Manifest)
		record.Manifest = mark(fieldtree.Salt(inv.Owner), applied, it.tree(inv.Owner), other.tree(inv.Owner)).Encode()
		inv.Records[it.previousID] = record
	}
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

// undeclaredFields returns the fields that were added by hand to an object that the resource owns.
func (r *run) undeclaredFields(t *task, ignored []object.Path) []diff.Change {
	if !t.hadMode(inventory.Owned) || !managedfields.HasInteractiveWriter(t.live) {
		return nil
	}
	return r.undeclaredTracker(t, ignored).Undeclared(t.previous.Baseline, t.live)
}

func (r *run) undeclaredTracker(t *task, ignored []object.Path) drift.Tracker {
	if t.previous != nil {
		ignored = slices.Concat(ignored, t.previous.HookFields)
	}
	tracker := r.tracker(inventory.Record{Ignored: ignored, Sensitive: t.sensitive})
	tracker.Immutable = immutable.Paths(t.live)
	return tracker
}
