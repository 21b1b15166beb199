package drift

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/kubewright/terraform-provider-kubewright/internal/diff"
	"github.com/kubewright/terraform-provider-kubewright/internal/managedfields"
)

// owner is a managedFields entry that owns the value being compared, or fields below that value.
type owner struct {
	entry managedfields.Entry
	// fields are the owned fields below the value.
	fields *fieldpath.Set
}

// Compare returns the applied fields that have changed since the baseline was recorded, in a stable order.
func (t Tracker) Compare(baseline *Baseline, live *unstructured.Unstructured) []diff.Change {
	if baseline == nil {
		return nil
	}
	var owners []owner
	for _, entry := range managedfields.Entries(live) {
		owners = append(owners, owner{entry: entry, fields: entry.Fields()})
	}
	return t.compare(baseline, t.withoutIgnored(live), nil, owners)
}

func (t Tracker) compare(baseline *Baseline, value any, path diff.Path, owners []owner) []diff.Change {
	if baseline.Fields == nil {
		return t.compareLeaf(baseline, value, path, owners)
	}
	if value == nil {
		return []diff.Change{{Path: path, Removed: true}}
	}

	changes := t.compareOrder(baseline, value, path)
	childOwners := t.ownersByStepKey(owners)
	for _, key := range slices.Sorted(maps.Keys(baseline.Fields)) {
		child, step := t.follow(value, key)
		changes = append(changes, t.compare(baseline.Fields[key], child, path.Append(step), childOwners[key])...)
	}

	// An applied field that the baseline lacks comes from an apply that was killed before it saved state.
	isApplier := func(o owner) bool { return o.entry.IsApplyBy(t.Manager) }
	for _, key := range slices.Sorted(maps.Keys(childOwners)) {
		if baseline.Fields[key] != nil || !slices.ContainsFunc(childOwners[key], isApplier) {
			continue
		}
		child, step := t.follow(value, key)
		if child != nil {
			changes = append(changes, diff.Change{Path: path.Append(step), Managers: []string{t.Manager}})
		}
	}
	return changes
}

func (t Tracker) compareLeaf(baseline *Baseline, value any, path diff.Path, owners []owner) []diff.Change {
	if Hash(t.Salt, value) == baseline.Hash || t.isFilled(baseline, value, path, owners) {
		return nil
	}
	var managers []string
	for _, o := range owners {
		if !o.fields.Empty() {
			return nil // The map was applied empty, and keys that were added to it are not drift.
		}
		managers = append(managers, o.entry.Manager())
	}
	slices.Sort(managers)
	return []diff.Change{{Path: path, Removed: value == nil, Managers: slices.Compact(managers)}}
}

// ownersByStepKey returns the owners of each child of a value, given the owners of that value.
func (t Tracker) ownersByStepKey(owners []owner) map[string][]owner {
	childOwners := map[string][]owner{}
	for _, o := range owners {
		for _, element := range managedfields.Children(o.fields) {
			key := t.stepKey(element)
			childOwners[key] = append(childOwners[key], owner{entry: o.entry, fields: o.fields.WithPrefix(element)})
		}
	}
	return childOwners
}
