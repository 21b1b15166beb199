package drift

import (
	"fmt"
	"slices"

	"github.com/kubewright/terraform-provider-kubewright/internal/diff"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// Finding is one line of a resource's `drift` attribute: a way in which the cluster differs from the last apply.
type Finding struct {
	// Object is the zero ID for a finding that is not about one object.
	Object object.ID
	// Either Field is the declared field that has changed, or Problem says what else is wrong.
	Field   *diff.Change
	Problem string
	// By names who changed the field, in terms that a user can look up. If it is nil, the field's managers do.
	By []string
}

// Problemf returns a finding about an object as a whole.
func Problemf(id object.ID, format string, args ...any) Finding {
	return Finding{Object: id, Problem: fmt.Sprintf(format, args...)}
}

// String returns the line that the user sees.
func (f Finding) String() string {
	text := f.Problem
	if f.Field != nil {
		change := *f.Field
		if f.By != nil {
			change.Managers = f.By
		}
		text = change.String()
	}
	if f.Object == (object.ID{}) {
		return text
	}
	return f.Object.String() + ": " + text
}

// Objects returns the objects that findings are about.
func Objects(findings []Finding) (ids []object.ID) {
	for _, finding := range findings {
		if finding.Object != (object.ID{}) {
			ids = append(ids, finding.Object)
		}
	}
	return slices.Compact(ids)
}
