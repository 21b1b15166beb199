package engine

import (
	"context"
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

// refreshed returns a record with what a plan must know of the live object.
func (r *run) refreshed(t *task) Record {
	record := *t.previous
	if record.UID != "" && !t.isSameObject() { // What we declared says nothing of a namesake's immutable fields.
		record.Digest = ""
	}
	if takesClaimsAlong(t.live) && !r.isKeptByPartner(t.live) { // Others may have set that, which is no drift.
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
	case record.Mode == Owned && !r.owns(t) && ownerOf(t.live) != "":
		return []string{"taken over by another resource, with id " + ownerOf(t.live)}
	case record.Mode == Owned && !r.owns(t):
		return []string{"replaced by an object that is not this resource's"}
	case record.UID != "" && !t.isSameObject():
		findings = append(findings, "deleted and created again")
	case record.Mode == Owned && record.Digest != "" && !record.Imported && ownerOf(t.live) != r.inventory.Owner:
		findings = append(findings, "its label "+OwnerLabel+" was removed or changed")
	}
	for _, change := range r.drifted(t) {
		findings = append(findings, change.String())
	}
	return findings
}
