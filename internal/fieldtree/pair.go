package fieldtree

import (
	"reflect"
	"slices"

	"github.com/kubewright/terraform-provider-kubewright/internal/diff"
)

// pair is the same list item in two trees. An index is -1, and its node is nil, if that list lacks the item.
type pair struct {
	a, b           *Node
	aIndex, bIndex int
	// key is the field that identifies the item, if there is one.
	key string
}

// listKeys are the fields by which Kubernetes identifies list items, most specific first.
var listKeys = []string{"name", "mountPath", "containerPort", "port", "ip", "type"}

// pairItems matches the items of two lists by a key, or else by their content. The items of b keep their order.
func (s Salt) pairItems(a, b []*Node) []pair {
	for _, key := range listKeys {
		aKeys, aOK := s.keysOf(a, key)
		bKeys, bOK := s.keysOf(b, key)
		if aOK && bOK {
			return pairByKey(a, b, aKeys, bKeys, key)
		}
	}
	var pairs []pair
	if reflect.DeepEqual(a, b) { // Most lists do not change, and hashing their items takes far longer.
		for i := range a {
			pairs = append(pairs, pair{a: a[i], b: b[i], aIndex: i, bIndex: i})
		}
		return pairs
	}
	similarity := func(match diff.Match) int { return s.similarity(a[match.Before], b[match.After]) }
	for _, match := range diff.Align(s.fingerprints(a), s.fingerprints(b), similarity) {
		p := pair{aIndex: match.Before, bIndex: match.After}
		if p.aIndex >= 0 {
			p.a = a[p.aIndex]
		}
		if p.bIndex >= 0 {
			p.b = b[p.bIndex]
		}
		pairs = append(pairs, p)
	}
	return pairs
}

// similarity counts the fields that are the same in two items.
func (s Salt) similarity(a, b *Node) (count int) {
	for name, field := range a.fields() {
		if other := b.field(name); other != nil && s.fingerprint(field) == s.fingerprint(other) {
			count++
		}
	}
	return count
}

func (s Salt) fingerprints(items []*Node) []string {
	fingerprints := make([]string, len(items))
	for i, item := range items {
		fingerprints[i] = s.fingerprint(item)
	}
	return fingerprints
}

// keysOf returns each item's hash of a field. It fails unless that field is known and unique in every item.
func (s Salt) keysOf(items []*Node, key string) (keys []string, ok bool) {
	seen := map[string]bool{}
	for _, item := range items {
		value := item.field(key)
		if !value.isValue() || value.is(unknown) {
			return nil, false
		}
		hash := s.fingerprint(value)
		if seen[hash] {
			return nil, false
		}
		seen[hash] = true
		keys = append(keys, hash)
	}
	return keys, true
}

func pairByKey(a, b []*Node, aKeys, bKeys []string, key string) (pairs []pair) {
	unpaired := make(map[string]int, len(a))
	for i, hash := range aKeys {
		unpaired[hash] = i
	}
	for j, hash := range bKeys {
		p := pair{aIndex: -1, b: b[j], bIndex: j, key: key}
		if i, ok := unpaired[hash]; ok {
			p.a, p.aIndex = a[i], i
			delete(unpaired, hash)
		}
		pairs = append(pairs, p)
	}
	for i, hash := range aKeys {
		if _, ok := unpaired[hash]; ok {
			pairs = append(pairs, pair{a: a[i], aIndex: i, bIndex: -1, key: key})
		}
	}
	return pairs
}

// step selects the item by its key if that may be shown, and otherwise by its position.
func (p pair) step() diff.Step {
	item, index := p.b, p.bIndex
	if item == nil {
		item, index = p.a, p.aIndex
	}
	for _, key := range []string{p.key, "name"} {
		if value := item.field(key); key != "" && value.isPlain() && !value.is(withheld) && value.Value != nil {
			return diff.KeyedItem{Key: key, Value: value.Value}
		}
	}
	return diff.Index(index)
}

func isReordered(pairs []pair) bool {
	var positions []int
	for _, p := range pairs {
		if p.a != nil && p.b != nil {
			positions = append(positions, p.aIndex)
		}
	}
	return !slices.IsSorted(positions)
}
