package applier

import (
	"encoding/json"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// A repeat is an item of a merged list that has the key of an earlier item. Server-side apply rejects repeats, but
// other writes accept them, and they have a meaning, as when a variable is set twice.

// keyOf returns the identity of an item in the merged list n, or "" if it has none.
func (n node) keyOf(item any) string {
	key := []any{}
	names := n.atom().Keys
	if len(names) == 0 { // The list is a set.
		key = append(key, item)
	}
	fields, _ := item.(map[string]any)
	itemNode, _ := n.item()
	for _, name := range names {
		value := fields[name]
		if object.IsEmpty(value) {
			field, _ := itemNode.atom().FindField(name)
			value = field.Default
		}
		if value == nil {
			return ""
		}
		key = append(key, value)
	}
	encoded, _ := json.Marshal(key) // The values came from JSON.
	return string(encoded)
}

// indexOf returns the position of the first item that has the same key as item, or -1.
func (n node) indexOf(list []any, item any) int {
	key := n.keyOf(item)
	return slices.IndexFunc(list, func(other any) bool { return key != "" && n.keyOf(other) == key })
}

// withoutRepeats returns a copy of the manifest that server-side apply can take.
func withoutRepeats(u *unstructured.Unstructured) *unstructured.Unstructured {
	u = u.DeepCopy()
	isRepeat := func(n node, list []any, i int) bool { return n.indexOf(list, list[i]) != i }
	rootOf(u.GroupVersionKind()).dropItems(u.Object, isRepeat)
	return u
}

// withoutKeyless returns a copy of the object without the items that have no key, such as a ServiceAccount's nameless
// secret. They refer to nothing, and the server cannot keep managedFields for an object that has one.
func withoutKeyless(u *unstructured.Unstructured) *unstructured.Unstructured {
	u = u.DeepCopy()
	isKeyless := func(n node, list []any, i int) bool { return n.keyOf(list[i]) == "" }
	rootOf(u.GroupVersionKind()).dropItems(u.Object, isKeyless)
	return u
}

// dropItems removes the selected items from every merged list.
func (n node) dropItems(value any, selected func(n node, list []any, i int) bool) any {
	switch value := value.(type) {
	case map[string]any:
		for name, field := range value {
			value[name] = n.field(name).dropItems(field, selected)
		}
	case []any:
		itemNode, isMerged := n.item()
		kept := []any{}
		for i, item := range value {
			if !isMerged || !selected(n, value, i) {
				kept = append(kept, itemNode.dropItems(item, selected))
			}
		}
		return kept
	}
	return value
}

// restoreRepeats puts each declared repeat into the merged value, after the item that precedes it in the manifest.
func (n node) restoreRepeats(declared, merged any) any {
	switch declared := declared.(type) {
	case map[string]any:
		fields, _ := merged.(map[string]any)
		for name, field := range fields {
			fields[name] = n.field(name).restoreRepeats(declared[name], field)
		}
	case []any:
		itemNode, isMerged := n.item()
		if !isMerged {
			return declared
		}
		list, _ := merged.([]any)
		position := -1
		for i, item := range declared {
			if n.indexOf(declared, item) != i {
				position++
				list = slices.Insert(list, position, item)
			} else if position = n.indexOf(list, item); position >= 0 {
				list[position] = itemNode.restoreRepeats(item, list[position])
			}
		}
		return list
	}
	return merged
}
