package managedfields

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// NarrowUpdates edits the object so that the manager's Update entries own only the given top-level fields.
func NarrowUpdates(u *unstructured.Unstructured, manager string, fields ...string) {
	isKept := func(path fieldpath.Path) bool {
		name := path[0].FieldName
		return name != nil && slices.Contains(fields, *name)
	}
	for _, entry := range Entries(u) {
		if entry.Manager() == manager && entry.operation() == "Update" && entry.subresource() == "" {
			entry.setFields(filter(entry.Fields(), isKept))
		}
	}
}

// SoleOwnership returns a new value for metadata.managedFields in which the manager is the only owner of the fields
// that it has applied. It returns nil if no field is shared. A shared field would stay in the object after the manager
// stops applying it.
func SoleOwnership(u *unstructured.Unstructured, manager string) []any {
	applied := ApplyEntry(u, manager).Fields()
	entries := Entries(u.DeepCopy())
	shared := removeFromOthers(entries, manager, func(owned *fieldpath.Set) *fieldpath.Set {
		// A leaf above an applied field, such as the map that holds it, counts as shared too.
		leaves := filter(owned.Leaves(), func(path fieldpath.Path) bool { return touches(applied, path) })
		return owned.Intersection(applied).Union(leaves)
	})
	if shared.Empty() {
		return nil
	}
	return toList(entries)
}

// Transfer returns a new value for metadata.managedFields in which the selected fields of other entries have moved
// to the manager's Apply entry, or nil if no other entry owns a selected field.
func Transfer(u *unstructured.Unstructured, manager string, selected func(fieldpath.Path) bool) []any {
	entries := Entries(u.DeepCopy())
	moved := removeFromOthers(entries, manager, func(owned *fieldpath.Set) *fieldpath.Set {
		return filter(owned, func(path fieldpath.Path) bool {
			// A list item moves even if some of its fields stay, but a map stays with the owner of its keys.
			isItem := path[len(path)-1].FieldName == nil
			return selected(path) && (isItem || below(owned, path).Empty())
		})
	})
	if moved.Empty() {
		return nil
	}
	applied := Entry{
		"manager":    manager,
		"operation":  "Apply",
		"apiVersion": u.GetAPIVersion(),
		"fieldsType": "FieldsV1",
	}
	applied.setFields(ApplyEntry(u, manager).Fields().Union(moved))
	entries = slices.DeleteFunc(entries, func(entry Entry) bool { return entry.IsApplyBy(manager) })
	return toList(append(entries, applied))
}

// removeFromOthers removes the fields that choose picks from each entry, and returns all removed fields.
// It skips the manager's Apply entry and the entries for subresources.
func removeFromOthers(entries []Entry, manager string, choose func(*fieldpath.Set) *fieldpath.Set) *fieldpath.Set {
	removed := fieldpath.NewSet()
	for _, entry := range entries {
		if entry.IsApplyBy(manager) || entry.subresource() != "" {
			continue
		}
		owned := entry.Fields()
		chosen := choose(owned)
		if !chosen.Empty() {
			entry.setFields(owned.Difference(chosen))
			removed = removed.Union(chosen)
		}
	}
	return removed
}

// toList returns the entries as a value for metadata.managedFields, without the entries that own no fields.
func toList(entries []Entry) []any {
	var list []any
	for _, entry := range entries {
		if entry.hasFields() {
			list = append(list, map[string]any(entry))
		}
	}
	return list
}
