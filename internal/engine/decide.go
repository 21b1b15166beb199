package engine

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/kubewright/terraform-provider-kubewright/internal/diff"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/deletion"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/journal"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ssa"
	"github.com/kubewright/terraform-provider-kubewright/internal/managedfields"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// self, liveFacts and recordFacts gather the inputs of the ownership decision.
func (r *run) self() ownership.Resource {
	return ownership.Resource{
		ID:          r.inventory.Owner,
		Predecessor: r.inventory.Predecessor,
		Release:     r.helmRelease(),
		IfExists:    r.IfExists,
	}
}

func (r *run) liveFacts(live *unstructured.Unstructured) ownership.Live {
	facts := ownership.LiveOf(live)
	facts.Assigned = r.isAssigned(live)
	facts.Unfinished = slices.Contains(r.creation.journal.Resumed, facts.Owner)
	facts.SameNames = r.creating && ownership.AnnotationOf(live, ownership.NamesAnnotation) == r.namesDigest
	return facts
}

func (r *run) recordFacts(t *task) *ownership.Record {
	if t.previous == nil {
		return nil
	}
	return t.previous.ForOwnership(r.wasMoved(t))
}

// wasMoved reports whether another provider handed over the task's object.
func (r *run) wasMoved(t *task) bool {
	return t.previous != nil && (r.inventory.WasMoved(t.id) || r.inventory.WasMoved(t.previousID))
}

// owns reports whether the task's object exists and is this resource's to update and delete.
func (r *run) owns(t *task) bool {
	return t.live != nil && r.self().Owns(r.liveFacts(t.live), r.recordFacts(t))
}

// ownsObject is like owns, for an object that has no task.
func (r *run) ownsObject(live *unstructured.Unstructured) bool {
	t := &task{item: &item{id: object.IDOf(live)}, live: live}
	if record, ok := r.record(t.id); ok {
		t.previous = &record
	}
	return r.owns(t)
}

var errDeclaredTwice = errors.New("another resource in this configuration declares it too. " +
	`Declare it once, or set if_exists = "use" on all but one of them`)

// decideAndReserve sets the task's action, and makes sure that no other resource in this run owns the object.
func (r *run) decideAndReserve(t *task) (err error) {
	t.action, err = r.decide(t)
	if _, taken := errors.AsType[*ownership.TakenError](err); taken && r.isReservedByOther(t.ref.ID()) {
		return errDeclaredTwice
	}
	if err != nil || t.mode() != inventory.Owned || r.siblings.Reserve(t.ref.ID(), r.inventory.Owner) {
		return err
	}
	if r.IfExists != ownership.IfExistsUse {
		return errDeclaredTwice
	}
	t.action = ownership.Use
	return nil
}

func (r *run) isReservedByOther(id object.ID) bool {
	return r.siblings.IsReservedByOther(id, r.inventory.Owner)
}

// decide returns what the apply does with an object. It sends no requests.
func (r *run) decide(t *task) (ownership.Action, error) {
	switch {
	case t.live == nil || t.isTerminating():
		return r.decideAbsent(t)
	case t.isShared():
		return r.decideShared(t), nil
	case t.role == Patch:
		return r.unlessUpToDate(t, inventory.Patched, ownership.Patch), nil
	}
	self := r.self()
	// Kubernetes creates some objects during the apply, such as a new Namespace's default ServiceAccount.
	isSideEffect := r.newNamespaces[t.ref.Namespace] || (t.created && ssa.IsControlPlaneOnly(t.live))
	if isSideEffect && !r.IfExists.Shares() {
		self.IfExists = ownership.IfExistsAdopt
	}
	action, err := self.Decide(new(r.liveFacts(t.live)), r.recordFacts(t))
	if err != nil {
		return action, err
	}
	isFullyOwned := ownership.OwnerOf(t.live) == r.inventory.Owner && len(r.formerManagers(t)) == 0
	switch {
	case action == ownership.Update && isFullyOwned:
		action = r.unlessUpToDate(t, inventory.Owned, action)
	case action == ownership.Patch:
		action = r.unlessUpToDate(t, inventory.Patched, action)
	}
	return r.protectCRD(t, action)
}

var errNothingToPatch = errors.New("it does not exist, so it cannot be patched. " +
	"Check its name and namespace; if another resource creates it, add depends_on")

