package engine

import (
	"context"
	"slices"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/deletion"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
)

// UnfinishedLine is the drift of a resource whose last apply failed.
const UnfinishedLine = "the last apply did not finish"

// Refresh returns one line for each drifted field and missing object. No line holds a value.
func (e *Engine) Refresh(ctx context.Context, inventory Inventory, policy Policy) (Result, []string, error) {
	r := e.newRun(inventory, policy)
	r.tasks = r.tasksFor(inventory.IDs())
	if err := r.survey(ctx, r.tasks); err != nil {
		return Result{}, nil, err
	}
	r.inventory.Unverified = false
	lines := []string{}
	if inventory.Unfinished {
		lines = append(lines, UnfinishedLine)
	}
	r.reviveIfAllIsGone()
	if r.Release == "" {
		shouldExist := slices.ContainsFunc(r.tasks, func(t *task) bool { return t.previous.Mode == Owned && !t.previous.Expires })
		orphans, err := r.findOrphans(ctx, shouldExist && inventory.Move == nil)
		if err != nil {
			return Result{}, nil, err
		}
		for _, id := range orphans {
			lines = append(lines, id.String()+": "+orphanFinding)
		}
	}
	for _, t := range r.tasks {
		for _, finding := range r.inspect(t) {
			lines = append(lines, t.id.String()+": "+finding)
		}
		if t.live != nil {
			r.remember(t.id, r.refreshed(t))
		}
	}
	return r.result(), lines, nil
}

// IsOn reports whether any of the very objects in an inventory exists, which shows that this is their cluster.
// If the inventory has no UID to go by, known is false.
func (e *Engine) IsOn(ctx context.Context, inventory Inventory) (found, known bool, _ error) {
	r := e.newRun(inventory, Policy{})
	tasks := filter(r.tasksFor(inventory.IDs()), func(t *task) bool { return t.previous.UID != "" && !t.previous.Expires })
	err := r.survey(ctx, tasks)
	return slices.ContainsFunc(tasks, func(t *task) bool { return t.live != nil && t.isSameObject() }), len(tasks) > 0, err
}

// refreshed returns a record with what a plan must know of the live object.
func (r *run) refreshed(t *task) Record {
	record := *t.previous
	if record.UID != "" && !t.isSameObject() { // What we declared says nothing of a namesake's immutable fields.
		record.Digest = ""
	}
	if record.Release == nil && record.Digest != "" && record.Mode == Owned && r.owns(t) {
		record.Release = new(ownership.ReleaseOf(t.live))
	}
	if deletion.DeletesItsClaims(t.live) && !r.isKeptByPartner(t.live) { // Others may have set that, which is no drift.
		record.HoldsData = true
	}
	return record
}

func (r *run) inspect(t *task) (findings []string) {
	switch record := t.previous; {
	case (t.live == nil || t.isTerminating()) && record.Expires:
		return nil
	case t.live == nil:
		return []string{"missing"}
	case t.isTerminating():
		return []string{"being deleted"}
	case record.Mode == Owned && !r.owns(t) && ownership.OwnerOf(t.live) != "" && ownership.OwnerOf(t.live) != r.inventory.Owner:
		return []string{"taken over by another resource, with id " + ownership.OwnerOf(t.live)}
	case record.Mode == Owned && !r.owns(t) && ownership.ReleaseOf(t.live) != "":
		return []string{"taken over by the Helm release " + ownership.ReleaseOf(t.live)}
	case record.Mode == Owned && !r.owns(t):
		return []string{"replaced by an object that is not this resource's"}
	case record.UID != "" && !t.isSameObject():
		findings = append(findings, "deleted and created again")
	case record.Mode == Owned && record.Digest != "" && !record.Imported && ownership.OwnerOf(t.live) != r.inventory.Owner:
		findings = append(findings, "its label "+ownership.Label+" was removed or changed")
	}
	for _, change := range r.drifted(t) {
		findings = append(findings, change.String())
	}
	return findings
}
