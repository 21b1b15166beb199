package drift

import (
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// EntriesOfOthers returns the managed fields of all but these managers. Whoever has scaled the
// object counts in any case, as an autoscaler writes under the name of the controller manager.
func EntriesOfOthers(u *unstructured.Unstructured, except ...string) (entries []map[string]any) {
	for _, entry := range object.Maps(u.Object, "metadata", "managedFields") {
		o := ownerIn(entry)
		if o.subresource == "scale" || (o.subresource == "" && !slices.Contains(except, o.manager)) {
			entries = append(entries, entry)
		}
	}
	return entries
}

// Fill adds to content those fields of a live object that the entries own and content lacks.
func Fill(content, live *unstructured.Unstructured, entries []map[string]any) {
	for _, entry := range entries {
		ownerIn(entry).fields.fill(content.Object, live.Object)
	}
}

// fill returns the declared value, which may be nil, with the set's live fields added.
func (s fieldSet) fill(declared, live any) any {
	if !s.hasChildren() {
		if declared == nil && len(s) == 0 {
			return runtime.DeepCopyJSONValue(live)
		}
		return declared
	}
	switch live := live.(type) {
	case map[string]any:
		return s.fillMap(declared, live)
	case []any:
		return s.fillList(declared, live)
	default:
		return declared
	}
}

func (s fieldSet) fillMap(declared any, live map[string]any) any {
	fields, isMap := declared.(map[string]any)
	if !isMap {
		fields = map[string]any{}
	}
	for key, below := range s.children() {
		name := strings.TrimPrefix(key, "f:")
		if value := below.fill(fields[name], live[name]); value != nil {
			fields[name] = value
		}
	}
	if len(fields) == 0 {
		return declared
	}
	return fields
}

// fillList keeps the live order of the items that it adds.
func (s fieldSet) fillList(declared any, live []any) any {
	items, _ := declared.([]any)
	for _, item := range live {
		for key, below := range s.children() {
			if !hasKey(item, key) {
				continue
			}
			if i := slices.IndexFunc(items, func(other any) bool { return hasKey(other, key) }); i >= 0 {
				items[i] = below.fill(items[i], item)
			} else if below["."] != nil || len(below) == 0 { // Not a mere field in an item that we have dropped.
				items = append(items, runtime.DeepCopyJSONValue(item))
			}
		}
	}
	if len(items) == 0 {
		return declared
	}
	return items
}

// hasKey lets a declared item leave out part of its key, such as a port's protocol, for the server to fill in.
func hasKey(item any, key string) bool {
	kind, text, _ := strings.Cut(key, ":")
	var want any
	if json.Unmarshal([]byte(text), &want) != nil {
		return false
	}
	if kind == "v" {
		return reflect.DeepEqual(item, want)
	}
	keyFields, _ := want.(map[string]any)
	fields, _ := item.(map[string]any)
	matched := false
	for name, value := range keyFields {
		if fields[name] != nil && !reflect.DeepEqual(fields[name], value) {
			return false
		}
		matched = matched || fields[name] != nil
	}
	return matched
}
