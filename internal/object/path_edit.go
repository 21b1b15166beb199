package object

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/jsonpath"
)

// CheckEditable returns an error if the path uses syntax that is supported for reading but not for editing.
func (p Path) CheckEditable() error {
	for _, node := range p.nodes {
		if !isEditable(node) {
			return fmt.Errorf(`%q may use only keys, .*, [0], [*] and filters such as [?(@.name=="web")]`, p)
		}
	}
	return nil
}

func isEditable(node jsonpath.Node) bool {
	switch node := node.(type) {
	case *jsonpath.FieldNode, *jsonpath.WildcardNode:
		return true
	case *jsonpath.ArrayNode:
		selectsAll := !node.Params[0].Known && !node.Params[1].Known && !node.Params[2].Known
		return selectsAll || isSingleIndex(node)
	case *jsonpath.FilterNode:
		_, hasLiteral := literalValue(node.Right)
		isEquality := hasLiteral && (node.Operator == "==" || node.Operator == "!=")
		onlyFields := !slices.ContainsFunc(node.Left.Nodes, func(step jsonpath.Node) bool {
			return step.Type() != jsonpath.NodeField
		})
		return onlyFields && (isEquality || node.Operator == "exists")
	default:
		return false
	}
}

// isSingleIndex distinguishes [1] from a slice such as [1:3]. The parser derives the end of a single index.
func isSingleIndex(node *jsonpath.ArrayNode) bool {
	return node.Params[1].Derived
}

// Remove deletes the fields that the path selects. It replaces a list item with null, so that the
// indexes in other paths stay valid.
func (p Path) Remove(content map[string]any) { remove(content, p.nodes) }

func remove(value any, nodes []jsonpath.Node) {
	last := len(nodes) == 1
	switch value := value.(type) {
	case map[string]any:
		for _, key := range selectKeys(value, nodes[0]) {
			if last {
				delete(value, key)
			} else {
				remove(value[key], nodes[1:])
			}
		}
	case []any:
		for _, i := range selectItems(value, nodes[0]) {
			if last {
				value[i] = nil
			} else {
				remove(value[i], nodes[1:])
			}
		}
	}
}

// CopyLive copies the live values of the selected fields into the declared object, so that applying it leaves
// them unchanged. The map owned is the part of the live object that our field manager owns.
//
// A field that is not declared is copied only if omitting it would remove it. That is the case if we
// own it, or if it is inside a list, which the server may replace as a whole.
func (p Path) CopyLive(live, owned, declared map[string]any) {
	copyLive(live, owned, declared, p.nodes)
}

// copyLive returns the declared value with the live fields copied into it, or nil if it has no value.
func copyLive(live, owned, declared any, nodes []jsonpath.Node) any {
	if len(nodes) == 0 {
		return runtime.DeepCopyJSONValue(live)
	}
	liveMap, _ := live.(map[string]any)
	ownedMap, _ := owned.(map[string]any)
	switch declared := declared.(type) {
	case nil:
		created := map[string]any{}
		copyLiveKeys(liveMap, ownedMap, created, nodes)
		if len(created) > 0 {
			return created
		}
	case map[string]any:
		copyLiveKeys(liveMap, ownedMap, declared, nodes)
	case []any:
		liveList, _ := live.([]any)
		if len(nodes) == 1 && nodes[0].Type() == jsonpath.NodeFilter && len(selectItems(liveList, nodes[0])) == 0 {
			// The path names whole items, and someone has removed them.
			return slices.DeleteFunc(declared, func(item any) bool {
				return matchesFilter(item, nodes[0].(*jsonpath.FilterNode))
			})
		}
		for _, i := range selectItems(declared, nodes[0]) {
			// An item that is not in the live object is new, so it stays as declared.
			liveItem := findLiveItem(liveList, declared, i, nodes[0])
			if liveItem != nil {
				declared[i] = copyLive(liveItem, liveItem, declared[i], nodes[1:])
			}
		}
	}
	return declared
}

func copyLiveKeys(live, owned, declared map[string]any, nodes []jsonpath.Node) {
	keys := sets.New(selectKeys(declared, nodes[0])...).Insert(selectKeys(owned, nodes[0])...)
	for key := range keys {
		source := live[key]
		if declared[key] == nil {
			source = owned[key]
		}
		declared[key] = copyLive(source, owned[key], declared[key], nodes[1:])
		if declared[key] == nil {
			delete(declared, key)
		}
	}
}

// findLiveItem returns the live counterpart of a declared list item. It matches by name if the item has
// a name, otherwise by the path's filter, and otherwise by index. Items that share a name are paired in order.
func findLiveItem(live, declared []any, index int, node jsonpath.Node) any {
	if name := nameOf(declared[index]); name != "" {
		namesakes := itemsNamed(live, name)
		if earlier := len(itemsNamed(declared[:index], name)); earlier < len(namesakes) {
			return namesakes[earlier]
		}
		return nil
	}
	selected := selectItems(live, node)
	if node.Type() == jsonpath.NodeFilter && len(selected) == 1 {
		return live[selected[0]]
	}
	if index < len(live) {
		return live[index]
	}
	return nil
}

func itemsNamed(list []any, name string) []any {
	return slices.DeleteFunc(slices.Clone(list), func(item any) bool { return nameOf(item) != name })
}

func nameOf(item any) string {
	content, _ := item.(map[string]any)
	return String(content, "name")
}

func selectKeys(content map[string]any, node jsonpath.Node) []string {
	switch node := node.(type) {
	case *jsonpath.WildcardNode:
		return slices.Collect(maps.Keys(content))
	case *jsonpath.FieldNode:
		if _, ok := content[node.Value]; ok {
			return []string{node.Value}
		}
	}
	return nil
}

func selectItems(list []any, node jsonpath.Node) []int {
	var indexes []int
	for i, item := range list {
		selected := false
		switch node := node.(type) {
		case *jsonpath.WildcardNode:
			selected = true
		case *jsonpath.ArrayNode:
			index := node.Params[0]
			selected = !index.Known || i == index.Value || i == len(list)+index.Value
		case *jsonpath.FilterNode:
			selected = matchesFilter(item, node)
		}
		if selected {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

func matchesFilter(item any, filter *jsonpath.FilterNode) bool {
	for _, node := range filter.Left.Nodes {
		field, isField := node.(*jsonpath.FieldNode)
		content, isMap := item.(map[string]any)
		if !isField || !isMap {
			return false
		}
		item = content[field.Value]
	}
	if item == nil {
		return false
	}
	want, _ := literalValue(filter.Right)
	switch filter.Operator {
	case "exists":
		return true
	case "==":
		return item == want
	default:
		return item != want
	}
}

func literalValue(list *jsonpath.ListNode) (any, bool) {
	if len(list.Nodes) != 1 {
		return nil, false
	}
	switch node := list.Nodes[0].(type) {
	case *jsonpath.TextNode:
		return node.Text, true
	case *jsonpath.IntNode:
		return int64(node.Value), true
	case *jsonpath.BoolNode:
		return node.Value, true
	}
	return nil, false
}
