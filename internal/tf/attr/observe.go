package attr

import (
	"github.com/hashicorp/terraform-plugin-framework/attr"
)

// Observer selects the computed attributes that Observe sets: all of them on a refresh, and only unknown values
// after an apply.
type Observer struct{ Refresh bool }

// Observe sets a computed attribute if the observer allows it.
func Observe[T attr.Value](o Observer, attribute *T, value T) {
	if o.Refresh || (*attribute).IsUnknown() {
		*attribute = value
	}
}
