package fieldtree

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
)

// Either takes two manifests that an apply might write. It returns a tree in which all that they disagree on is
// unknown.
func (s Salt) Either(a, b *Node) *Node {
	switch {
	case a.isMap() && b.isMap():
		return s.eitherMap(a, b)
	case a.isList() && b.isList():
		return s.eitherList(a, b)
	case !a.isValue() || !b.isValue():
		return &Node{Flags: unknown}
	case s.isSameValue(a, b):
		return a
	default:
		return &Node{Alias: s.fingerprint(a), Flags: unknown}
	}
}

// maxUncertain is how many keys or items may be in doubt before a map or list is unknown as a whole.
const maxUncertain = 8

func (s Salt) eitherMap(a, b *Node) *Node {
	aNames := sets.KeySet(a.Fields)
	bNames := sets.KeySet(b.Fields)
	isNested := aNames.IsSuperset(bNames) || bNames.IsSuperset(aNames) // If not, a key itself may be random.
	if !isNested || len(aNames.SymmetricDifference(bNames)) > maxUncertain {
		return &Node{Flags: unknown}
	}
	either := &Node{Fields: map[string]*Node{}, Flags: a.Flags}
	for name := range aNames.Union(bNames) {
		either.Fields[name] = s.Either(a.Fields[name], b.Fields[name])
	}
	return either
}

func (s Salt) eitherList(a, b *Node) *Node {
	either := &Node{Items: []*Node{}, Flags: a.Flags}
	if len(a.Items) == len(b.Items) {
		for i := range a.Items {
			either.Items = append(either.Items, s.Either(a.Items[i], b.Items[i]))
		}
		return either
	}
	if len(a.Items) > len(b.Items) {
		a, b = b, a
	}
	if len(b.Items)-len(a.Items) > maxUncertain {
		return &Node{Flags: unknown}
	}
	for _, p := range s.pairItems(a.Items, b.Items) {
		if p.b == nil {
			return &Node{Flags: unknown}
		}
		item := s.Either(p.a, p.b)
		if name := p.b.field("name"); p.a == nil && name.isPlain() && len(p.b.Fields) > 1 {
			item = uncertainItem(p.b)
		}
		either.Items = append(either.Items, item)
	}
	return either
}

// uncertainItem returns an item that may not be there. It keeps its name, by which the list's items are matched.
func uncertainItem(item *Node) *Node {
	uncertain := &Node{Fields: map[string]*Node{}}
	for name := range item.Fields {
		uncertain.Fields[name] = &Node{Flags: unknown}
	}
	uncertain.Fields["name"] = item.Fields["name"]
	return uncertain
}

// WithAliases takes the tree of an applied manifest, and two renders of the same inputs: one with the real Secrets, and
// one with the stand-ins that a plan uses. Where the first reproduces the applied value, it records the second as an
// alias. A later plan that computes the alias then knows that the value stays.
func (s Salt) WithAliases(applied, withSecrets, withStandIns *Node) *Node {
	return mapValues(applied, withSecrets, withStandIns, func(value, withSecrets, withStandIns *Node) {
		if !withSecrets.isValue() || !withStandIns.isValue() {
			return
		}
		value.Alias = ""
		if s.isSameValue(value, withSecrets) && !s.isSameValue(withSecrets, withStandIns) {
			value.Alias = s.fingerprint(withStandIns)
		}
	})
}

// WithWriteOnly takes the tree of an applied manifest, and two renders that differ only in that the second had
// stand-ins for the write-only values. It marks where they differ. Two stand-ins alone may agree there, as on the host
// in a URL.
func (s Salt) WithWriteOnly(applied, withValues, withStandIns *Node) *Node {
	return mapValues(applied, withValues, withStandIns, func(value, withValues, withStandIns *Node) {
		if withValues.isValue() && (!withStandIns.isValue() || !s.isSameValue(withValues, withStandIns)) {
			value.Flags |= writeOnly
		}
	})
}

// mapValues returns a copy of a tree. It lets edit change each value, given those at the same place in two other trees.
func mapValues(n, a, b *Node, edit func(value, a, b *Node)) *Node {
	result := *n
	switch {
	case n.isMap():
		result.Fields = maps.Clone(n.Fields)
		for name, child := range n.Fields {
			result.Fields[name] = mapValues(child, a.field(name), b.field(name), edit)
		}
	case n.isList():
		if len(a.items()) != len(n.Items) || len(b.items()) != len(n.Items) {
			return n
		}
		result.Items = slices.Clone(n.Items)
		for i, item := range n.Items {
			result.Items[i] = mapValues(item, a.Items[i], b.Items[i], edit)
		}
	default:
		edit(&result, a, b)
	}
	return &result
}
