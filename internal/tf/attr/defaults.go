package attr

import (
	"time"

	"github.com/hashicorp/terraform-plugin-framework/types"
)

// DefaultNamespace is the namespace used when none is configured.
const DefaultNamespace = "default"

// OrDefault returns the fallback if the value is null. An unknown value stays unknown.
func OrDefault(value types.String, fallback string) types.String {
	if value.IsNull() {
		return types.StringValue(fallback)
	}
	return value
}

// DefaultTimeout limits an operation that has no configured timeout.
const DefaultTimeout = 10 * time.Minute
