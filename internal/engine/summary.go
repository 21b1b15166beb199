package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/changeset"
	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/planned"
	"github.com/kubewright/terraform-provider-kubewright/internal/fieldtree"
	"github.com/kubewright/terraform-provider-kubewright/internal/manifest"
)

// This file has what a plan shows: the changes, and a summary of each object for the attribute `objects`.

// Changes returns what an apply will do to each object. It fails if on_immutable forbids that.
func (p *Plan) Changes() (changeset.Set, error) {
	planner := planned.Planner{
		Prior:           p.prior,
		Options:         fieldtree.Options{RemoveByHand: p.policy.RemoveUndeclared, Reveal: p.policy.ShowValues},
		IfExists:        p.policy.IfExists,
		Keep:            p.policy.Keep,
		OwnImported:     p.policy.OwnImported,
		FailOnImmutable: p.policy.FailOnImmutable,
	}
	// A nil engine knows only the built-in kinds, so the result is the same with and without a cluster.
	guards := (*Engine)(nil).newRun(p.prior, p.policy)
	var errs []error
	for _, it := range p.items {
		errs = append(errs, planner.Write(planned.Object{
			ID:                it.id,
			Mode:              modeOfRole[it.role],
			Record:            it.previous,
			Manifest:          sync.OnceValue(func() *fieldtree.Node { return it.tree(p.prior.Owner) }),
			Ignored:           it.ignored,
			NoLongerIgnored:   it.noLongerIgnored(),
			Changed:           !it.isAsShown(p.prior.Owner),
			WriteOnly:         it.writeOnlyVersion != nil,
			ChangedImmutables: it.changedImmutables(p.prior.Owner),
			ForcesRecreation:  it.forcesRecreation,
			MayRecreate:       func(fields []string) bool { return guards.mayRecreate(it, fields) },
		}))
		if it.mayBeAbsent {
			planner.Doubt(it.id, it.previous != nil)
		}
	}
	for _, id := range p.pruned {
		planner.Prune(id)
	}
	planner.AddStopped()
	return planner.Set, errors.Join(errs...)
}

var modeOfRole = map[Role]inventory.Mode{
	Own: inventory.Owned, Patch: inventory.Patched, Share: inventory.Shared, Ensure: inventory.Used,
}

// Repairs declares the owned objects that an apply may change without a new manifest, as last applied. Their plan is
// only good for Plan.Changes, because an inventory does not hold all values.
func Repairs(inv inventory.Inventory) (objects []Object) {
	for _, id := range inv.IDs() {
		record := inv.Records[id]
		mayChange := record.Found != nil || len(record.Ignored) > 0 || slices.Contains(inv.Drifted, id)
		if record.Mode != inventory.Owned || !mayChange {
			continue
		}
		name := &unstructured.Unstructured{}
		name.SetGroupVersionKind(id.GroupKind().WithVersion(record.Version))
		name.SetNamespace(id.Namespace)
		name.SetName(id.Name)
		recorded := cmp.Or(fieldtree.Decode(record.Manifest), record.LastSeen(), &fieldtree.Node{})
		objects = append(objects, Object{Document: manifest.Document{Object: name}, recorded: recorded})
	}
	return objects
}

// NotApplied is the summary of an object that was imported, or whose apply got no response.
const NotApplied = "not applied"

const revisionSummary = "revision %d"

// Summaries returns the planned summaries, given the summaries in state. If known is false, the keys are not final,
// because only discovery can tell whether some object is namespaced, or only the apply whether it is declared.
func (p *Plan) Summaries(before map[string]string) (summaries map[string]string, known bool) {
	summaries = make(map[string]string, len(p.items))
	for _, it := range p.items {
		summaries[it.id.String()] = p.summary(it, before)
	}
	return summaries, !slices.ContainsFunc(p.items, func(it *item) bool { return it.scopeUnknown || it.mayBeAbsent })
}

// summary counts revisions instead of showing a digest. A digest would let a reader of the plan guess a
// short sensitive value, and a provider cannot see which values are sensitive.
func (p *Plan) summary(it *item, summaries map[string]string) string {
	switch {
	case p.policy.ShowValues && !it.sensitive:
		return p.manifestSummary(it)
	case it.previous == nil, it.sensitive && it.previous.Digest == "":
		return fmt.Sprintf(revisionSummary, it.revision())
	}
	before := summaries[it.previousID.String()]
	if !it.sensitive && before == it.digest[:16] { // State of schema version 0 may hold a digest.
		return before
	}
	// Count on from the revision in state, which the user last saw. The record's revision may differ from it.
	revision := it.previous.Revision
	_, err := fmt.Sscanf(before, revisionSummary, &revision)
	if (err == nil || it.sensitive) && it.previous.Digest != "" && it.isAsShown(p.prior.Owner) {
		return fmt.Sprintf(revisionSummary, revision)
	}
	return fmt.Sprintf(revisionSummary, revision+1)
}

func (p *Plan) manifestSummary(it *item) string {
	shown := it.tracked.DeepCopy()
	if it.isMasked {
		salt := fieldtree.Salt(p.prior.Owner)
		tree := salt.Build(shown.Object, nil, it.visibility)
		if it.alternative != nil {
			other, _ := it.track(it.alternative)
			tree = salt.Either(tree, salt.Build(other.Object, nil, it.visibility))
		}
		shown.Object, _ = tree.JSON().(map[string]any)
	}
	shown.SetNamespace(it.id.Namespace)
	return string(canonicalJSON(shown.Object))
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

// RecordedSummary returns the summary of an object that no plan has shown.
func RecordedSummary(record inventory.Record) string {
	if record.Digest == "" {
		return NotApplied
	}
	return fmt.Sprintf(revisionSummary, record.Revision)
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
		} else {
			record.Manifest = it.tree(inv.Owner).Encode()
		}
		inv.Records[it.id] = record
	}
}
