// Package diff describes a changed field of a Kubernetes object.
package diff

import "strings"

// Change is a field that no longer has its expected value.
type Change struct {
	Path Path
	// Removed is true if the field is gone, and false if it has a different value.
	Removed bool
	// Reordered is true if the field is a list that has the same items in another order.
	Reordered bool
	// Managers are the field managers that own the field now. The API server does not record who removed a field.
	Managers []string
}

// String describes the change for the user, such as ".spec.replicas was changed by kubectl".
func (c Change) String() string {
	switch {
	case c.Removed:
		return c.Path.String() + " was removed"
	case c.Reordered:
		return c.Path.String() + " was reordered"
	case len(c.Managers) == 0:
		return c.Path.String() + " was changed"
	default:
		return c.Path.String() + " was changed by " + strings.Join(c.Managers, ", ")
	}
}
