package ssa

import (
	"encoding/json"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	structfields "k8s.io/apimachinery/third_party/forked/golang/json"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// ResolveNulls returns a normalized manifest in which each null has the meaning that the API server gives it in a
// create, such as Helm's. It does not modify its argument.
//
// The server decodes a built-in kind into a Go type. A null field of a struct is then unset, but a null in a map is a
// key with an empty value. A custom object keeps its nulls, because only the server knows which its schema allows.
func ResolveNulls(u *unstructured.Unstructured) *unstructured.Unstructured {
	if !object.HasNulls(u.Object) {
		return u
	}
	u = u.DeepCopy()
	if kind := u.GroupVersionKind(); object.IsBuiltInGroup(kind.Group) {
		resolveNulls(u.Object, goTypeOf(kind))
	} else {
		resolveNulls(u.Object["metadata"], reflect.TypeFor[metav1.ObjectMeta]())
	}
	object.Normalize(u)
	return u
}

// goTypeOf returns the type of a built-in kind. For a kind that client-go lacks, the type has only the metadata.
func goTypeOf(kind schema.GroupVersionKind) reflect.Type {
	if kind == apiextensionsv1.SchemeGroupVersion.WithKind(object.CRD.Kind) {
		return reflect.TypeFor[apiextensionsv1.CustomResourceDefinition]()
	}
	if empty, err := scheme.Scheme.New(kind); err == nil {
		return reflect.TypeOf(empty)
	}
	return reflect.TypeFor[metav1.PartialObjectMetadata]()
}

func resolveNulls(value any, t reflect.Type) {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	fields, _ := value.(map[string]any)
	items, _ := value.([]any)
	switch {
	case decodesItself(t): // Such a type may hold any JSON, as the default in a CRD's schema does.
	case t.Kind() == reflect.Struct:
		resolveStruct(fields, t)
	case t.Kind() == reflect.Map:
		for key, field := range fields {
			if field == nil {
				fields[key] = zeroOf(t.Elem())
			}
			resolveNulls(field, t.Elem())
		}
	case t.Kind() == reflect.Slice:
		for i, item := range items {
			if item == nil && !decodesItself(t.Elem()) {
				items[i] = zeroOf(t.Elem())
			}
			resolveNulls(item, t.Elem())
		}
	}
}

func resolveStruct(fields map[string]any, t reflect.Type) {
	if t == reflect.TypeFor[corev1.ResourceRequirements]() {
		dropImpossibleLimits(fields)
	}
	for name, field := range fields {
		fieldType, _, _, err := structfields.LookupPatchMetadataForStruct(t, name)
		switch {
		case field == nil:
			delete(fields, name)
		case err != nil: // The field is newer than client-go, or the server will reject it.
			object.DropNulls(field)
		default:
			resolveNulls(field, fieldType)
		}
	}
}

// dropImpossibleLimits unsets a null limit that has a request, as helm upgrade and kubectl apply do. It would otherwise
// be a limit of zero, which the server rejects for being below the request.
func dropImpossibleLimits(resources map[string]any) {
	limits := object.Map(resources, "limits")
	for name, limit := range limits {
		if limit == nil && object.Field(resources, "requests", name) != nil {
			delete(limits, name)
		}
	}
}

func decodesItself(t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]())
}

// zeroOf returns the JSON for the value that a null decodes to.
func zeroOf(t reflect.Type) any {
	switch {
	case t == reflect.TypeFor[resource.Quantity]():
		return "0"
	case t.Kind() == reflect.String || t == reflect.TypeFor[[]byte]():
		return ""
	case t.Kind() == reflect.Slice:
		return []any{}
	case t.Kind() == reflect.Struct || t.Kind() == reflect.Map:
		return map[string]any{}
	default:
		return int64(0)
	}
}
