package managedfields

import (
	"slices"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// Children returns the first element of every path in a set, without duplicates. The set's WithPrefix method
// returns the fields below such an element.
func Children(fields *fieldpath.Set) []fieldpath.PathElement {
	var elements []fieldpath.PathElement
	for element := range fields.Members.All() {
		elements = append(elements, element)
	}
	for element := range fields.Children.All() {
		if !fields.Members.Has(element) {
			elements = append(elements, element)
		}
	}
	return elements
}

// below returns the part of a set that is below a path.
func below(fields *fieldpath.Set, path fieldpath.Path) *fieldpath.Set {
	for _, element := range path {
		fields = fields.WithPrefix(element)
	}
	return fields
}

// touches reports whether a set contains the path or any field below it.
func touches(fields *fieldpath.Set, path fieldpath.Path) bool {
	return fields.Has(path) || !below(fields, path).Empty()
}

// filter returns the paths of a set for which keep is true.
func filter(fields *fieldpath.Set, keep func(fieldpath.Path) bool) *fieldpath.Set {
	kept := fieldpath.NewSet()
	for path := range fields.All() {
		if keep(path) {
			kept.Insert(path)
		}
	}
	return kept
}

// within returns the paths of a set that start with one of the top-level fields.
func within(fields *fieldpath.Set, names []string) *fieldpath.Set {
	return filter(fields, func(path fieldpath.Path) bool {
		return path[0].FieldName != nil && slices.Contains(names, *path[0].FieldName)
	})
}
