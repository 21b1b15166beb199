package attr

import (
	"context"
	"reflect"

	"github.com/hashicorp/terraform-plugin-framework/attr"
)

// IsKnown reports whether the value and everything nested in it are known.
func IsKnown(value attr.Value) bool {
	raw, err := value.ToTerraformValue(context.Background())
	return err == nil && raw.IsFullyKnown()
}

// KnownOr returns the fallback unless the value is wholly known.
func KnownOr[T attr.Value](value, fallback T) T {
	if IsKnown(value) {
		return value
	}
	return fallback
}

// SameContent reports whether two values are known and have the same content, whatever their Terraform types. A
// nil value counts as null.
func SameContent(a, b attr.Value) bool {
	plain := func(value attr.Value) (any, error) {
		if value == nil {
			return nil, nil
		}
		return ToGo(value)
	}
	first, firstErr := plain(a)
	second, secondErr := plain(b)
	return firstErr == nil && secondErr == nil && reflect.DeepEqual(first, second)
}
