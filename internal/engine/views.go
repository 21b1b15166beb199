package engine

import (
	"slices"

	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
)

// Views returns what the plan shows of each object. The names are not final, and known is false,
// if only discovery can tell whether some object has a namespace.
func (p *Plan) Views() (views map[string]string, known bool) {
	views, known = make(map[string]string, len(p.items)), true
	for _, it := range p.items {
		views[it.id.String()] = it.view(p.declaration.ShowValues)
		known = known && !it.guessed
	}
	return views, known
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
			views[it.id.String()] = it.view(p.declaration.ShowValues)
		}
	}
	return views
}

// NotApplied is the view of an object that was imported, or whose write got no answer.
const NotApplied = "not applied"

// Digest covers the name and content of every object, Secrets included, in any order and spelling.
func (p *Plan) Digest() string {
	digests := make([]string, len(p.items))
	for i, it := range p.items {
		digests[i] = it.namespace + "/" + it.digest
	}
	slices.Sort(digests)
	return digestOf(digests)
}
