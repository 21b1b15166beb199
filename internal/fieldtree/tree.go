// Package fieldtree holds an object's fields in a form that state may store and a plan may compare. A value that must
// not be shown is replaced by its salted hash, so a plan can tell that it changes without knowing it.
package fieldtree

import (
	"encoding/json"
	"math"

	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/kubewright/terraform-provider-kubewright/internal/diff"
	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// Node is a map, a list or a value. It is stored in state, so its JSON form may only gain fields. Functions that
// return a Node do not modify their arguments, and may share nodes with them.
type Node struct {
	Fields map[string]*Node `json:"f,omitzero"`
	Items  []*Node          `json:"i,omitzero"`
	// A value has either a Hash, or a Value that may be null.
	Value any    `json:"v,omitempty"`
	Hash  string `json:"h,omitempty"`
	// Alias is the hash of the value that a plan computes in place of this one, because it cannot read a Secret.
	Alias string `json:"a,omitempty"`
	Flags flags  `json:"x,omitempty"`
}

// flags are stored, so a new one goes at the end.
type flags uint16

const (
	// omitted is a declared empty value that the server does not store.
	omitted flags = 1 << iota
	// observed is a map or list that was read from the cluster, so it lacks the omitted values.
	observed
	// incidental is a live value that stays even if no manifest declares it, such as a default.
	incidental
	// byHand is an incidental value that someone added with a tool such as kubectl.
	byHand
	// withheld is a value that is shown only on request.
	withheld
	// opaque is a map whose keys must not be shown. It has a Hash instead of Fields.
	opaque
	// unknown is a value that is known only after apply. Its Alias is the hash of the value that stood in for it.
	unknown
	// atomic is a live map or list that an apply replaces whole, whoever wrote it.
	atomic
	// writeOnly is a value that came from a write-only one, so that no plan can tell what it becomes.
	writeOnly
)

func (n *Node) is(flag flags) bool { return n != nil && n.Flags&flag != 0 }

func (n *Node) isMap() bool { return n != nil && n.Fields != nil }

func (n *Node) isList() bool { return n != nil && n.Items != nil }

func (n *Node) isValue() bool { return n != nil && n.Fields == nil && n.Items == nil }

// isPlain reports whether the node is a value that is stored as it is.
func (n *Node) isPlain() bool { return n.isValue() && n.Hash == "" && !n.is(unknown) }

func (n *Node) field(name string) *Node { return n.fields()[name] }

func (n *Node) fields() map[string]*Node {
	if n == nil {
		return nil
	}
	return n.Fields
}

func (n *Node) items() []*Node {
	if n == nil {
		return nil
	}
	return n.Items
}

// isLeaf reports whether the node is a value, or an empty map or list.
func (n *Node) isLeaf() bool { return n != nil && len(n.Fields)+len(n.Items) == 0 }

func (n *Node) isEmpty() bool { return n.isLeaf() && !n.isValue() }

// isSet reports whether the tree has anything that is both declared and stored.
func (n *Node) isSet() bool {
	return !n.all(func(n *Node) bool { return n.is(omitted | incidental) })
}

// all reports whether every leaf of the tree passes a test.
func (n *Node) all(test func(*Node) bool) bool {
	if n.isLeaf() {
		return test(n)
	}
	for _, child := range n.Fields {
		if !child.all(test) {
			return false
		}
	}
	for _, item := range n.Items {
		if !item.all(test) {
			return false
		}
	}
	return true
}

// HidesNothing reports whether every value of the tree may be shown.
func (n *Node) HidesNothing() bool {
	return n.all(func(n *Node) bool { return !n.isValue() || n.is(incidental) || (n.isPlain() && !n.is(withheld)) })
}

// Encode returns the tree's stored form, which is nil for a nil tree.
func (n *Node) Encode() json.RawMessage {
	if n == nil {
		return nil
	}
	data, _ := json.Marshal(n) // The values came from JSON, so they always encode.
	return data
}

// Decode reads the result of Encode. It returns nil if there is none.
func Decode(data json.RawMessage) (n *Node) {
	if kjson.Unmarshal(data, &n) != nil {
		return nil
	}
	return n
}

// HiddenText stands for a value that is not shown.
const HiddenText = "(hidden)"

// JSON returns the object that the tree describes, with HiddenText for each value that it does not hold.
func (n *Node) JSON() any {
	switch {
	case n.isMap():
		fields := make(map[string]any, len(n.Fields))
		for name, child := range n.Fields {
			fields[name] = child.JSON()
		}
		return fields
	case n.isList():
		items := make([]any, len(n.Items))
		for i, item := range n.Items {
			items[i] = item.JSON()
		}
		return items
	case n.isPlain():
		return n.Value
	default:
		return HiddenText
	}
}

// Without returns the tree without the fields that the paths select.
func (n *Node) Without(paths []object.Path) *Node {
	if len(paths) == 0 || !n.isMap() {
		return n
	}
	content := n.JSON().(map[string]any)
	for _, path := range paths {
		path.Remove(content)
	}
	return n.narrowTo(content)
}

// Only returns the tree with just one top-level field, or nil if it lacks that field.
func (n *Node) Only(field string) *Node {
	if n.field(field) == nil {
		return nil
	}
	return &Node{Fields: map[string]*Node{field: n.field(field)}}
}

func (n *Node) narrowTo(value any) *Node {
	if value == nil && (!n.isPlain() || n.Value != nil) { // Path.Remove leaves a null in place of a list item.
		return &Node{}
	}
	narrowed := *n
	switch value := value.(type) {
	case map[string]any:
		narrowed.Fields = make(map[string]*Node, len(value))
		for name, child := range value {
			narrowed.Fields[name] = n.Fields[name].narrowTo(child)
		}
	case []any:
		narrowed.Items = make([]*Node, len(value))
		for i, item := range value {
			narrowed.Items[i] = n.Items[i].narrowTo(item)
		}
	}
	return &narrowed
}

// Visibility says which parts of an object may be shown. The zero value shows only names.
type Visibility struct {
	// Value reports whether a value may be shown. It must not keep the path.
	Value func(path diff.Path, value any) bool
	// Name reports whether a map key, or the name of a list item, may be shown. If it is nil, all may.
	Name func(name string) bool
	// HideItemNames hides the names of all list items, but no map keys.
	HideItemNames bool
	// OnRequest stores the values that may be shown, but shows them only with Options.Reveal.
	OnRequest bool
}

// ShowAll shows every value.
var ShowAll = Visibility{Value: func(diff.Path, any) bool { return true }}

// ShowOnRequest stores every value, for Options.Reveal.
var ShowOnRequest = Visibility{Value: ShowAll.Value, OnRequest: true}

func (v Visibility) showsValue(path diff.Path, value any) bool {
	return v.Value != nil && v.Value(path, value)
}

func (v Visibility) showsName(name any) bool {
	text, isText := name.(string)
	return isText && (v.Name == nil || v.Name(text))
}

// Salt is the key of the hashes in a tree. Only trees with the same salt can be compared.
type Salt string

func (s Salt) hash(value any) string { return drift.Hash(string(s), value) }

// Build returns the tree of a manifest. The second map is the result of ssa.AsStored, or nil if the server stores the
// manifest unchanged.
func (s Salt) Build(manifest, stored map[string]any, visibility Visibility) *Node {
	if stored == nil {
		stored = manifest
	}
	return builder{s, visibility}.build(make(diff.Path, 0, 32), manifest, stored)
}

type builder struct {
	Salt
	Visibility
}

func (b builder) build(path diff.Path, value, stored any) (n *Node) {
	switch value := value.(type) {
	case map[string]any:
		storedFields, _ := stored.(map[string]any)
		n = b.buildMap(path, value, storedFields)
	case []any:
		storedItems, _ := stored.([]any)
		if len(storedItems) != len(value) {
			storedItems = value
		}
		n = &Node{Items: make([]*Node, len(value))}
		for i, item := range value {
			n.Items[i] = b.build(append(path, stepTo(item, i)), item, storedItems[i])
		}
	default:
		n = b.buildValue(path, value, stored)
	}
	if stored == nil && object.IsZero(value) {
		n.Flags |= omitted
	}
	return n
}

func (b builder) buildMap(path diff.Path, fields, stored map[string]any) *Node {
	n := &Node{Fields: make(map[string]*Node, len(fields))}
	showsKeys := true
	for name, value := range fields {
		n.Fields[name] = b.build(append(path, diff.Field(name)), value, stored[name])
		showsKeys = showsKeys && b.showsName(name)
	}
	switch {
	case showsKeys:
		return n
	case n.isSet():
		return &Node{Hash: b.fingerprint(n), Flags: opaque}
	default:
		return &Node{Hash: b.fingerprint(n), Flags: opaque | omitted}
	}
}

// buildValue records the server's spelling, such as 500m for 0.5, so that the value can be compared with a live one.
func (b builder) buildValue(path diff.Path, value, stored any) *Node {
	isName := namesItem(path) && !b.HideItemNames && b.showsName(value)
	isType := len(path) == 1 && (path.LastField() == "apiVersion" || path.LastField() == "kind")
	isShown := value == nil || isName || isType || b.showsValue(path, value)
	if text, _ := stored.(string); text != "" && value != nil {
		value = text
	}
	value = wholeAsInt(value)
	switch {
	case !isShown:
		return &Node{Hash: b.hash(value)}
	case b.OnRequest && !isName && !isType:
		return &Node{Value: value, Flags: withheld}
	default:
		return &Node{Value: value}
	}
}

// wholeAsInt gives a number the type that it has when it is read back from state.
func wholeAsInt(value any) any {
	if number, ok := value.(float64); ok && number == math.Trunc(number) && math.Abs(number) < 1<<63 {
		return int64(number)
	}
	return value
}

func stepTo(item any, index int) diff.Step {
	fields, _ := item.(map[string]any)
	if name, ok := fields["name"].(string); ok {
		return diff.KeyedItem{Key: "name", Value: name}
	}
	return diff.Index(index)
}

// namesItem reports whether a path ends in the name of a list item.
func namesItem(path diff.Path) bool {
	if len(path) < 2 || path.LastField() != "name" {
		return false
	}
	item, ok := path[len(path)-2].(diff.KeyedItem)
	return ok && item.Key == "name"
}

// fingerprint returns a hash of the declared values in a tree, which does not depend on which of them are shown.
func (s Salt) fingerprint(n *Node) string {
	switch {
	case n.isMap():
		fields := map[string]string{}
		for name, child := range n.Fields {
			if child.isSet() {
				fields[name] = s.fingerprint(child)
			}
		}
		return s.hash(fields)
	case n.isList():
		items := make([]string, len(n.Items))
		for i, item := range n.Items {
			items[i] = s.fingerprint(item)
		}
		return s.hash(items)
	case n.is(unknown):
		return n.Alias
	case n.Hash != "":
		return n.Hash
	default:
		return s.hash(n.Value)
	}
}

// Has reports whether a top-level field has the value.
func (s Salt) Has(n *Node, field string, value any) bool {
	return n.field(field).isValue() && s.fingerprint(n.field(field)) == s.hash(value)
}
