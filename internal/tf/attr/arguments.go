package attr

// Arguments holds values for the attributes of a resource or a nested object, in any types that encode as JSON. An
// omitted attribute is null.
type Arguments map[string]any

// NullIfDefault returns nil if the value equals the argument's default.
func NullIfDefault[T comparable](fallback, value T) *T {
	if value == fallback {
		return nil
	}
	return &value
}

// NullIfZero returns nil for a zero value.
func NullIfZero[T comparable](value T) *T {
	var zero T
	return NullIfDefault(zero, value)
}

// NullIfEmpty returns nil for an empty map.
func NullIfEmpty[V any](values map[string]V) map[string]V {
	if len(values) == 0 {
		return nil
	}
	return values
}
