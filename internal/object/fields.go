package object

import "k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

// Field returns a nested field without copying it, or nil.
func Field(content map[string]any, path ...string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(content, path...)
	return value
}

// Text returns a nested string, or "" if there is none.
func Text(content map[string]any, path ...string) string {
	text, _ := Field(content, path...).(string)
	return text
}

// Integer returns a nested whole number, or 0 if there is none.
func Integer(content map[string]any, path ...string) int64 {
	number, _ := Field(content, path...).(int64)
	return number
}

// Map returns a nested map without copying it, or nil.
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

// Named returns the item of a list that has the name, or nil.
func Named(items []map[string]any, name string) map[string]any {
	for _, item := range items {
		if item["name"] == name {
			return item
		}
	}
	return nil
}

// Merge lays one map over another. Maps are merged, and anything else is replaced.
func Merge(into, from map[string]any) {
	for key, value := range from {
		below, isMap := into[key].(map[string]any)
		if above, ok := value.(map[string]any); ok && isMap {
			Merge(below, above)
		} else {
			into[key] = value
		}
	}
}
