package object

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// WithoutNulls returns a copy of the object that has no null fields. In HCL, null stands for a field that is not set.
func WithoutNulls(u *unstructured.Unstructured) *unstructured.Unstructured {
	u = u.DeepCopy()
	if u.GroupVersionKind().Group == "apps.openyurt.io" {
		DropNulls(u.Object, "patch") // In a pool's patch, null removes a field.
	} else {
		DropNulls(u.Object)
	}
	return u
}

// DropNulls removes null fields, except those that are nested under any of the keys in exceptBelow.
func DropNulls(value any, exceptBelow ...string) {
	switch value := value.(type) {
	case map[string]any:
		for key, field := range value {
			if field == nil {
				delete(value, key)
			} else if !slices.Contains(exceptBelow, key) {
				DropNulls(field, exceptBelow...)
			}
		}
	case []any:
		for _, item := range value {
			DropNulls(item, exceptBelow...)
		}
	}
}

// HasNulls reports whether a value is null, or has a null field or item at any depth.
func HasNulls(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		for _, field := range value {
			if HasNulls(field) {
				return true
			}
		}
	case []any:
		return slices.ContainsFunc(value, HasNulls)
	}
	return value == nil
}
