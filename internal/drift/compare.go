package drift

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Change is a declared field that no longer has its value.
type Change struct {
	Path    string
	Removed bool
	// Managers own the field now. The server keeps no record of who removed one.
	Managers []string
}

func (c Change) String() string {
	switch {
	case c.Removed:
		return c.Path + " was removed"
	case len(c.Managers) == 0:
		return c.Path + " was changed"
	default:
		return c.Path + " was changed by " + strings.Join(c.Managers, ", ")
	}
}

// Compare returns the changes since the baseline, in a stable order.
func (t Tracker) Compare(baseline *Baseline, live *unstructured.Unstructured) []Change {
	if baseline == nil {
		return nil
	}
	return t.compare(baseline, t.withoutIgnored(live), "", ownersOf(live))
}

func (t Tracker) compare(baseline *Baseline, value any, path string, owners []owner) []Change {
	if baseline.Fields == nil {
		// What others put into a map that we declared empty is theirs.
		if Hash(t.Salt, value) == baseline.Hash || slices.ContainsFunc(owners, func(o owner) bool { return o.fields.hasChildren() }) {
			return nil
		}
		return []Change{{Path: path, Removed: value == nil, Managers: managers(owners)}}
	}
	if value == nil {
		return []Change{{Path: path, Removed: true}}
	}

	var changes []Change
	ownersBelow := t.byStep(owners)
	for _, step := range slices.Sorted(maps.Keys(baseline.Fields)) {
		below, written := t.follow(value, step)
		changes = append(changes, t.compare(baseline.Fields[step], below, path+written, ownersBelow[step])...)
	}
	// A field of ours that the baseline lacks is from an apply that was killed before it saved state.
	for _, step := range slices.Sorted(maps.Keys(ownersBelow)) {
		if baseline.Fields[step] == nil && slices.ContainsFunc(ownersBelow[step], func(o owner) bool { return o.applies(t.Manager) }) {
			if below, written := t.follow(value, step); below != nil {
				changes = append(changes, Change{Path: path + written, Managers: []string{t.Manager}})
			}
		}
	}
	return changes
}

func (t Tracker) byStep(owners []owner) map[string][]owner {
	below := map[string][]owner{}
	for _, o := range owners {
		for key, fields := range o.fields.children() {
			step := t.stepFor(key)
			o.fields = fields
			below[step] = append(below[step], o)
		}
	}
	return below
}

func managers(owners []owner) []string {
	var names []string
	for _, o := range owners {
		names = append(names, o.manager)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
