package managedfields

import (
	"regexp"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// interactiveName matches the tools with which people edit objects. It is a list of the known ones, because taking a
// controller for a person would undo its work.
var interactiveName = regexp.MustCompile(`(?i)^(kubectl|oc$|k9s|headlamp|dashboard$|mozilla|node-fetch|curl)`)

func (e Entry) isInteractive() bool {
	return e.subresource() == "" && e.IsManualEdit() && interactiveName.MatchString(e.Manager())
}

// HasInteractiveWriter reports whether AddedByHand may find anything. It parses no field set, so it is cheap.
func HasInteractiveWriter(u *unstructured.Unstructured) bool {
	for _, entry := range Entries(u) {
		if entry.isInteractive() {
			return true
		}
	}
	return false
}

// AddedByHand returns the fields that only people own, and that can be removed without taking anyone else's with them.
// It leaves out the fields that are not in removable, which is the live object's content or a part of it.
func AddedByHand(live *unstructured.Unstructured, removable map[string]any) *fieldpath.Set {
	byHand := fieldpath.NewSet()
	others := fieldpath.NewSet()
	for _, entry := range Entries(live) {
		if entry.isInteractive() {
			byHand = byHand.Union(entry.Fields())
		} else {
			others = others.Union(entry.Fields())
		}
	}
	var staying []fieldpath.Path
	for path := range byHand.All() {
		if _, found := Lookup(removable, path); !found || touches(others, path) {
			staying = append(staying, path.Copy())
		}
	}
	stays := fieldpath.NewSet(staying...).Union(others)
	return filter(byHand, func(path fieldpath.Path) bool {
		for i, element := range path {
			// Removing some of an item's fields could make it invalid, so an added item goes whole or not at all.
			item := path[:i+1]
			if element.FieldName == nil && byHand.Has(item) && !others.Has(item) {
				return !touches(stays, item)
			}
		}
		return !touches(stays, path) && !hasUnownedKeys(live, byHand, path)
	})
}

// hasUnownedKeys reports whether a map has keys that no manager owns, as those that a webhook adds.
func hasUnownedKeys(live *unstructured.Unstructured, owned *fieldpath.Set, path fieldpath.Path) bool {
	value, _ := Lookup(live.Object, path)
	fields, _ := value.(map[string]any)
	ownedKeys := Children(below(owned, path))
	name := path[len(path)-1].FieldName
	isAtomic := len(ownedKeys) == 0 && name != nil && *name != "labels" && *name != "annotations"
	return !isAtomic && len(fields) > len(ownedKeys)
}
