package fieldtree

import (
	"github.com/kubewright/terraform-provider-kubewright/internal/diff"
)

// Witness is a set of objects that were made without the inputs that must stay secret. A value that one of them has in
// the same place cannot reveal those inputs, whatever was done with them. The zero value is empty.
//
// A place is a kind and a path. Names of objects and list items do not count, because they may come from the inputs.
type Witness struct {
	children map[string]*Witness
	values   map[any]bool
	// names has every map key and item name. Only the root uses it.
	names map[string]bool
}

// Add adds an object of a kind. It leaves out the values that skip selects, if skip is not nil.
func (w *Witness) Add(kind string, content map[string]any, skip func(value any) bool) {
	if w.names == nil {
		w.names = map[string]bool{}
	}
	var add func(place *Witness, field string, value any)
	add = func(place *Witness, field string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for name, child := range value {
				w.names[name] = true
				add(place.child(name), name, child)
			}
		case []any:
			for i, item := range value {
				step := stepTo(item, i)
				if named, ok := step.(diff.KeyedItem); ok {
					w.names[named.Value.(string)] = true
				}
				add(place.child(itemKey(field, step)), "", item)
			}
		default:
			if skip == nil || !skip(value) {
				place.addValue(value)
			}
		}
	}
	add(w.child(kind), "", content)
}

func (w *Witness) child(key string) *Witness {
	if w.children == nil {
		w.children = map[string]*Witness{}
	}
	if w.children[key] == nil {
		w.children[key] = &Witness{}
	}
	return w.children[key]
}

func (w *Witness) addValue(value any) {
	if w.values == nil {
		w.values = map[any]bool{}
	}
	w.values[value] = true
}

// itemKey is the same for all items of a list, except for environment variables, whose names say what their values are.
func itemKey(list string, step diff.Step) string {
	if named, ok := step.(diff.KeyedItem); ok && list == "env" {
		return named.Value.(string)
	}
	return ""
}

// Has reports whether an object of the kind has the value in that place.
func (w *Witness) Has(kind string, path diff.Path, value any) bool {
	place := w.children[kind]
	for i, step := range path {
		if place == nil {
			return false
		}
		key, isField := step.(diff.Field)
		if !isField {
			key = diff.Field(itemKey(path[:i].LastField(), step))
		}
		place = place.children[string(key)]
	}
	return place != nil && place.values[value]
}

// HasName reports whether any object has the text as a map key or as the name of a list item.
func (w *Witness) HasName(name string) bool { return w.names[name] }
