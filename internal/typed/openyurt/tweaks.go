package openyurt

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// tweak is one operation of a JSON patch, as YurtAppSet spells it.
type tweak struct {
	Operation string `json:"operation"`
	Path      string `json:"path"`
	Value     any    `json:"value"`
}

// tweaksFor turns what a YurtAppSet has no field for into a JSON patch. The controller decodes the
// result over the unpatched workload, so nothing can be removed, and list items merge by position.
// The tweaks are faithful if that still gives what was meant.
func (t Template) tweaksFor(pool string, placement Placement) (tweaks []tweak, faithful bool, err error) {
	patch, err := t.patchFor(placement)
	if err != nil {
		return nil, false, err
	}
	images, _ := t.imagePatch(placement.Images) // patchFor has checked both.
	before, _ := t.patched(images)
	after, _ := t.patched(patch)
	place(object.Map(after, "spec", "template", "spec"), placement)
	if selector := object.Map(after, "spec", "template", "spec", "nodeSelector"); selector != nil {
		selector[poolLabel] = pool // The webhook tries the patch before the controller adds this.
	}
	tweaks = additions("", before, after)

	outcome, _ := t.decode(before)
	meant, err := t.decode(after)
	return tweaks, json.Unmarshal(encode(after), outcome) == nil && reflect.DeepEqual(typed.Plain(outcome), typed.Plain(meant)), err
}

// place adds the tolerations and the term as a UnitedDeployment's controller would.
func place(pod typed.Fields, placement Placement) {
	added := typed.Plain(typed.Fields{"tolerations": placement.Tolerations, "term": placement.Term})
	appendTo := func(fields typed.Fields, key string, items any) {
		have, _ := fields[key].([]any)
		fields[key] = slices.Concat(have, items.([]any))
	}
	if len(placement.Tolerations) > 0 {
		appendTo(pod, "tolerations", added["tolerations"])
	}
	if len(placement.Term) == 0 {
		return
	}
	const required = "requiredDuringSchedulingIgnoredDuringExecution"
	if len(object.Maps(pod, "affinity", "nodeAffinity", required, "nodeSelectorTerms")) == 0 {
		object.Merge(pod, typed.Fields{"affinity": typed.Fields{"nodeAffinity": typed.Fields{required: typed.Fields{"nodeSelectorTerms": []any{typed.Fields{}}}}}})
	}
	for _, term := range object.Maps(pod, "affinity", "nodeAffinity", required, "nodeSelectorTerms") {
		appendTo(term, "matchExpressions", added["term"])
	}
}

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")

// additions returns the operations that set whatever is new or changed. Lists are set whole, and
// are put into the order that keeps each old item in its place.
func additions(path string, before, after typed.Fields) (tweaks []tweak) {
	for _, key := range slices.Sorted(maps.Keys(after)) {
		at := path + "/" + pointerEscapes.Replace(key)
		old, wasMap := before[key].(typed.Fields)
		if fields, isMap := after[key].(typed.Fields); isMap && wasMap {
			tweaks = append(tweaks, additions(at, old, fields)...)
		} else if keepPlaces(before[key], after[key]); !reflect.DeepEqual(before[key], after[key]) {
			tweaks = append(tweaks, tweak{"add", at, after[key]})
		}
	}
	return tweaks
}

// keepPlaces moves the items that a strategic merge has put first to the end, at every depth.
func keepPlaces(before, after any) {
	if fields, isMap := after.(typed.Fields); isMap {
		old, _ := before.(typed.Fields)
		for key := range fields {
			keepPlaces(old[key], fields[key])
		}
	}
	old, _ := before.([]any)
	items, _ := after.([]any)
	placeOf := func(item any) int {
		if i := slices.IndexFunc(old, func(other any) bool { return identityOf(item) != nil && identityOf(other) == identityOf(item) }); i >= 0 {
			return i
		}
		return len(old)
	}
	slices.SortStableFunc(items, func(a, b any) int { return placeOf(a) - placeOf(b) })
	for i := range min(len(old), len(items)) {
		keepPlaces(old[i], items[i])
	}
}

// identityOf returns the value by which a strategic merge matches a list item, or nil.
func identityOf(item any) any {
	fields, _ := item.(typed.Fields)
	for _, key := range []string{"mountPath", "devicePath", "containerPort", "name", "ip", "topologyKey"} {
		if fields[key] != nil {
			return fields[key]
		}
	}
	return nil
}