func (r *run) decideAbsent(t *task) (ownership.Action, error) {
	// With if_exists = "patch", a missing object is created. The exceptions are a Node, which a kubelet must create,
	// and an object that the last apply only patched.
	mustExist := t.id.GroupKind() == object.Node || t.hadMode(inventory.Patched)
	switch {
	case t.role == Patch || (r.IfExists == ownership.IfExistsPatch && mustExist):
		return ownership.None, errNothingToPatch
	case r.wasMoved(t) && r.inventory.ClusterUnconfirmed():
		return ownership.None, inventory.ErrMovedNotFound
	case t.previous != nil && t.previous.Expires && !t.changed:
		return ownership.None, nil
	default:
		return ownership.Create, nil
	}
}

func (r *run) decideShared(t *task) ownership.Action {
	owner := ownership.OwnerOf(t.live)
	switch {
	case t.role == Ensure:
		return ownership.Use
	case ownership.IsResource(owner) && owner != r.inventory.Owner:
		r.warn(leftCRDsSummary, fmt.Sprintf("%s belongs to the resource with id %s", t.id, owner))
		return ownership.Use
	}
	// Only Helm releases share objects, and for those protectCRD returns no error.
	action, _ := r.protectCRD(t, r.unlessUpToDate(t, inventory.Shared, ownership.Update))
	return action
}

// unlessUpToDate returns None if the object was last applied in this mode, and neither the live object nor its manifest
// has changed since. Otherwise it returns the given action.
func (r *run) unlessUpToDate(t *task, mode inventory.Mode, action ownership.Action) ownership.Action {
	isSame := !t.changed && t.hadMode(mode) && t.hasRecordedUID() && len(t.acceptedFields()) == 0
	if isSame && r.RemoveUndeclared { // If such a field is newly ignored, the write records that.
		isSame = len(r.undeclaredFields(t, t.previous.Ignored)) == 0
	}
	if isSame && len(r.driftedFields(t)) == 0 {
		return ownership.None
	}
	return action
}

// protectCRD stops a write from removing versions or fields from a CRD that someone else wrote last. A Helm
// release skips such a CRD instead of failing, because a chart's copy is often older than the cluster's.
func (r *run) protectCRD(t *task, action ownership.Action) (ownership.Action, error) {
	isWrite := action != ownership.None && action != ownership.Use
	if t.id.GroupKind() != object.CRD || !isWrite || r.wroteCRDLast(t, action) {
		return action, nil
	}
	if len(object.Maps(t.tracked.Object, "spec", "versions")) == 0 { // The versions are ignored or undeclared.
		return action, nil
	}
	losses := object.BreakingChanges(t.live, t.declared)
	switch {
	case len(losses) == 0:
		return action, nil
	case r.helmRelease() != "":
		r.warn(leftCRDsSummary, fmt.Sprintf("%s would lose %s", t.id, firstFew(losses)))
		return ownership.Use, nil
	case r.AllowDataLoss:
		return action, nil
	default:
		return action, &deletion.DataLossError{
			Change:  "remove " + firstFew(losses) + " from",
			Objects: []object.ID{t.id},
			Advice:  "Someone else wrote that CRD last, so its custom objects may use the removed versions or fields.",
		}
	}
}

func firstFew(names []string) string {
	const limit = 5
	if len(names) <= limit {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:limit], ", "), len(names)-limit)
}

var crdVersionsPath = fieldpath.MakePathOrDie("spec", "versions")

// wroteCRDLast reports whether the live CRD's versions are as this resource left them.
func (r *run) wroteCRDLast(t *task, action ownership.Action) bool {
	if !t.isShared() {
		ours := append(r.formerManagers(t), ownership.FieldManager)
		isOther := func(manager string) bool { return !slices.Contains(ours, manager) }
		isResumed := action == ownership.Resume && journal.AnchorOf(t.live) != ""
		managers := managedfields.OwnersAt(t.live, crdVersionsPath)
		return (isResumed || r.owns(t)) && !slices.ContainsFunc(managers, isOther)
	}
	writer := ownership.AnnotationOf(t.live, ownership.LastWriterAnnotation)
	if !t.hasRecordedUID() || t.previous.Baseline == nil || (writer != "" && writer != r.inventory.Owner) {
		return false
	}
	changes := r.tracker(*t.previous).Compare(t.previous.Baseline, t.live)
	return !slices.ContainsFunc(changes, func(c diff.Change) bool { return c.Path.HasPrefix("spec", "versions") })
}
