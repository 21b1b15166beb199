package deletion

import (
	"slices"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// Intent is why an object is to be deleted.
type Intent int

// The values of Intent.
const (
	// Prune is the side effect of a configuration change that removes, renames or recreates an object.
	Prune Intent = iota
	// Destroy is a deletion that the user asked for, with a destroy or -replace.
	Destroy
	// CleanUp follows a hook or a failure. It must neither fail nor lose data.
	CleanUp
)

// Cascade lists the protected objects that a deletion would delete.
type Cascade struct {
	// Data lists the resource's own data: the object itself if it holds data, and the volumes that it owns or contains.
	Data []object.ID
	// Foreign lists the objects that belong to another Terraform resource or Helm release. It also lists the PVCs and
	// custom objects that have no known owner.
	Foreign []object.ID
	// Kept lists the objects that must stay on the cluster, even with allow_data_loss. These objects have
	// ownership.KeepLabel, or are in Gate.Staying because the resource still declares or uses them.
	Kept []object.ID
	// Unlisted is true if the credentials may not list everything in a Namespace or CRD.
	Unlisted bool
	// Denied names the missing permissions that hide whether a custom object owns data.
	Denied []string
}

// Verdict is the gate's answer.
type Verdict int

// The values of Verdict.
const (
	// Refuse fails the operation.
	Refuse Verdict = iota
	// Spare leaves the object, and the operation continues.
	Spare
	// Allow deletes the object.
	Allow
)

// isIncomplete reports whether the deletion may delete protected objects that the credentials cannot see.
func (c Cascade) isIncomplete() bool { return c.Unlisted || len(c.Denied) > 0 }

// Judge decides on one deletion.
func (c Cascade) Judge(intent Intent, allowDataLoss bool) Verdict {
	deletesOthers := len(c.Foreign) > 0 || c.isIncomplete()
	switch {
	case len(c.Kept) > 0:
		return Spare
	case !deletesOthers && len(c.Data) == 0:
		return Allow
	case intent == CleanUp:
		return Spare
	case allowDataLoss:
		return Allow
	case intent == Prune:
		return Refuse
	case deletesOthers:
		return Spare
	default:
		return Allow
	}
}

// String names the objects, for a message.
func (c Cascade) String() string {
	ids := slices.Concat(c.Kept, c.Foreign, c.Data)
	unseen := "any data that it owns, which these credentials may not see"
	if c.Unlisted {
		unseen = "objects that these credentials may not list"
	}
	switch {
	case !c.isIncomplete():
		return object.JoinIDs(ids)
	case len(ids) == 0:
		return unseen
	default:
		return object.JoinIDs(ids) + ", and " + unseen
	}
}
