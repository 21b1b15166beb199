package engine

import (
	"context"
	"slices"

	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/deletion"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
)

// Unfinished is the drift of a resource whose last apply failed.
var Unfinished = drift.Finding{Problem: "the last apply did not finish"}

// Refresh reads the inventory's objects, and returns a finding for each drifted field and missing object.
// No finding holds a value. The co-manager may be nil.
func (e *Engine) Refresh(ctx context.Context, inv inventory.Inventory, coManager CoManager) (
	Result, []drift.Finding, error,
) {
	r := e.newRun(inv, Policy{CoManager: coManager})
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
		findings = append(findings, r.findDrift(t)...)
		if t.live != nil {
			r.setRecord(t.id, r.refreshedRecord(t))
		}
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
	for _, change := range r.driftedFields(t) {
		findings = append(findings, drift.Finding{Object: t.id, Field: &change})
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
func (r *run) refreshedRecord(t *task) inventory.Record {
	record := *t.previous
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
	return record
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
