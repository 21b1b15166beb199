package ssa

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// AsStored returns a manifest as the server would store it, apart from defaults: with its own spelling of quantities,
// and without the empty values that it omits. It returns nil if the manifest is stored as it is, or is malformed.
func AsStored(u *unstructured.Unstructured) map[string]any {
	if !object.IsBuiltInGroup(u.GroupVersionKind().Group) {
		return nil
	}
	typed, err := scheme.Scheme.New(u.GroupVersionKind())
	if err != nil { // The kind is one that client-go lacks, such as a CRD.
		stored, _ := withoutEmpty(u.Object).(map[string]any)
		return stored
	}
	if runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, typed) != nil {
		return nil
	}
	stored, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
	return stored
}

// storedIfEmpty are the fields of a CRD in which an empty value means something, as it does in all subresources.
var storedIfEmpty = []string{"additionalProperties", "default", "served", "storage"}

func withoutEmpty(value any) any {
	if object.IsEmpty(value) || value == false {
		return nil
	}
	switch value := value.(type) {
	case map[string]any:
		fields := make(map[string]any, len(value))
		for name, field := range value {
			fields[name] = withoutEmpty(field)
			if name == "subresources" || (fields[name] == nil && slices.Contains(storedIfEmpty, name)) {
				fields[name] = field
			}
		}
		return fields
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = withoutEmpty(item)
		}
		return items
	default:
		return value
	}
}
