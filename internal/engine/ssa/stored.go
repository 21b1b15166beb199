package ssa

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// AsStored returns a manifest as the server would store it, apart from defaults: with its own spelling of quantities,
// and without the empty values that it omits. For a CRD, the result covers only the fields with zero values: take all
// others from the manifest. It is nil for a custom or malformed object.
func AsStored(u *unstructured.Unstructured) map[string]any {
	kind := u.GroupVersionKind()
	if !object.IsBuiltInGroup(kind.Group) {
		return nil
	}
	if kind.GroupKind() == object.CRD { // It has no quantities, and its whole schema would take long to convert.
		pruned, _ := onlyZeroValues(u.Object)
		return convertThrough(&apiextensionsv1.CustomResourceDefinition{}, pruned.(map[string]any))
	}
	if typed, err := scheme.Scheme.New(kind); err == nil {
		return convertThrough(typed, u.Object)
	}
	// The kind is one that client-go lacks, such as an APIService. A label or an annotation may be empty.
	stored, _ := withoutEmpty(u.Object).(map[string]any)
	stored["metadata"] = u.Object["metadata"]
	return stored
}

func convertThrough(typed runtime.Object, content map[string]any) map[string]any {
	if runtime.DefaultUnstructuredConverter.FromUnstructured(content, typed) != nil {
		return nil
	}
	converted, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
	return converted
}

// onlyZeroValues keeps just the fields that lead to a zero value, and reports whether there is one. Lists keep their
// length, so that their items still pair up with the original's.
func onlyZeroValues(value any) (_ any, found bool) {
	switch value := value.(type) {
	case map[string]any:
		fields := map[string]any{}
		for name, field := range value {
			if pruned, found := onlyZeroValues(field); found {
				fields[name] = pruned
			}
		}
		return fields, len(value) == 0 || len(fields) > 0
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			var inItem bool
			items[i], inItem = onlyZeroValues(item)
			found = found || inItem
		}
		return items, len(value) == 0 || found
	default:
		return value, object.IsZero(value)
	}
}

func withoutEmpty(value any) any {
	if object.IsEmpty(value) || value == false {
		return nil
	}
	switch value := value.(type) {
	case map[string]any:
		fields := make(map[string]any, len(value))
		for name, field := range value {
			fields[name] = withoutEmpty(field)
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
