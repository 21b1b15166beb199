// Package diff describes a changed field of a Kubernetes object.
package diff

import "strings"

// Change is a field that has drifted, or that an apply will change.
type Change struct {
	Path Path
	// If neither Added nor Removed is true, the field has a different value.
	Added, Removed bool
	// Reordered is true if the field is a list that has the same items in another order.
	Reordered bool
	// Managers are the field managers that own the field now. The API server does not record who removed a field.
	Managers []string
	// Before and After are set only in a plan.
	Before, After Value
}

// Value is one side of a planned change.
type Value struct {
	State State
	// JSON is nil unless the value is shown.
	JSON any
	// Hash is a salted hash of a value that is shown or hidden. It is that of null if the server omits the value.
	Hash string
}

// State is what a plan can say about a value.
type State int

// The values of State.
const (
	Absent State = iota
	Shown
	Hidden
	// Unknown is for a value that is known only after apply.
	Unknown
)

// String describes drift for the user, such as ".spec.replicas was changed by kubectl".
func (c Change) String() string {
	verb := "changed"
	switch {
	case c.Removed:
		return c.Path.String() + " was removed"
	case c.Reordered:
		return c.Path.String() + " was reordered"
	case c.Added:
		verb = "added"
	}
	if len(c.Managers) == 0 {
		return c.Path.String() + " was " + verb
	}
	return c.Path.String() + " was " + verb + " by " + strings.Join(c.Managers, ", ")
}
