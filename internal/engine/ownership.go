package engine

import (
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// resource, liveMarks and recordFacts are the inputs of the ownership decision.
func (r *run) resource() ownership.Resource {
	return ownership.Resource{
		ID:          r.inventory.Owner,
		Predecessor: r.inventory.Predecessor,
		Release:     r.Release,
		IfExists:    r.IfExists,
	}
}

func (r *run) liveMarks(live *unstructured.Unstructured) ownership.Live {
	owner := ownership.OwnerOf(live)
	return ownership.Live{
		UID:        string(live.GetUID()),
		Owner:      owner,
		Release:    ownership.ReleaseOf(live),
		Assigned:   r.isClaimed(live),
		Unfinished: slices.Contains(r.creation.journal.Resumed, owner),
		SameNames:  r.creating && annotationOf(live, identitiesAnnotation) == r.identities,
	}
}

func (r *run) recordFacts(t *task) *ownership.Record {
	if t.previous == nil {
		return nil
	}
	return &ownership.Record{
		UID:         t.previous.UID,
		Owned:       t.previous.Mode == Owned,
		Shared:      t.previous.Mode == Common,
		Imported:    t.previous.Imported,
		Moved:       r.isMoved(t),
		FormerOwner: t.previous.FormerOwner,
		Release:     t.previous.Release,
	}
}

func (r *run) owns(t *task) bool { return r.resource().Owns(r.liveMarks(t.live), r.recordFacts(t)) }

// ownsObject is owns for an object that has no task.
func (r *run) ownsObject(live *unstructured.Unstructured) bool {
	t := &task{item: &item{id: object.IDOf(live)}, live: live}
	if record, ok := r.recall(t.id); ok {
		t.previous = &record
	}
	return r.owns(t)
}

// Owns reports whether a live object is one that the inventory's resource would delete.
func (i Inventory) Owns(live *unstructured.Unstructured) bool {
	return (&run{inventory: i}).ownsObject(live)
}

// decide adds to the ownership decision what only the engine knows: whether there is anything to write.
func (r *run) decide(t *task) (ownership.Action, error) {
	switch {
	case t.live == nil || t.isTerminating():
		return r.decideAbsent(t)
	case t.common:
		return r.decideCommon(t), nil
	case t.patch:
		return r.unlessCurrent(t, Patched, ownership.Patch), nil
	}
	resource := r.resource()
	if (r.madeNamespaces[t.ref.Namespace] || t.isSideEffect()) && !r.IfExists.Shares() { // A default ServiceAccount, say.
		resource.IfExists = ownership.IfExistsAdopt
	}
	action, err := resource.Decide(new(r.liveMarks(t.live)), r.recordFacts(t))
	isSettled := ownership.OwnerOf(t.live) == r.inventory.Owner && len(r.formerManagers(t)) == 0
	switch {
	case action == ownership.Update && isSettled:
		action = r.unlessCurrent(t, Owned, action)
	case action == ownership.Patch:
		action = r.unlessCurrent(t, Patched, action)
	}
	if err != nil {
		return action, err
	}
	return r.guardSchema(t, action)
}

// isSideEffect reports whether Kubernetes itself has made the object during this apply, as it makes a Service's Endpoints.
func (t *task) isSideEffect() bool {
	managers := drift.Managers(t.live)
	isOthers := func(manager string) bool { return !slices.Contains(controlPlane, manager) }
	return t.created && len(managers) > 0 && !slices.ContainsFunc(managers, isOthers)
}

func (r *run) decideAbsent(t *task) (ownership.Action, error) {
	wasPatched := t.previous != nil && t.previous.Mode == Patched
	switch {
	case t.patch, r.IfExists == ownership.IfExistsPatch && (t.id.GroupKind() == object.Node || wasPatched):
		return ownership.None, errors.New("it does not exist, so it cannot be patched")
	case r.isMoved(t) && r.inventory.IsUnlocated():
		return ownership.None, ErrAstray
	case t.previous != nil && t.previous.Expires && !t.changed:
		return ownership.None, nil
	default:
		return ownership.Create, nil
	}
}

func (r *run) unlessCurrent(t *task, mode Mode, action ownership.Action) ownership.Action {
	if !t.changed && t.previous.Mode == mode && t.isSameObject() && len(r.drifted(t)) == 0 {
		return ownership.None
	}
	return action
}

var errDeclaredTwice = errors.New("another resource in this configuration declares it too")

// claim decides, and makes sure that no other resource in this process has the same plans.
func (r *run) claim(t *task) (err error) {
	t.action, err = r.decide(t)
	if _, taken := errors.AsType[*ownership.TakenError](err); taken && r.isReservedByOther(t.ref.ID()) {
		return errDeclaredTwice
	}
	if err != nil || r.modeOf(t) != Owned || r.Reserve(t.ref.ID(), r.inventory.Owner) {
		return err
	}
	if r.IfExists != ownership.IfExistsUse {
		return errDeclaredTwice
	}
	t.action = ownership.Use
	return nil
}

func (r *run) isReservedByOther(id object.ID) bool {
	owner, reserved := r.claims.Load(id)
	return reserved && owner != r.inventory.Owner
}

func (r *run) modeOf(t *task) Mode {
	switch {
	case t.action == ownership.None:
		return t.previous.Mode
	case t.action == ownership.Patch:
		return Patched
	case t.action == ownership.Use || (t.common && r.commonOnce):
		return Used
	case t.common:
		return Common
	default:
		return Owned
	}
}
