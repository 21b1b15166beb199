package object

import (
	"fmt"
	"reflect"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
)

// Field returns a nested field without copying it, or nil if there is none.
func Field(content map[string]any, path ...string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(content, path...)
	return value
}

// String returns a nested string, or "" if there is none.
func String(content map[string]any, path ...string) string {
	text, _ := Field(content, path...).(string)
	return text
}

// Int64 returns a nested integer, or 0 if there is none.
func Int64(content map[string]any, path ...string) int64 {
	number, _ := Field(content, path...).(int64)
	return number
}

// Map returns a nested map without copying it, or nil if there is none.
func Map(content map[string]any, path ...string) map[string]any {
	nested, _ := Field(content, path...).(map[string]any)
	return nested
}

// Maps returns the maps in a nested list without copying them.
func Maps(content map[string]any, path ...string) []map[string]any {
	list, _ := Field(content, path...).([]any)
	maps := make([]map[string]any, 0, len(list))
	for _, item := range list {
		if nested, ok := item.(map[string]any); ok {
			maps = append(maps, nested)
		}
	}
	return maps
}

// FindByName returns the first item whose "name" field equals name, or nil if there is none.
func FindByName(items []map[string]any, name string) map[string]any {
	for _, item := range items {
		if item["name"] == name {
			return item
		}
	}
	return nil
}

// Merge copies the fields of src into dst. It merges nested maps and replaces every other value.
func Merge(dst, src map[string]any) {
	for key, value := range src {
		dstMap, dstIsMap := dst[key].(map[string]any)
		srcMap, srcIsMap := value.(map[string]any)
		if dstIsMap && srcIsMap {
			Merge(dstMap, srcMap)
		} else {
			dst[key] = value
		}
	}
}

// DiffPaths returns the paths at which a and b differ, each prefixed with path.
// Lists of different lengths count as one difference.
func DiffPaths(path string, a, b any) []string {
	if reflect.DeepEqual(a, b) {
		return nil
	}
	aFields, aIsMap := a.(map[string]any)
	bFields, bIsMap := b.(map[string]any)
	aItems, _ := a.([]any)
	bItems, _ := b.([]any)
	var paths []string
	switch {
	case aIsMap && bIsMap:
		for _, key := range sets.List(sets.KeySet(aFields).Union(sets.KeySet(bFields))) {
			aField, inA := aFields[key]
			bField, inB := bFields[key]
			if inA != inB { // A null differs from a missing key.
				paths = append(paths, path+KeyPath(key))
			} else {
				paths = append(paths, DiffPaths(path+KeyPath(key), aField, bField)...)
			}
		}
	case len(aItems) > 0 && len(aItems) == len(bItems):
		for i := range aItems {
			paths = append(paths, DiffPaths(fmt.Sprintf("%s[%d]", path, i), aItems[i], bItems[i])...)
		}
	default:
		paths = []string{path}
	}
	return paths
}

// IsEmpty reports whether a value is null, or an empty string, list or map.
func IsEmpty(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		return len(value) == 0
	case []any:
		return len(value) == 0
	default:
		return value == nil || value == ""
	}
}

// IsZero reports whether a value is empty, false or 0. The API server omits most such fields of a built-in kind.
func IsZero(value any) bool { return IsEmpty(value) || value == false || value == int64(0) }

// IsWithin reports whether a path names another path's field, or something inside that field.
func IsWithin(path, outer string) bool {
	rest, ok := strings.CutPrefix(path, outer)
	return ok && (rest == "" || rest[0] == '.' || rest[0] == '[')
}

var listIndex = regexp.MustCompile(`\[\d+\]`)

// InAnyItem replaces each list index in a path with [*].
func InAnyItem(path string) string { return listIndex.ReplaceAllString(path, "[*]") }
