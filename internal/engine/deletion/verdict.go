package deletion

import (
	"slices"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// Intent is why an object is to be deleted.
type Intent int

// The values of Intent.
const (
	// Prune is a side effect of an edit: an object is dropped, renamed or recreated.
	Prune Intent = iota
	// Destroy is what the user asked for, by a destroy or -replace.
	Destroy
	// CleanUp is after a hook or a failure. It must neither fail nor cost data.
	CleanUp
)

// Cascade is what a deletion would take with it.
type Cascade struct {
	// Data is our own: the object itself if it is a volume, and the PVCs that it owns or holds.
	Data []object.ID
	// Foreign are other resources' objects, and PVCs and custom objects that nobody owns.
	Foreign []object.ID
	// Kept are marked to outlive their resource, or still declared.
	Kept []object.ID
	// Unlisted says that we may not list all that a Namespace or CRD holds.
	Unlisted bool
}

// Verdict is the gate's answer.
type Verdict int

// The values of Verdict.
const (
	// Refuse fails the operation.
	Refuse Verdict = iota
	// Spare leaves the object, and the operation goes on.
	Spare
	Allow
)

// Judge decides on one deletion.
func (c Cascade) Judge(intent Intent, allowDataLoss bool) Verdict {
	takesOthers := len(c.Foreign) > 0 || c.Unlisted
	switch {
	case len(c.Kept) > 0:
		return Spare
	case !takesOthers && len(c.Data) == 0:
		return Allow
	case intent == CleanUp:
		return Spare
	case allowDataLoss:
		return Allow
	case intent == Prune:
		return Refuse
	case takesOthers:
		return Spare
	default:
		return Allow
	}
}

// String names what would be taken, for a message.
func (c Cascade) String() string {
	taken := slices.Concat(c.Kept, c.Foreign, c.Data)
	switch {
	case !c.Unlisted:
		return object.Enumerate(taken)
	case len(taken) == 0:
		return "objects that these credentials may not list"
	default:
		return object.Enumerate(taken) + ", and objects that these credentials may not list"
	}
}
