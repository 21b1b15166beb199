package compare

import (
	"fmt"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// node is a map, a list or a value in one version of an object.
type node struct {
	// name is the same in each version. It has a list item's name, or [*] if names do not identify the list's items.
	name  string
	route []hop
	value any
}

// hop is a step from an object's root to a node: a map's key, or a list item and its position.
type hop struct {
	key             string
	isItem, isNamed bool
	item            any
}

// nodesOf returns the nodes of each version of an object. A version may be nil.
func nodesOf(versions ...map[string]any) [][]node {
	unnamed := sets.New[string]()
	for _, version := range versions {
		findUnnamed("", version, unnamed)
	}
	nodes := make([][]node, len(versions))
	for i, version := range versions {
		if version != nil {
			nodes[i] = node{value: version}.appendTo(nil, "", unnamed)
		}
	}
	return nodes
}

// findUnnamed collects the patterns, such as .spec.ports[*], of the lists in which a name is missing or repeated.
func findUnnamed(pattern string, value any, unnamed sets.Set[string]) {
	switch value := value.(type) {
	case map[string]any:
		for key, child := range value {
			findUnnamed(pattern+object.KeyPath(key), child, unnamed)
		}
	case []any:
		names := sets.New("")
		for _, item := range value {
			names.Insert(fieldOf(item, "name"))
			findUnnamed(pattern+"[*]", item, unnamed)
		}
		if len(names) <= len(value) {
			unnamed.Insert(pattern + "[*]")
		}
	}
}

func (n node) appendTo(nodes []node, pattern string, unnamed sets.Set[string]) []node {
	nodes = append(nodes, n)
	switch value := n.value.(type) {
	case map[string]any:
		for key, child := range value {
			below := node{n.name + object.KeyPath(key), append(slices.Clip(n.route), hop{key: key}), child}
			nodes = below.appendTo(nodes, pattern+object.KeyPath(key), unnamed)
		}
	case []any:
		for i, item := range value {
			h := hop{key: strconv.Itoa(i), isItem: true, isNamed: !unnamed.Has(pattern + "[*]"), item: item}
			name := n.name + "[*]"
			if h.isNamed {
				name = n.name + "[" + fieldOf(item, "name") + "]"
			}
			nodes = node{name, append(slices.Clip(n.route), h), item}.appendTo(nodes, pattern+"[*]", unnamed)
		}
	}
	return nodes
}

func fieldOf(item any, key string) string {
	if content, _ := item.(map[string]any); content[key] != nil {
		return fmt.Sprint(content[key])
	}
	return ""
}

func (n node) isLeaf() bool {
	content, _ := n.value.(map[string]any)
	items, _ := n.value.([]any)
	return len(content)+len(items) == 0
}

func (n node) isItem() bool { return len(n.route) > 0 && n.route[len(n.route)-1].isItem }

func (n node) isInUnnamedList() bool {
	return slices.ContainsFunc(n.route, func(h hop) bool { return h.isItem && !h.isNamed })
}

// identity is a node's name and value, without the content of a map or a list, which has nodes of its own.
func (n node) identity() string {
	switch n.value.(type) {
	case map[string]any, []any:
		return fmt.Sprintf("%s %T", n.name, n.value)
	}
	return n.name + " " + jsonOf(n.value)
}

// side is the version before or after an upgrade.
type side int

const (
	before side = iota
	after
)

// isOn reports whether a node's route and a plan's path agree as far as both go. A path speaks of the new list, so in
// the old one, an item that no key identifies may have been anywhere.
func (n node) isOn(path []selector, s side) bool {
	for i := range min(len(path), len(n.route)) {
		want, h := path[i], n.route[i]
		var agrees bool
		switch {
		case !want.isItem || !h.isItem:
			agrees = want.isItem == h.isItem && want.key == h.key
		case s == before && (want.key == "" || want.key == "name" && !h.isNamed):
			agrees = true
		case want.key == "":
			agrees = want.value == h.key
		default:
			agrees = want.value == fieldOf(h.item, want.key)
		}
		if !agrees {
			return false
		}
	}
	return true
}

// valuesAt returns the values that a plan's path may mean.
func valuesAt(nodes []node, path []selector, s side) (values []any) {
	for _, n := range nodes {
		if len(n.route) == len(path) && n.isOn(path, s) {
			values = append(values, n.value)
		}
	}
	return values
}
