package engine

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
)

// NotApplied is the view of an object that was imported, or whose write got no answer.
const NotApplied = "not applied"

const revisionView = "revision %d"

// Views returns what the plan shows of each object, given what state shows. The names are not
// final, and known is false, if only discovery can tell whether some object has a namespace.
func (p *Plan) Views(before map[string]string) (views map[string]string, known bool) {
	views, known = make(map[string]string, len(p.items)), true
	for _, it := range p.items {
		views[it.id.String()] = p.view(it, before)
		known = known && !it.guessed
	}
	return views, known
}

// view counts revisions. A digest would let a reader of the plan guess a short sensitive value,
// and a provider cannot see which values are sensitive.
func (p *Plan) view(it *item, views map[string]string) string {
	if it.confidential {
		return fmt.Sprintf(revisionView, it.revision())
	}
	if p.declaration.ShowValues {
		shown := it.tracked.DeepCopy()
		shown.SetNamespace(it.id.Namespace)
		return string(canonicalJSON(shown.Object))
	}
	if it.previous == nil {
		return fmt.Sprintf(revisionView, 1)
	}
	before := views[it.previousID.String()]
	if before == it.digest[:16] { // State of schema version 0 may hold a digest.
		return before
	}
	revision := it.previous.Revision
	_, err := fmt.Sscanf(before, revisionView, &revision)
	if err == nil && cmp.Or(it.previous.Planned, it.previous.Digest) == drift.Hash(p.prior.Owner, it.digest) {
		return before
	}
	return fmt.Sprintf(revisionView, revision+1)
}

// ViewsAfter returns the views of what an apply of this plan left, given those from before it.
func (p *Plan) ViewsAfter(inventory Inventory, before map[string]string) map[string]string {
	views := make(map[string]string, len(inventory.Records))
	for id, record := range inventory.Records {
		if record.Digest != "" && before[id.String()] != "" {
			views[id.String()] = before[id.String()]
		} else {
			views[id.String()] = NotApplied
		}
	}
	for _, it := range p.items {
		if inventory.Records[it.id].Digest == drift.Hash(inventory.Owner, it.digest) {
			views[it.id.String()] = p.view(it, before)
		}
	}
	return views
}

// NoteShown records that state shows this plan's objects, where others were applied in their place.
func (p *Plan) NoteShown(inventory Inventory) {
	for _, it := range p.items {
		record := inventory.Records[it.id]
		if record.Digest == "" || it.confidential {
			continue
		}
		record.Planned = drift.Hash(inventory.Owner, it.digest)
		if record.Planned == record.Digest {
			record.Planned = ""
		}
		inventory.Records[it.id] = record
	}
}

// Digest covers the name and content of every object, Secrets included, in any order and spelling.
func (p *Plan) Digest() string {
	digests := make([]string, len(p.items))
	for i, it := range p.items {
		digests[i] = it.namespace + "/" + it.digest
	}
	slices.Sort(digests)
	return digestOf(digests)
}
