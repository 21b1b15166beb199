package managedfields

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// Lookup returns the value at a path of a field set. The value may be null even if it is found.
func Lookup(content map[string]any, path fieldpath.Path) (value any, found bool) {
	value = content
	for _, element := range path {
		if element.FieldName != nil {
			fields, _ := value.(map[string]any)
			if value, found = fields[*element.FieldName]; !found {
				return nil, false
			}
			continue
		}
		items, _ := value.([]any)
		i := slices.IndexFunc(items, func(item any) bool { return selects(element, item) })
		if i < 0 {
			return nil, false
		}
		value = items[i]
	}
	return value, true
}

// Parent returns the map that holds the last field of a path, or nil if there is none.
func Parent(content map[string]any, path fieldpath.Path) map[string]any {
	parent, _ := Lookup(content, path[:len(path)-1])
	fields, _ := parent.(map[string]any)
	return fields
}

// Emptied returns the maps and lists that are empty in the content, and whose live keys or items only the manager owns.
func Emptied(live, content *unstructured.Unstructured, manager string) (paths []fieldpath.Path) {
	var visit func(applied *fieldpath.Set, parent fieldpath.Path)
	visit = func(applied *fieldpath.Set, parent fieldpath.Path) {
		for element := range applied.Children.All() {
			path := append(slices.Clip(parent), element)
			isOthers := func(e Entry) bool { return !e.IsApplyBy(manager) && !below(e.Fields(), path).Empty() }
			switch declared, _ := Lookup(content.Object, path); {
			case declared == nil || declared == "":
			case !object.IsEmpty(declared):
				visit(applied.WithPrefix(element), path)
			case element.FieldName != nil && !slices.ContainsFunc(Entries(live), isOthers):
				paths = append(paths, path)
			}
		}
	}
	visit(ApplyEntry(live, manager).Fields(), nil)
	return paths
}
