package engine

import (
	"context"
	"maps"
	"slices"

	"github.com/kubewright/terraform-provider-kubewright/internal/diff"
	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/deletion"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/fieldtree"
	"github.com/kubewright/terraform-provider-kubewright/internal/managedfields"
)

// Unfinished is the drift of a resource whose last apply failed.
var Unfinished = drift.Finding{Problem: "the last apply did not finish"}

// Refresh reads the inventory's objects, and returns a finding for each drifted field and missing object.
// No finding holds a value. It records in the inventory what the next plan must know about the live objects.
//
// The policy is that of the last apply. Its ShowValues is true if no value of that apply must be hidden.
func (e *Engine) Refresh(ctx context.Context, inv inventory.Inventory, policy Policy) (
	Result, []drift.Finding, error,
) {
	r := e.newRun(inv, policy)
	r.tasks = r.recordedTasks(inv.IDs())
	if err := r.read(ctx, r.tasks); err != nil {
		return Result{}, nil, err
	}
	r.inventory.Unverified = false
	r.rerunJobsIfAllGone()

	var findings []drift.Finding
	if inv.Unfinished {
		findings = append(findings, Unfinished)
	}
	if r.usesJournal() {
		orphans, err := r.findOrphans(ctx, slices.ContainsFunc(r.tasks, (*task).shouldExist) && inv.Move == nil)
		if err != nil {
			return Result{}, nil, err
		}
		for _, id := range orphans {
			findings = append(findings, drift.Finding{Object: id, Problem: "left by an apply that was killed"})
		}
	}
	for _, t := range r.tasks {
		found := r.findDrift(t)
		r.setRecord(t.id, r.refreshedRecord(t, found))
		findings = append(findings, found...)
	}
	return r.result(), findings, nil
}

func (t *task) shouldExist() bool { return t.hadMode(inventory.Owned) && !t.previous.Expires }

// rerunJobsIfAllGone makes expired Jobs run again if all the other objects are missing too, because the cluster or the
// namespace must then have been recreated.
func (r *run) rerunJobsIfAllGone() {
	expected := filter(r.tasks, (*task).shouldExist)
	if len(expected) == 0 || slices.ContainsFunc(expected, func(t *task) bool { return t.live != nil }) {
		return
	}
	for _, t := range r.tasks {
		t.previous.Expires = false
		r.setRecord(t.id, *t.previous)
	}
}

func (r *run) findDrift(t *task) (findings []drift.Finding) {
	isGone := t.live == nil || t.isTerminating()
	if isGone && t.previous.Expires {
		return nil
	}
	if problem := r.whyLost(t); problem != "" {
		return []drift.Finding{{Object: t.id, Problem: problem}}
	}
	wasLabelled := t.hadMode(inventory.Owned) && t.previous.Digest != "" && !t.previous.Imported
	switch {
	case t.previous.UID != "" && !t.hasRecordedUID():
		findings = append(findings, drift.Finding{Object: t.id, Problem: "deleted and created again"})
	case wasLabelled && ownership.OwnerOf(t.live) != r.inventory.Owner:
		problem := "its label " + ownership.Label + " was removed or changed"
		findings = append(findings, drift.Finding{Object: t.id, Problem: problem})
	}
	changes := r.driftedFields(t)
	if r.RemoveUndeclared {
		changes = append(changes, r.undeclaredFields(t, t.previous.Ignored)...)
	}
	for _, change := range changes {
		by := r.describeManagers(t.live, change.Managers)
		findings = append(findings, drift.Finding{Object: t.id, Field: &change, By: by})
	}
	return findings
}

// whyLost says why the resource no longer has an object, or returns "" if it still has it.
func (r *run) whyLost(t *task) string {
	switch {
	case t.live == nil:
		return "missing"
	case t.isTerminating():
		return "being deleted"
	case !t.hadMode(inventory.Owned) || r.owns(t):
		return ""
	}
	owner := ownership.OwnerOf(t.live)
	release := ownership.ReleaseOf(t.live)
	switch {
	case owner != "" && owner != r.inventory.Owner:
		return "taken over by another resource, with id " + owner
	case release != "":
		return "taken over by the Helm release " + release
	default:
		return "replaced by an object that is not this resource's"
	}
}

// refreshedRecord returns the task's record, updated with the facts about the live object that the next plan needs.
func (r *run) refreshedRecord(t *task, findings []drift.Finding) inventory.Record {
	record := *t.previous
	isGone := t.live == nil || t.isTerminating()
	record.Missing = isGone && !record.Expires
	record.Foreign = !isGone && r.whyLost(t) != ""
	record.Found = nil
	if t.live == nil {
		return record
	}
	record.Kept = r.isKept(t.live)
	if record.UID != "" && !t.hasRecordedUID() { // The record says nothing about a new object's immutable fields.
		record.Digest = ""
	}
	if record.Release == nil && record.Digest != "" && record.Mode == inventory.Owned && r.owns(t) {
		record.Release = new(ownership.ReleaseOf(t.live))
	}
	if record.MayBeOutdated() {
		record.Baseline = r.tracker(record).WithOrder(record.Baseline, r.withoutInjected(t.live))
		record.UndoneRemovals = undoneRemovalsOf(t)
	}
	// Someone else may have set the retention policy, which is not drift.
	if deletion.DeletesItsPVCs(t.live) && !r.isKeptByCoManager(t.live) {
		record.HoldsData = true
	}
	if !isGone && record.Mode != inventory.Used {
		r.recordLiveFields(t, &record, findings)
	}
	return record
}

