// Package ownership decides whose an object or a Helm release is, and what a resource may do with it.
// The decision is a pure function of the live marks, the resource's record and its settings.
package ownership

import (
	"errors"
	"fmt"
)

// IfExists says what becomes of an object that exists and is not ours.
type IfExists string

// The values of IfExists.
const (
	IfExistsFail  IfExists = "fail"
	IfExistsAdopt IfExists = "adopt"
	IfExistsUse   IfExists = "use"
	IfExistsPatch IfExists = "patch"
)

// Shares reports whether existing objects stay their owners'.
func (i IfExists) Shares() bool { return i == IfExistsUse || i == IfExistsPatch }

// Resource is the one that decides.
type Resource struct {
	ID string
	// Predecessor is the owner from which the resource was imported.
	Predecessor string
	// Release is the resource's Helm release as namespace/name, if it is one.
	Release  string
	IfExists IfExists
}

// Live is what the cluster says of an object that exists.
type Live struct {
	UID string
	// Owner is the owner label.
	Owner string
	// Release is the one that Helm's annotations name.
	Release string
	// Assigned says that another tool's marks, such as Helm's, give the object to this resource.
	Assigned bool
	// Unfinished says that the owner's create provably stopped before it finished.
	Unfinished bool
	// SameNames says that the owner declared exactly the objects that this resource is being created with.
	SameNames bool
}

// Record is what the resource's inventory says of the object.
type Record struct {
	UID string
	// Owned is false for an object that was only used, patched or shared.
	Owned bool
	// Shared says that it was in a chart's crds/, where nobody owns it.
	Shared bool
	// Imported says that it has not been written since it was imported or moved.
	Imported bool
	// Moved says that another provider handed it over, perhaps without its UID.
	Moved bool
	// FormerOwner is the owner label that it had when this resource took it over.
	FormerOwner string
	// Release is what Helm's annotations said when it was last written, or nil if that is not known.
	Release *string
}

// Action is what an apply does with a declared object.
type Action int

// The values of Action.
const (
	// None is for an object that is already as declared. Only the caller can tell that from Update or Patch.
	None Action = iota
	Create
	Update
	// Resume takes over from a create that did not finish, or from a resource that has let go.
	Resume
	Adopt
	Patch
	// Use leaves the object as it is.
	Use
)

// Owns reports whether the resource may update and delete the object. The record is nil if there is none.
func (r Resource) Owns(live Live, record *Record) bool {
	switch {
	case r.lostToRelease(live, record):
		return false
	case IsResource(live.Owner) && live.Owner == r.ID:
		return true
	case record == nil:
		return false
	case IsResource(live.Owner):
		return record.UID == live.UID && (live.Owner == r.Predecessor || live.Owner == record.FormerOwner)
	default: // It was imported, or somebody removed the label.
		return live.Assigned || (record.Owned && record.UID == live.UID) || (record.Moved && record.UID == "")
	}
}

// lostToRelease is true after `helm install --take-ownership`, which leaves our label in place.
// An object that was adopted from Helm keeps the annotations that it came with.
func (r Resource) lostToRelease(live Live, record *Record) bool {
	if live.Release == "" || live.Release == r.Release {
		return false
	}
	if record != nil && record.Release != nil {
		return live.Release != *record.Release
	}
	return r.Release != ""
}

// Decide returns what to do with a declared object, or why it is refused. Live is nil if it does not exist.
func (r Resource) Decide(live *Live, record *Record) (Action, error) {
	if live == nil {
		return Create, nil
	}
	importedToShare := record != nil && record.Imported && r.IfExists.Shares()
	switch {
	case r.Owns(*live, record) && !importedToShare:
		return Update, nil
	case r.mayResume(*live, record):
		return Resume, nil
	case r.IfExists == IfExistsUse:
		return Use, nil
	case r.IfExists == IfExistsPatch:
		return Patch, nil
	case IsResource(live.Owner) && live.Owner != r.ID:
		return None, &TakenError{Owner: live.Owner}
	case r.IfExists == IfExistsAdopt || (record != nil && record.Shared):
		return Adopt, nil
	case r.lostToRelease(*live, record):
		return None, fmt.Errorf(`it belongs to the Helm release %s. Declare it in one place only, `+
			`or set if_exists = "adopt" to take it`, live.Release)
	default:
		return None, ErrExists
	}
}

func (r Resource) mayResume(live Live, record *Record) bool {
	abandoned := live.Owner == Nobody || live.Unfinished
	switch {
	case r.lostToRelease(live, record) && !abandoned:
		return false
	case live.Assigned && record == nil:
		return true
	case r.IfExists.Shares(): // It expects others' objects, so it resumes only what looks like its own create.
		return abandoned && live.SameNames
	default:
		return abandoned || (live.Owner != "" && live.Owner == r.Predecessor)
	}
}

// ErrExists refuses an object that no resource owns.
var ErrExists = errors.New(`it already exists and is not this resource's. ` +
	`Import it, or set if_exists to "adopt", "use" or "patch"`)

// TakenError refuses an object that another resource owns.
type TakenError struct{ Owner string }

func (e *TakenError) Error() string {
	return fmt.Sprintf("it already exists and belongs to another resource, with id %s. "+
		"If you renamed that resource, add a moved block. If its state was lost, use an import block. "+
		`If it is in another state, let go of it there with on_destroy = "keep", then set if_exists = "adopt" here. `+
		"If this is its replacement, remove create_before_destroy: both cannot have the same names", e.Owner)
}
