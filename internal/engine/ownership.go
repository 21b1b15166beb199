package engine

import (
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// action is what an apply does with a declared object.
type action int

const (
	actionNone action = iota
	actionCreate
	actionUpdate
	actionResume
	actionAdopt
	actionPatch
	actionUse
)

func (a action) takesOver() bool { return a == actionResume || a == actionAdopt || a == actionPatch }

// owns reports whether a live object is this resource's. One without a label is, if it is the very
// object that we recorded: it was imported, or somebody removed the label.
func (r *run) owns(t *task) bool {
	if t.previous != nil && r.isClaimed(t.live) {
		return true
	}
	if owner := ownerOf(t.live); owner != "" && owner != Nobody {
		return owner == r.inventory.Owner || (owner == r.inventory.Predecessor && t.isSameObject())
	}
	return (t.isSameObject() && t.previous.Mode == Owned) || (r.isMoved(t) && t.previous.UID == "")
}

// Owns reports whether a live object is one that the inventory's resource would delete.
func (i Inventory) Owns(live *unstructured.Unstructured) bool {
	r := &run{inventory: i}
	t := r.tasksFor([]object.ID{object.IDOf(live)})[0]
	t.live = live
	return r.owns(t)
}

// mayResume reports whether a live object is left from a run of this resource whose state is lost.
// A resource that expects others' objects takes none that has an owner: that owner may be alive.
func (r *run) mayResume(t *task) bool {
	owner := ownerOf(t.live)
	sameDeclaration := r.creating && t.live.GetAnnotations()[identitiesAnnotation] == r.identities
	if r.isClaimed(t.live) {
		return true
	}
	if r.IfExists.Shares() {
		return owner == Nobody && sameDeclaration
	}
	return owner != "" && (owner == Nobody || owner == r.inventory.Predecessor || sameDeclaration)
}

func (r *run) decide(t *task) (action, error) {
	switch {
	case t.live == nil || t.isTerminating():
		return r.decideAbsent(t)
	case t.common:
		return r.decideCommon(t), nil
	case t.patch:
		return r.decidePatch(t), nil
	case r.owns(t) && !r.isImportedToShare(t):
		if ownerOf(t.live) == r.inventory.Owner && r.isCurrent(t, Owned) && len(r.formerManagers(t)) == 0 {
			return actionNone, nil
		}
		return actionUpdate, nil
	case r.mayResume(t):
		return actionResume, nil
	case r.IfExists == Use:
		return actionUse, nil
	case r.IfExists == Patch:
		return r.decidePatch(t), nil
	case ownerOf(t.live) != "":
		return 0, &takenError{ownerOf(t.live)}
	case t.previous != nil && t.previous.Mode == Common:
		return actionAdopt, nil
	case r.IfExists == Adopt || r.madeNamespaces[t.ref.Namespace]: // such as its default ServiceAccount
		return actionAdopt, nil
	default:
		return 0, errExists
	}
}

// isImportedToShare reports whether an object was imported only to be used or patched.
func (r *run) isImportedToShare(t *task) bool {
	return t.previous != nil && t.previous.Imported && r.IfExists.Shares()
}

func (r *run) decideAbsent(t *task) (action, error) {
	switch {
	case t.patch, r.IfExists == Patch && (t.id.GroupKind().String() == "Node" || (t.previous != nil && t.previous.Mode == Patched)):
		return 0, errors.New("it does not exist, so it cannot be patched")
	case r.isMoved(t) && r.inventory.IsUnlocated():
		return 0, ErrAstray
	case t.previous != nil && t.previous.Expires && !t.changed:
		return actionNone, nil
	default:
		return actionCreate, nil
	}
}

func (r *run) decidePatch(t *task) action {
	if r.isCurrent(t, Patched) {
		return actionNone
	}
	return actionPatch
}

func (r *run) decideCommon(t *task) action {
	switch {
	case r.commonOnce:
		return actionUse
	case r.isCurrent(t, Common):
		return actionNone
	default:
		return actionUpdate
	}
}

func (r *run) isCurrent(t *task, mode Mode) bool {
	return !t.changed && t.previous.Mode == mode && t.isSameObject() && len(r.drifted(t)) == 0
}

// claim decides, and makes sure that no other resource in this process has the same plans.
func (r *run) claim(t *task) (err error) {
	if t.action, err = r.decide(t); err != nil || r.modeOf(t) != Owned {
		return err
	}
	if r.Reserve(t.ref.ID(), r.inventory.Owner) {
		return nil
	}
	if r.IfExists != Use {
		return errors.New("another resource in this configuration declares it too")
	}
	t.action = actionUse
	return nil
}

func (r *run) modeOf(t *task) Mode {
	switch {
	case t.action == actionNone:
		return t.previous.Mode
	case t.action == actionPatch:
		return Patched
	case t.action == actionUse || (t.common && r.commonOnce):
		return Used
	case t.common:
		return Common
	default:
		return Owned
	}
}

// recordOf describes a task's object as the server has just returned it.
func (r *run) recordOf(t *task) Record {
	record := r.unconfirmedRecordOf(t)
	record.Digest, record.Revision = drift.Hash(r.inventory.Owner, t.digest), t.revision()
	if record.Mode == Used {
		return record
	}
	record.UID, record.ResourceVersion = string(t.live.GetUID()), t.live.GetResourceVersion()
	record.Ignored, record.Immutable = t.ignored, immutableHashes(r.inventory.Owner, t.tracked)
	record.Baseline = r.tracker(record).Record(r.withoutInjected(t.live))
	record.HoldsData = r.wouldLoseData(t.live)
	return record
}

// unconfirmedRecordOf is enough to find an object again if our write did reach it.
func (r *run) unconfirmedRecordOf(t *task) Record {
	return Record{
		Mode: r.modeOf(t), Version: t.ref.Version, Namespaced: t.ref.Namespaced,
		Confidential: t.confidential, HoldsData: r.wouldLoseData(t.declared),
	}
}

var errExists = errors.New(`it already exists and is not this resource's. Import it, or set if_exists to "adopt", "use" or "patch"`)

// takenError says that another resource owns the object.
type takenError struct{ owner string }

func (e *takenError) Error() string {
	return fmt.Sprintf(`it already exists and belongs to another resource, with id %s. To move it, release it there with on_destroy = "keep", `+
		`then adopt it here. If that resource is gone, import the object, or remove its label %s and adopt it`, e.owner, OwnerLabel)
}
