package object

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/util/jsonpath"
)

// CheckEditable reports whether Remove and Carry can follow the path.
func (p Path) CheckEditable() error {
	for _, node := range p.nodes {
		switch node := node.(type) {
		case *jsonpath.FieldNode, *jsonpath.WildcardNode:
			continue
		case *jsonpath.ArrayNode:
			if node.Params[1].Derived || (!node.Params[0].Known && !node.Params[1].Known && !node.Params[2].Known) {
				continue
			}
		case *jsonpath.FilterNode:
			_, isLiteral := literal(node.Right)
			compares := node.Operator == "exists" || (isLiteral && (node.Operator == "==" || node.Operator == "!="))
			if compares && !slices.ContainsFunc(node.Left.Nodes, func(step jsonpath.Node) bool { return step.Type() != jsonpath.NodeField }) {
				continue
			}
		}
		return fmt.Errorf(`%q may use only keys, .*, [0], [*] and filters such as [?(@.name=="web")]`, p)
	}
	return nil
}

// Remove deletes the fields that the path names. A list item leaves a null behind, so that the
// items after it keep their positions for other paths.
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

// Carry gives the fields that the path names their live values in a declared object. An undeclared
// field is carried only if leaving it out would remove it: if it is in the part of the live object
// that is ours, or within a list, which the server may replace whole.
func (p Path) Carry(live, ours, declared map[string]any) { carry(live, ours, declared, p.nodes) }

// carry returns the declared value with the live fields in it; nil means no value.
func carry(live, ours, declared any, nodes []jsonpath.Node) any {
	if len(nodes) == 0 {
		return runtime.DeepCopyJSONValue(live)
	}
	switch declared := declared.(type) {
	case nil:
		if made := map[string]any{}; len(carry(live, ours, made, nodes).(map[string]any)) > 0 {
			return made
		}
	case map[string]any:
		liveMap, _ := live.(map[string]any)
		ourMap, _ := ours.(map[string]any)
		keys := slices.Concat(selectKeys(declared, nodes[0]), selectKeys(ourMap, nodes[0]))
		slices.Sort(keys)
		for _, key := range slices.Compact(keys) {
			source := liveMap[key]
			if declared[key] == nil {
				source = ourMap[key]
			}
			if declared[key] = carry(source, ourMap[key], declared[key], nodes[1:]); declared[key] == nil {
				delete(declared, key)
			}
		}
	case []any:
		liveList, _ := live.([]any)
		for _, i := range selectItems(declared, nodes[0]) {
			// An item that the live object lacks is new, and is sent as declared.
			if twin := findTwin(liveList, declared[i], i, nodes[0]); twin != nil {
				declared[i] = carry(twin, twin, declared[i], nodes[1:])
			}
		}
	}
	return declared
}

// findTwin finds the live counterpart of a declared list item: by name, by the filter, or by position.
func findTwin(live []any, declared any, position int, node jsonpath.Node) any {
	if name := nameOf(declared); name != "" {
		if i := slices.IndexFunc(live, func(item any) bool { return nameOf(item) == name }); i >= 0 {
			return live[i]
		}
		return nil
	}
	if selected := selectItems(live, node); node.Type() == jsonpath.NodeFilter && len(selected) == 1 {
		return live[selected[0]]
	}
	if position < len(live) {
		return live[position]
	}
	return nil
}

func nameOf(item any) string {
	content, _ := item.(map[string]any)
	return Text(content, "name")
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
	var positions []int
	for i, item := range list {
		selected := false
		switch node := node.(type) {
		case *jsonpath.WildcardNode:
			selected = true
		case *jsonpath.ArrayNode:
			index := node.Params[0]
			selected = !index.Known || i == index.Value || i == len(list)+index.Value
		case *jsonpath.FilterNode:
			selected = passes(item, node)
		}
		if selected {
			positions = append(positions, i)
		}
	}
	return positions
}

func passes(item any, filter *jsonpath.FilterNode) bool {
	for _, node := range filter.Left.Nodes {
		field, isField := node.(*jsonpath.FieldNode)
		content, isMap := item.(map[string]any)
		if !isField || !isMap {
			return false
		}
		item = content[field.Value]
	}
	want, _ := literal(filter.Right)
	return item != nil && (filter.Operator == "exists" || (item == want) == (filter.Operator == "=="))
}

func literal(list *jsonpath.ListNode) (any, bool) {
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
