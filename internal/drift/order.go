package drift

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/diff"
)

// Field sets say which items of a list were applied, but not in which order, and they have one entry for all items
// that share a key. Both matter: init containers run in order, and a repeated variable overrides the one before.

// listShape is the layout of the applied items in a live list.
type listShape struct {
	// order has the step key of each item. Items that others added are left out.
	order []string
	// repeats are the items whose key an earlier item has, by their position in order.
	repeats map[int]any
	// complete is false if an applied item is missing.
	complete bool
}

func (t Tracker) shapeOf(baseline *Baseline, value any) listShape {
	list, _ := value.([]any)
	keys := make([]string, len(list))
	shape := listShape{repeats: map[int]any{}, complete: true}
	for key, child := range baseline.Fields {
		hasKey := t.keyMatcher(key)
		if hasKey == nil {
			return listShape{}
		}
		for i, item := range list {
			if hasKey(item) {
				keys[i] = key
			}
		}
		wasPresent := child.Fields != nil || child.Hash != Hash(t.Salt, nil)
		if wasPresent && !slices.Contains(keys, key) {
			shape.complete = false
		}
	}
	for i, key := range keys {
		if key == "" {
			continue
		}
		if slices.Contains(shape.order, key) {
			shape.repeats[len(shape.order)] = list[i]
		}
		shape.order = append(shape.order, key)
	}
	return shape
}

// recordOrder sets the Order and Repeats of a node, if it is a list with keys.
func (t Tracker) recordOrder(baseline *Baseline, value any) {
	shape := t.shapeOf(baseline, value)
	if !shape.complete || len(shape.order) == 0 {
		return
	}
	baseline.Order, baseline.Repeats = t.hashShape(shape)
}

func (t Tracker) hashShape(shape listShape) (order, repeats string) {
	if len(shape.repeats) > 0 {
		repeats = Hash(t.Salt, shape.repeats)
	}
	return Hash(t.Salt, shape.order), repeats
}

// compareOrder returns no change if an item is missing, because that is reported already.
func (t Tracker) compareOrder(baseline *Baseline, value any, path diff.Path) []diff.Change {
	if baseline.Order == "" {
		return nil
	}
	shape := t.shapeOf(baseline, value)
	order, repeats := t.hashShape(shape)
	if !shape.complete || (order == baseline.Order && repeats == baseline.Repeats) {
		return nil
	}
	return []diff.Change{{Path: path, Reordered: repeats == baseline.Repeats}}
}

// WithOrder returns a copy of a baseline in which each list whose order is not known yet has its live order.
func (t Tracker) WithOrder(baseline *Baseline, live *unstructured.Unstructured) *Baseline {
	return t.withOrder(baseline, t.withoutIgnored(live))
}

func (t Tracker) withOrder(baseline *Baseline, value any) *Baseline {
	if baseline == nil || baseline.Fields == nil {
		return baseline
	}
	baseline = new(*baseline)
	baseline.Fields = maps.Clone(baseline.Fields)
	for key, child := range baseline.Fields {
		childValue, _ := t.follow(value, key)
		baseline.Fields[key] = t.withOrder(child, childValue)
	}
	if baseline.Order == "" {
		t.recordOrder(baseline, value)
	}
	return baseline
}
