package managedfields

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// Manages reports whether the manager has applied fields to the object. It parses no field set, so it is cheap.
func Manages(u *unstructured.Unstructured, manager string) bool {
	return ApplyEntry(u, manager)["fieldsV1"] != nil
}

// Managers returns the field managers that have written the object itself, not a subresource. It parses no field
// set, so it is cheap.
func Managers(u *unstructured.Unstructured) []string {
	var managers []string
	for _, entry := range Entries(u) {
		if entry.subresource() == "" {
			managers = append(managers, entry.Manager())
		}
	}
	return managers
}

// ManagersWithSameFields returns the other field managers that have applied exactly the same fields as the manager.
func ManagersWithSameFields(u *unstructured.Unstructured, manager string) []string {
	applied := ApplyEntry(u, manager)
	if applied == nil {
		return nil
	}
	fields := applied.Fields()
	var managers []string
	for _, entry := range Entries(u) {
		other := entry.Manager()
		if other != manager && entry.IsApplyBy(other) && entry.Fields().Equals(fields) {
			managers = append(managers, other)
		}
	}
	return managers
}

// Owns reports whether the manager has applied the field at the path, or any field below it.
func Owns(u *unstructured.Unstructured, manager string, path fieldpath.Path) bool {
	return touches(ApplyEntry(u, manager).Fields(), path)
}

// Updated returns the fields that the manager's Update entries own within the given top-level fields.
func Updated(u *unstructured.Unstructured, manager string, fields ...string) *fieldpath.Set {
	updated := fieldpath.NewSet()
	for _, entry := range Entries(u) {
		if entry.isUpdateBy(manager) {
			updated = updated.Union(within(entry.Fields(), fields))
		}
	}
	return updated
}

// OwnersAt returns the sorted names of the field managers that own the field at the path, or any field below it.
// Unlike Owns, it also counts updates and writes to subresources.
func OwnersAt(u *unstructured.Unstructured, path fieldpath.Path) []string {
	var managers []string
	for _, entry := range Entries(u) {
		if touches(entry.Fields(), path) {
			managers = append(managers, entry.Manager())
		}
	}
	slices.Sort(managers)
	return slices.Compact(managers)
}

// EntriesOfOthers returns the entries for the object itself, except for the given managers' entries. It also returns
// every entry for the scale subresource, because an autoscaler writes under the name of kube-controller-manager.
func EntriesOfOthers(u *unstructured.Unstructured, except ...string) []map[string]any {
	var entries []map[string]any
	for _, entry := range Entries(u) {
		isOther := entry.subresource() == "" && !slices.Contains(except, entry.Manager())
		if isOther || entry.subresource() == "scale" {
			entries = append(entries, entry)
		}
	}
	return entries
}

// Owned returns the fields that any manager owns.
func Owned(u *unstructured.Unstructured) *fieldpath.Set {
	owned := fieldpath.NewSet()
	for _, entry := range Entries(u) {
		owned = owned.Union(entry.Fields())
	}
	return owned
}
