package openyurt

import (
	"cmp"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// imageTweak is an entry of containerImages in the tweaks of a v1beta1 YurtAppSet.
type imageTweak struct {
	Name        string `json:"name"`
	TargetImage string `json:"targetImage"`
}

func imageTweaks(images map[string]string) (tweaks []imageTweak) {
	for _, container := range slices.Sorted(maps.Keys(images)) {
		tweaks = append(tweaks, imageTweak{Name: container, TargetImage: images[container]})
	}
	return tweaks
}

// patchTweak is an entry of patches in the tweaks of a v1beta1 YurtAppSet. It is one operation of a JSON patch.
type patchTweak struct {
	Operation string `json:"operation"`
	Path      string `json:"path"`
	Value     any    `json:"value"`
}

// childChange is the part of a Placement that a v1beta1 YurtAppSet has no field for: the patch, the
// tolerations and the node selector term. It must be sent as a JSON patch.
//
// The controller decodes the patched child into the struct that still holds the unpatched child. So a
// patch cannot remove anything, and list items are merged by their index.
type childChange struct {
	template Template
	// before is the child with only the pool's images, and after is the child that the user wants.
	before, after typed.Fields
}

func (t Template) changeFor(pool string, placement Placement) (childChange, error) {
	patch, err := t.patchFor(placement)
	if err != nil {
		return childChange{}, err
	}
	images, _ := t.imagePatch(placement.Images) // patchFor has validated the images and the patch.
	before, _ := t.applyPatch(images)
	after, _ := t.applyPatch(patch)
	pod := object.Map(after, "spec", "template", "spec")
	addScheduling(pod, placement)
	if selector := object.Map(pod, "nodeSelector"); selector != nil {
		// The controller adds poolLabel too, but the webhook tests the JSON patch on a child that lacks it.
		selector[poolLabel] = pool
	}
	restoreListOrder(before, after)
	return childChange{template: t, before: before, after: after}, nil
}

func (c childChange) patchTweaks() []patchTweak { return addOperations("", c.before, c.after) }

// takesEffect decodes the patched child over the unpatched child, as the controller does, and reports whether the
// result is the child that the user wants.
func (c childChange) takesEffect() bool {
	actual, beforeErr := c.template.decode(c.before)
	wanted, afterErr := c.template.decode(c.after)
	if cmp.Or(beforeErr, afterErr, json.Unmarshal(encode(c.after), actual)) != nil {
		return false
	}
	return reflect.DeepEqual(typed.ToFields(actual), typed.ToFields(wanted))
}

// addScheduling adds the tolerations and the node selector term to a pod spec, as the UnitedDeployment controller
// does.
func addScheduling(pod typed.Fields, placement Placement) {
	appendItems(pod, "tolerations", placement.Tolerations)
	if len(placement.NodeSelectorTerm) == 0 {
		return
	}
	const required = "requiredDuringSchedulingIgnoredDuringExecution"
	termsPath := []string{"affinity", "nodeAffinity", required, "nodeSelectorTerms"}
	if len(object.Maps(pod, termsPath...)) == 0 {
		nodeAffinity := typed.Fields{required: typed.Fields{"nodeSelectorTerms": []any{typed.Fields{}}}}
		object.Merge(pod, typed.Fields{"affinity": typed.Fields{"nodeAffinity": nodeAffinity}})
	}
	for _, term := range object.Maps(pod, termsPath...) {
		appendItems(term, "matchExpressions", placement.NodeSelectorTerm)
	}
}

func appendItems[T any](fields typed.Fields, key string, items []T) {
	for _, item := range items {
		list, _ := fields[key].([]any)
		fields[key] = append(list, typed.ToFields(item))
	}
}

var jsonPointerEscaper = strings.NewReplacer("~", "~0", "/", "~1")

// addOperations returns an "add" for each field that is new or has changed. A list is set as a whole.
func addOperations(pointer string, before, after typed.Fields) (tweaks []patchTweak) {
	for _, key := range slices.Sorted(maps.Keys(after)) {
		fieldPointer := pointer + "/" + jsonPointerEscaper.Replace(key)
		beforeMap, wasMap := before[key].(typed.Fields)
		afterMap, isMap := after[key].(typed.Fields)
		switch {
		case wasMap && isMap:
			tweaks = append(tweaks, addOperations(fieldPointer, beforeMap, afterMap)...)
		case !reflect.DeepEqual(before[key], after[key]):
			tweaks = append(tweaks, patchTweak{Operation: "add", Path: fieldPointer, Value: after[key]})
		}
	}
	return tweaks
}

// restoreListOrder sorts every list in after, so that existing items keep their index and new items come
// last. A strategic merge puts new items first.
func restoreListOrder(before, after any) {
	switch after := after.(type) {
	case typed.Fields:
		beforeMap, _ := before.(typed.Fields)
		for key := range after {
			restoreListOrder(beforeMap[key], after[key])
		}
	case []any:
		beforeList, _ := before.([]any)
		slices.SortStableFunc(after, func(a, b any) int { return indexIn(beforeList, a) - indexIn(beforeList, b) })
		for i := range min(len(beforeList), len(after)) {
			restoreListOrder(beforeList[i], after[i])
		}
	}
}

// indexIn returns the index of the list's item with the same merge key, or the list's length if there is none.
func indexIn(list []any, item any) int {
	key := mergeKeyOf(item)
	index := slices.IndexFunc(list, func(other any) bool { return mergeKeyOf(other) == key })
	if key == nil || index < 0 {
		return len(list)
	}
	return index
}

// mergeKeyOf returns the value by which a strategic merge matches a list item, or nil.
func mergeKeyOf(item any) any {
	fields, _ := item.(typed.Fields)
	for _, key := range []string{"mountPath", "devicePath", "containerPort", "name", "ip", "topologyKey"} {
		if fields[key] != nil {
			return fields[key]
		}
	}
	return nil
}