// recordLiveFields records the live values that differ from the last apply's, so that a plan can show their repair.
func (r *run) recordLiveFields(t *task, record *inventory.Record, findings []drift.Finding) {
	isWhole := record.Digest == "" || record.Foreign || len(r.formerManagers(t)) > 0
	if !isWhole && len(findings) == 0 && record.Manifest != nil {
		return
	}
	declared := fieldtree.Decode(record.Manifest)
	seen := r.observation(t, isWhole)
	isEditedByHand := !isWhole
	for _, finding := range findings {
		if change := finding.Field; change != nil && change.Added {
			seen.ByHand = append(seen.ByHand, change.Path)
		} else if change != nil {
			seen.Drift = append(seen.Drift, *change)
			// Another apply may have written a sensitive value.
			isEditedByHand = isEditedByHand && !slices.ContainsFunc(change.Managers, managedfields.MayBeTerraform)
		}
	}
	if isWhole || declared == nil {
		seen.Applied = r.appliedPaths(t)
	}
	seen.ShowNumbers = isEditedByHand
	switch {
	case t.sensitive:
	case r.inventory.Move != nil && r.inventory.Move.ValuesInState && record.Digest == "":
		seen.Visibility = fieldtree.ShowOnRequest
	case record.Mode == inventory.Shared && len(findings) == 0 && !isWhole: // It is as in the chart's files.
		seen.Visibility = fieldtree.ShowAll
	case declared == nil: // An earlier version applied the object, and promised to keep its values out of state.
	case isEditedByHand && (r.ShowValues || declared.HidesNothing()):
		seen.Visibility.Value = func(path diff.Path, _ any) bool { return !isPassedToProgram(path) }
	}
	tree := r.salt().Observe(declared, seen).Encode()
	if isWhole || len(findings) > 0 {
		record.Found = tree
	} else {
		record.Manifest = tree
	}
}

// isPassedToProgram reports whether a field is one in which people put a password when they edit an object by hand.
func isPassedToProgram(path diff.Path) bool {
	return slices.ContainsFunc(diff.NewPath("env", "args", "command"), func(step diff.Step) bool {
		return slices.Contains(path, step)
	})
}

// observation returns the live object in the form of a manifest, with no value shown.
func (r *run) observation(t *task, isWhole bool) fieldtree.Observation {
	live := withoutBookkeeping(r.withoutInjected(t.live))
	live.SetNamespace("")
	seen := fieldtree.Observation{Live: live.Object, Whole: isWhole}
	seen.Visibility.HideItemNames = t.sensitive
	if isWhole {
		delete(seen.Live, "status")
		seen.Atomic = r.tracker(*t.previous).Paths(t.live, managedfields.Owned(t.live))
		for _, change := range r.undeclaredFields(t, t.previous.Ignored) {
			seen.ByHand = append(seen.ByHand, change.Path)
		}
	}
	return seen
}

// appliedPaths returns the live fields that the next apply removes unless it declares them.
func (r *run) appliedPaths(t *task) []diff.Path {
	tracker := r.tracker(*t.previous)
	fields := managedfields.ApplyEntry(t.live, tracker.Manager).Fields()
	for _, manager := range r.formerManagers(t) {
		fields = fields.Union(managedfields.ApplyEntry(t.live, manager).Fields())
		if r.isCoManager(manager) && t.previous.Digest != "" { // It owns only what it has changed since our apply.
			fields = fields.Union(managedfields.Updated(t.live, manager, slices.Collect(maps.Keys(t.live.Object))...))
		}
		if r.isMovedFrom(t, manager) {
			fields = fields.Union(managedfields.Updated(t.live, manager, movedFields...))
		}
	}
	identity := []diff.Path{diff.NewPath("apiVersion"), diff.NewPath("kind"), diff.NewPath("metadata", "name")}
	return append(tracker.Paths(t.live, fields), identity...)
}

// HasAnyOf reports whether an object in the inventory exists with its recorded UID, which proves that the
// inventory belongs to this cluster. If the inventory has no UIDs, known is false.
func (e *Engine) HasAnyOf(ctx context.Context, inv inventory.Inventory) (found, known bool, _ error) {
	r := e.newRun(inv, Policy{})
	hasUID := func(t *task) bool { return t.previous.UID != "" && !t.previous.Expires }
	tasks := filter(r.recordedTasks(inv.IDs()), hasUID)
	err := r.read(ctx, tasks)
	found = slices.ContainsFunc(tasks, func(t *task) bool { return t.live != nil && t.hasRecordedUID() })
	return found, len(tasks) > 0, err
}
