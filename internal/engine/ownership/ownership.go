// Package ownership decides who owns an object or a Helm release, and what a resource may do with it.
// The decision is a pure function of the live labels, the resource's record and its settings.
package ownership

import (
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// IfExists is what a resource does with a declared object that exists and that it does not own.
type IfExists string

// The values of IfExists.
const (
	IfExistsFail  IfExists = "fail"
	IfExistsAdopt IfExists = "adopt"
	IfExistsUse   IfExists = "use"
	IfExistsPatch IfExists = "patch"
)

// Shares reports whether existing objects keep their current owners.
func (i IfExists) Shares() bool { return i == IfExistsUse || i == IfExistsPatch }

// Resource is the Terraform resource for which the decision is made.
type Resource struct {
	ID string
	// Predecessor is the owner that the objects had when the resource was imported.
	Predecessor string
	// Release is the resource's Helm release as namespace/name, or "" if the resource is not a Helm release.
	Release  string
	IfExists IfExists
}

// Live is what the cluster shows about an existing object.
type Live struct {
	UID string
	// Owner is the owner label.
	Owner string
	// Release is the Helm release that the object's annotations name.
	Release string
	// Assigned is true if another tool's annotations, such as Helm's, give the object to this resource.
	Assigned bool
	// Unfinished is true if the owner's create is proven to have stopped before it finished.
	Unfinished bool
	// SameNames is true if the owner declared exactly the objects that this resource is being created with.
	SameNames bool
}

// LiveOf returns the facts that the object alone shows.
func LiveOf(u *unstructured.Unstructured) Live {
	return Live{UID: string(u.GetUID()), Owner: OwnerOf(u), Release: ReleaseOf(u)}
}

// Record is what the resource's inventory stores about the object.
type Record struct {
	UID string
	// Owned is false for an object that was only used, patched or shared.
	Owned bool
	// Shared is true if the object was in a chart's crds/ folder, so it has no owner.
	Shared bool
	// Imported is true if the object has not been applied since it was imported or moved.
	Imported bool
	// Moved is true if another provider handed the object over, perhaps without its UID.
	Moved bool
	// FormerOwner is the owner label that the object had when this resource resumed it.
	FormerOwner string
	// Release is the Helm release in the object's annotations at the last apply, or nil if that is not known.
	Release *string
}

// Action is what an apply does with a declared object.
type Action int

// The values of Action.
const (
	// None is for an object that is up to date. Decide returns it only with an error, because finding out whether an
	// object has changed is the caller's job.
	None Action = iota
	Create
	Update
	// Resume takes over from a create that did not finish, or from a resource that has abandoned the object.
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
	default: // It was imported, or someone removed the label.
		return live.Assigned || (record.Owned && record.UID == live.UID) || (record.Moved && record.UID == "")
	}
}

// lostToRelease reports whether another Helm release has taken the object, as `helm install --take-ownership` does
// without removing our label. An object that was adopted from Helm keeps Helm's annotations, so only a change in those
// annotations counts.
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
			`or set if_exists = "adopt" to take it over`, live.Release)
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
	case r.IfExists.Shares(): // Other owners are expected, so resume only a create that declared the same objects.
		return abandoned && live.SameNames
	default:
		return abandoned || (live.Owner != "" && live.Owner == r.Predecessor)
	}
}

// ErrExists is the error for a declared object that already exists and that no resource owns.
var ErrExists = errors.New(`it already exists, and this resource does not own it. ` +
	`Import it, or set if_exists to "adopt", "use" or "patch"`)

// TakenError is the error for a declared object that another resource owns.
type TakenError struct{ Owner string }

func (e *TakenError) Error() string {
	return fmt.Sprintf("it already exists and belongs to another resource, with id %s. "+
		"If you renamed that resource, add a moved block. If its state was lost, use an import block. "+
		`If it is in another state, remove it there with on_destroy = "keep", then set if_exists = "adopt" here. `+
		"If this is its replacement, remove create_before_destroy: the two cannot use the same names", e.Owner)
}
