package applier

import (
	"fmt"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// A chart may have the directives of a strategic merge patch in a built-in kind. Whatever they say, Helm 3 and kubectl
// do not carry out $patch. A create ignores the directive, and an update leaves the whole marked part out of its patch.
const (
	patchDirective      = "$patch"
	retainKeysDirective = "$retainKeys"
)

// ResolveDirectives removes the directives from a manifest. Unless live is nil, it gives each part that is marked with
// $patch its live value, and returns the paths of the parts that therefore differ from the manifest.
func ResolveDirectives(manifest, live *unstructured.Unstructured) (unchanged []string) {
	if !isKnownKind(manifest) || !hasDirectives(manifest.Object) {
		return nil
	}
	if live != nil {
		unchanged = rootOf(manifest.GroupVersionKind()).keepMarked("", manifest.Object, live.Object)
	}
	stripDirectives(manifest.Object)
	slices.Sort(unchanged)
	return unchanged
}

func hasDirectives(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		for name, field := range value {
			if name == patchDirective || name == retainKeysDirective || hasDirectives(field) {
				return true
			}
		}
	case []any:
		return slices.ContainsFunc(value, hasDirectives)
	}
	return false
}

func stripDirectives(value any) {
	switch value := value.(type) {
	case map[string]any:
		delete(value, patchDirective)
		delete(value, retainKeysDirective)
		for _, field := range value {
			stripDirectives(field)
		}
	case []any:
		for _, item := range value {
			stripDirectives(item)
		}
	}
}

func (n node) keepMarked(path string, declared, live map[string]any) (unchanged []string) {
	for name, field := range declared {
		var paths []string
		fieldPath := path + object.KeyPath(name)
		switch field := field.(type) {
		case map[string]any:
			declared[name], paths = n.field(name).keepIfMarked(fieldPath, field, object.Map(live, name))
		case []any:
			liveItems, _ := live[name].([]any)
			declared[name], paths = n.field(name).keepMarkedItems(fieldPath, field, liveItems)
		}
		if declared[name] == nil {
			delete(declared, name)
		}
		unchanged = append(unchanged, paths...)
	}
	return unchanged
}

func (n node) keepMarkedItems(path string, declared, live []any) (kept []any, unchanged []string) {
	itemNode, isMerged := n.item()
	kept = []any{}
	for i, item := range declared {
		fields, isMap := item.(map[string]any)
		if !isMap {
			kept = append(kept, item)
			continue
		}
		var liveFields map[string]any
		if isMerged && n.indexOf(live, item) >= 0 {
			liveFields, _ = live[n.indexOf(live, item)].(map[string]any)
		}
		item, paths := itemNode.keepIfMarked(fmt.Sprintf("%s[%d]", path, i), fields, liveFields)
		if item != nil {
			kept = append(kept, item)
		}
		unchanged = append(unchanged, paths...)
	}
	return kept, unchanged
}

// keepIfMarked returns the value to write for a map, or nil to leave it out.
func (n node) keepIfMarked(path string, declared, live map[string]any) (value any, unchanged []string) {
	directive, isMarked := declared[patchDirective]
	if !isMarked {
		return declared, n.keepMarked(path, declared, live)
	}
	var intended map[string]any
	if directive != "delete" {
		stripDirectives(declared)
		intended = map[string]any{}
		object.Merge(intended, runtime.DeepCopyJSON(live))
		object.Merge(intended, declared)
	}
	if !reflect.DeepEqual(intended, live) {
		unchanged = []string{path}
	}
	if live == nil {
		return nil, unchanged
	}
	return runtime.DeepCopyJSON(live), unchanged
}
