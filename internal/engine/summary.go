package engine

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
)

// A summary is the text that stands for one object in a resource's `objects` attribute.

// NotApplied is the summary of an object that was imported, or whose apply got no response.
const NotApplied = "not applied"

const revisionSummary = "revision %d"

// Summaries returns the planned summaries, given the summaries in state. If known is false, the keys are not final,
// because only discovery can tell whether some object is namespaced.
func (p *Plan) Summaries(before map[string]string) (summaries map[string]string, known bool) {
	summaries = make(map[string]string, len(p.items))
	for _, it := range p.items {
		summaries[it.id.String()] = p.summary(it, before)
	}
	return summaries, !slices.ContainsFunc(p.items, func(it *item) bool { return it.scopeUnknown })
}

// summary counts revisions instead of showing a digest. A digest would let a reader of the plan guess a
// short sensitive value, and a provider cannot see which values are sensitive.
func (p *Plan) summary(it *item, summaries map[string]string) string {
	switch {
	case it.sensitive:
		return fmt.Sprintf(revisionSummary, it.revision())
	case p.policy.ShowValues:
		shown := it.tracked.DeepCopy()
		shown.SetNamespace(it.id.Namespace)
		return string(canonicalJSON(shown.Object))
	case it.previous == nil:
		return fmt.Sprintf(revisionSummary, 1)
	}
	before := summaries[it.previousID.String()]
	if before == it.digest[:16] { // State of schema version 0 may hold a digest.
		return before
	}
	// Count on from the revision in state, which the user last saw. The record's revision may differ from it.
	revision := it.previous.Revision
	_, err := fmt.Sscanf(before, revisionSummary, &revision)
	if err == nil && cmp.Or(it.previous.Planned, it.previous.Digest) == drift.Hash(p.prior.Owner, it.digest) {
		return before
	}
	return fmt.Sprintf(revisionSummary, revision+1)
}

// SummariesAfter returns the summaries for the inventory that an apply of this plan returned. After a failure, the
// summaries describe the objects on the cluster, not the planned objects.
func (p *Plan) SummariesAfter(inv inventory.Inventory, before map[string]string) map[string]string {
	summaries := NotAppliedSummaries(inv)
	for id, record := range inv.Records {
		if record.Digest != "" && before[id.String()] != "" {
			summaries[id.String()] = before[id.String()]
		}
	}
	for _, it := range p.items {
		if inv.Records[it.id].Digest == drift.Hash(inv.Owner, it.digest) {
			summaries[it.id.String()] = p.summary(it, before)
		}
	}
	return summaries
}

// NotAppliedSummaries returns NotApplied for each object in the inventory.
func NotAppliedSummaries(inv inventory.Inventory) map[string]string {
	summaries := make(map[string]string, len(inv.Records))
	for id := range inv.Records {
		summaries[id.String()] = NotApplied
	}
	return summaries
}

// RecordAsShown records in the inventory that state shows this plan's manifests, although different manifests were
// applied. That happens when the applied manifests were adapted to the operator's installed version.
func (p *Plan) RecordAsShown(inv inventory.Inventory) {
	for _, it := range p.items {
		record := inv.Records[it.id]
		if record.Digest == "" || it.sensitive {
			continue
		}
		record.Planned = drift.Hash(inv.Owner, it.digest)
		if record.Planned == record.Digest {
			record.Planned = ""
		}
		inv.Records[it.id] = record
	}
}
