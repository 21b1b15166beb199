package managedfields

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"
)

// Fill copies the fields that the entries own from live into content. It never overwrites a value in content.
func Fill(content, live *unstructured.Unstructured, entries []map[string]any) {
	for _, entry := range entries {
		fillMap(Entry(entry).Fields(), content.Object, live.Object)
	}
}

// fill returns the declared value, which may be nil, with the live values of the owned fields added.
// An empty set means that the value is owned as a whole.
func fill(owned *fieldpath.Set, declared, live any) any {
	if owned.Empty() {
		if declared == nil {
			return runtime.DeepCopyJSONValue(live)
		}
		return declared
	}
	switch live := live.(type) {
	case map[string]any:
		return fillMap(owned, declared, live)
	case []any:
		return fillList(owned, declared, live)
	default:
		return declared
	}
}

func fillMap(owned *fieldpath.Set, declared any, live map[string]any) any {
	content, isMap := declared.(map[string]any)
	if !isMap {
		content = map[string]any{}
	}
	for _, element := range Children(owned) {
		if element.FieldName == nil {
			continue
		}
		name := *element.FieldName
		filled := fill(owned.WithPrefix(element), content[name], live[name])
		if filled != nil {
			content[name] = filled
		}
	}
	if len(content) == 0 {
		return declared
	}
	return content
}

// fillList appends missing items in the order of the live list.
func fillList(owned *fieldpath.Set, declared any, live []any) any {
	items, _ := declared.([]any)
	elements := Children(owned)
	for _, liveItem := range live {
		for _, element := range elements {
			if !selects(element, liveItem) {
				continue
			}
			i := slices.IndexFunc(items, func(item any) bool { return selects(element, item) })
			switch {
			case i >= 0:
				items[i] = fill(owned.WithPrefix(element), items[i], liveItem)
			case owned.Members.Has(element): // Owning only a field of an item does not bring the item back.
				items = append(items, runtime.DeepCopyJSONValue(liveItem))
			}
		}
	}
	if len(items) == 0 {
		return declared
	}
	return items
}

// selects reports whether a path element identifies the list item.
func selects(element fieldpath.PathElement, item any) bool {
	switch {
	case element.Value != nil:
		return value.Equals(*element.Value, value.NewValueInterface(item))
	case element.Key != nil:
		return hasKey(item, *element.Key)
	default:
		return false
	}
}

// hasKey reports whether a list item has the key. A declared item may omit part of its key, such as a port's
// protocol, because the API server defaults it.
func hasKey(item any, key value.FieldList) bool {
	content, _ := item.(map[string]any)
	matched := false
	for _, field := range key {
		actual := content[field.Name]
		if actual == nil {
			continue
		}
		if !value.Equals(field.Value, value.NewValueInterface(actual)) {
			return false
		}
		matched = true
	}
	return matched
}
