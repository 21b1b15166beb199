package managedfields

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// NarrowUpdates edits the object so that the manager's Update entries own only the given top-level fields.
func NarrowUpdates(u *unstructured.Unstructured, manager string, fields ...string) {
	for _, entry := range Entries(u) {
		if entry.isUpdateBy(manager) {
			entry.setFields(within(entry.Fields(), fields))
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
	return addToApplied(u, entries, manager, moved)
}

// Reclaim is like Transfer, but takes fields only from manual edits, including those of the scale subresource. A map
// moves too if all of its keys do, so that an apply leaves no empty map behind.
func Reclaim(u *unstructured.Unstructured, manager string, selected func(fieldpath.Path) bool) []any {
	entries := Entries(u.DeepCopy())
	moved := fieldpath.NewSet()
	for _, entry := range entries {
		if !entry.IsManualEdit() {
			continue
		}
		owned := entry.Fields()
		kept := filter(owned, func(path fieldpath.Path) bool { return !selected(path) })
		chosen := filter(owned.Difference(kept), func(path fieldpath.Path) bool {
			isItem := path[len(path)-1].FieldName == nil
			return isItem || below(kept, path).Empty()
		})
		if !chosen.Empty() {
			entry.setFields(owned.Difference(chosen))
			moved = moved.Union(chosen)
		}
	}
	return addToApplied(u, entries, manager, moved)
}

// addToApplied returns the entries with more fields in the manager's Apply entry, or nil if there are none to add.
func addToApplied(u *unstructured.Unstructured, entries []Entry, manager string, fields *fieldpath.Set) []any {
	if fields.Empty() {
		return nil
	}
	return withApplied(u, entries, manager, ApplyEntry(u, manager).Fields().Union(fields))
}

func withApplied(u *unstructured.Unstructured, entries []Entry, manager string, fields *fieldpath.Set) []any {
	entries = slices.DeleteFunc(entries, func(entry Entry) bool { return entry.IsApplyBy(manager) })
	return toList(append(entries, newEntry(manager, "Apply", u.GetAPIVersion(), fields)))
}

// HandOver returns a new value for metadata.managedFields in which a field has moved from the manager's Apply entry to
// another manager. The field then stays when the first manager stops applying it.
func HandOver(u *unstructured.Unstructured, manager, successor string, path fieldpath.Path) []any {
	field := fieldpath.NewSet(path)
	entries := slices.DeleteFunc(Entries(u), func(entry Entry) bool { return entry.Manager() == successor })
	entries = append(entries, newEntry(successor, "Update", u.GetAPIVersion(), field))
	return withApplied(u, entries, manager, ApplyEntry(u, manager).Fields().Difference(field))
}

// identity holds the fields that the server never records as anyone's.
var identity = fieldpath.NewSet(
	fieldpath.MakePathOrDie("apiVersion"),
	fieldpath.MakePathOrDie("kind"),
	fieldpath.MakePathOrDie("metadata"),
	fieldpath.MakePathOrDie("metadata", "name"),
	fieldpath.MakePathOrDie("metadata", "namespace"),
	fieldpath.MakePathOrDie("metadata", "resourceVersion"),
	fieldpath.MakePathOrDie("metadata", "uid"),
)

// AsApplied returns a new value for metadata.managedFields in which the writer's entries are gone, and the manager has
// applied exactly the given fields.
func AsApplied(u *unstructured.Unstructured, writer, manager string, fields *fieldpath.Set) []any {
	entries := slices.DeleteFunc(Entries(u), func(entry Entry) bool { return entry.Manager() == writer })
	return withApplied(u, entries, manager, fields.Difference(identity))
}

// ReplaceVersion returns a new value for metadata.managedFields in which the entries of one API version name another.
// Each manager keeps its fields.
func ReplaceVersion(u *unstructured.Unstructured, from, to string) []any {
	var entries []Entry
	for _, entry := range Entries(u.DeepCopy()) {
		if entry.APIVersion() == from {
			entry["apiVersion"] = to
		}
		i := slices.IndexFunc(entries, func(other Entry) bool {
			return other.Manager() == entry.Manager() && other.APIVersion() == entry.APIVersion() &&
				other.operation() == entry.operation() && other.subresource() == entry.subresource()
		})
		if i < 0 {
			entries = append(entries, entry)
		} else { // The server would keep only one of the two.
			entries[i].setFields(entries[i].Fields().Union(entry.Fields()))
		}
	}
	return toList(entries)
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
