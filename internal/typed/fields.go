package typed

import (
	"encoding/json"

	"k8s.io/apimachinery/pkg/runtime"
	kjson "k8s.io/apimachinery/pkg/util/json"
)

// Fields is a Kubernetes object or a part of one. Its values may be of any type that encodes as JSON.
type Fields = map[string]any

// ToFields converts a map or a struct to a deep copy that has only JSON's types. It never returns nil.
func ToFields(value any) Fields {
	// Neither call can fail, because the values come from Terraform or from this provider's own types.
	data, _ := json.Marshal(value)
	var plain Fields
	_ = kjson.Unmarshal(data, &plain)
	if plain == nil {
		return Fields{}
	}
	return plain
}

// FromFields converts fields of a live object to a Go type. It ignores errors, because the API server has validated
// the fields.
func FromFields[T any](fields Fields) T {
	var value T
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &value)
	return value
}

// NilIfZero returns nil for a zero value, so that its field is left out of the object.
func NilIfZero[T comparable](value T) any {
	var zero T
	if value == zero {
		return nil
	}
	return value
}
