package engine

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubewright/terraform-provider-kubewright/internal/changeset"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/applier"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/contention"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/deletion"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/explain"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/immutable"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/planned"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ssa"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/managedfields"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// fieldsForcingRecreation returns the changed immutable fields if the server rejected an update of our own
// object because of them. Both the server and the package immutable must say so before anything is deleted.
func (r *run) fieldsForcingRecreation(t *task, rejection error) []string {
	rejected := immutable.Rejected(rejection)
	if len(rejected) == 0 || !t.isOwnUpdate() {
		return nil
	}
	if fields := t.changedImmutables(r.inventory.Owner); len(fields) > 0 {
		return fields
	}
	declared := t.tracked.DeepCopy()
	applier.ResolveDirectives(declared, t.live)
	r.keepFilledFields(t, declared)
	if fields := immutable.Differing(declared, t.live); len(fields) > 0 {
		return fields
	}
	// A killed apply may have set fields that are no longer declared, and no record says which.
	isUnrecorded := t.previous == nil || (t.previous.Digest == "" && !t.previous.Imported)
	if isUnrecorded && ownership.WasApplied(t.live) {
		return immutable.Known(rejected, t.live)
	}
	return nil
}

// removalsForcingRecreation returns the dropped fields that only a new object can be without. The server accepts an
// update that omits them, but puts them back.
func (r *run) removalsForcingRecreation(t *task) (fields []string) {
	if !t.changed || !t.isOwnUpdate() {
		return nil
	}
	for _, field := range r.droppedStickyFields(t) {
		if field.NeedsRecreation() {
			fields = append(fields, field.Path())
		}
	}
	return fields
}

func (t *task) isOwnUpdate() bool {
	return !t.isShared() && (t.action == ownership.Update || t.action == ownership.Resume)
}

// isFromFailedCreate reports whether the object was left by a create that this apply resumes, and has no
// data that would stop it from being recreated.
func (r *run) isFromFailedCreate(t *task) bool {
	if t.live == nil || t.mode() != inventory.Owned || r.isKeptByCoManager(t.live) {
		return false
	}
	if t.holdsData || r.DataKinds().HoldsData(t.live) {
		return false
	}
	_, isInherited := r.creation.inherited[t.live.GetUID()]
	return isInherited || (r.inventory.FromFailedCreate && ownership.OwnerOf(t.live) != r.inventory.Owner)
}

// mayRecreateRejected reports whether to recreate a custom object that a failed create left, after the server has
// rejected its update, perhaps for an immutable field. The new object is validated first, so a typo deletes nothing.
func (r *run) mayRecreateRejected(t *task, err error) bool {
	isRejected := kube.IsRejection(err) && !apierrors.IsConflict(err) && !ssa.IsDeniedByRBAC(err)
	mayBeAdopted := r.creation.journal.Keep || r.IfExists == ownership.IfExistsAdopt
	return isRejected && !object.IsBuiltInGroup(t.id.Group) && !mayBeAdopted && r.isFromFailedCreate(t)
}

// checkRecreation refuses a recreation that must not happen. It sends no requests.
func (r *run) checkRecreation(t *task, fields []string) error {
	changed := strings.Join(fields, ", ")
	if r.wasMoved(t) {
		return fmt.Errorf("%s is being moved from another provider, and a move never recreates an object, but "+
			"these immutable fields differ: %s. Declare their live values, or list them in ignore_fields",
			t.id, changed)
	}
	if r.isKeptByCoManager(t.declared) || r.isKeptByCoManager(t.live) {
		return fmt.Errorf("%s is never deleted, so it cannot be recreated, but these immutable fields differ: %s. "+
			"Declare their live values, or delete the object yourself", t.id, changed)
	}
	if r.AllowDataLoss {
		return nil
	}
	if err := t.checkPVCTemplatesKept(); err != nil {
		return err
	}
	kinds := r.DataKinds()
	holdsData := kinds.HoldsData(t.declared) || (t.live != nil && kinds.HoldsData(t.live))
	if !holdsData || immutable.KeepsPods(t.id.GroupKind(), fields) {
		return nil
	}
	return &deletion.DataLossError{
		Change:  "recreate",
		Objects: []object.ID{t.id},
		Advice:  "It cannot be updated, because these fields are immutable: " + changed,
	}
}

// mayRecreate is checkRecreation for a plan that has not read the object.
func (r *run) mayRecreate(it *item, fields []string) bool {
	if it.forcesRecreation != nil || it.recorded != nil { // The manifest does not say whether it holds data.
		return r.AllowDataLoss || !it.previous.HoldsData
	}
	return r.checkRecreation(&task{item: it}, fields) == nil
}

func (p Policy) isApprovedRecreation(id object.ID) bool {
	return p.Approved == nil || p.Approved.Lists(changeset.Recreate, id)
}

// ApproveRecreation fails if on_immutable forbids recreating an object for these fields, or the plan did not list that.
func (p Policy) ApproveRecreation(id object.ID, fields []string) error {
	switch {
	case p.FailOnImmutable && len(fields) > 0:
		return planned.ImmutableError(id, fields)
	case !p.isApprovedRecreation(id):
		return &planned.UnplannedError{Unplanned: inventory.Unplanned{Recreated: map[object.ID][]string{id: fields}}}
	default:
		return nil
	}
}

// foreseeRecreation returns the fields for which the write of an object would recreate it. It sends a dry run only if
// an immutable field seems to differ.
func (r *run) foreseeRecreation(ctx context.Context, t *task) []string {
	if fields := r.removalsForcingRecreation(t); len(fields) > 0 {
		return fields
	}
	if len(t.changedImmutables(r.inventory.Owner))+len(immutable.Differing(t.tracked, t.live)) == 0 {
		return nil
	}
	_, err := r.dryRunApply(ctx, t, r.unconditionalContent(t))
	return r.fieldsForcingRecreation(t, err)
}

// recreation holds everything needed to replace one object. prepareRecreation builds it and checks it.
type recreation struct {
	review     deletion.Review
	old        *unstructured.Unstructured
	new        replacement
	expansions []pvcExpansion
}

// replacement is a new object that has the fields of other managers too, such as an autoscaler's replicas.
type replacement struct {
	// ours is the content that this resource applies. whole is that content plus the other managers' fields.
	ours, whole *unstructured.Unstructured
	// otherManagers are the managedFields entries of the other field managers.
	otherManagers []map[string]any
}

// prepareRecreation checks a recreation with the deletion gate and with dry runs. It writes nothing.
func (r *run) prepareRecreation(ctx context.Context, t *task, fields []string) (*recreation, error) {
	if err := r.checkRecreation(t, fields); err != nil {
		return nil, err
	}
	if err := r.ApproveRecreation(t.id, fields); err != nil {
		return nil, err
	}
	gate := r.gate(deletion.Prune)
	if immutable.KeepsPods(t.id.GroupKind(), fields) {
		gate.Propagation = metav1.DeletePropagationOrphan
	}
	review, err := gate.ReviewOne(ctx, t.live)
	if err != nil {
		return nil, err
	}
	if err := review.Err("recreate"); err != nil {
		return nil, err
	}
	expansions, err := r.planPVCExpansions(ctx, t)
	if err != nil {
		return nil, err
	}
	c := &recreation{review: review, old: t.live, new: r.replacementFor(t), expansions: expansions}
	return c, r.dryRunCreate(ctx, t, c.new.whole)
}

func (r *run) replacementFor(t *task) replacement {
	old := t.live.DeepCopy()
	old.SetFinalizers(nil)
	ownership.RemoveTracking(old)
	object.Normalize(old)
	immutable.Remove(old)

	ours := r.unconditionalContent(t)
	notOthers := slices.Concat(ssa.ControlPlane, r.formerManagers(t), []string{ownership.FieldManager})
	next := replacement{
		ours:          ours,
		whole:         ours.DeepCopy(),
		otherManagers: managedfields.EntriesOfOthers(t.live, notOthers...),
	}
	managedfields.Fill(next.whole, old, next.otherManagers)
	if text := ownership.AnnotationOf(t.live, ownership.JournalAnnotation); text != "" && !r.creating {
		ownership.SetAnnotation(next.whole, ownership.JournalAnnotation, text)
	}
	return next
}

// dryRunCreate checks that the new object is valid while the old object still exists. The server checks for an existing
// name last, so AlreadyExists means that validation and admission have passed.
func (r *run) dryRunCreate(ctx context.Context, t *task, content *unstructured.Unstructured) error {
	content = content.DeepCopy()
	if t.id.GroupKind() == object.Service {
		contention.DropAllocations(content, t.live)
	}
	_, err := r.client.Create(ctx, t.ref, content.Object, dryRunAsOwner)
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}

// recreate deletes an object and creates it again. If the create fails, it restores the old object.
func (r *run) recreate(ctx context.Context, t *task, fields []string) error {
	c, err := r.prepareRecreation(ctx, t, fields)
	if err != nil {
		return err
	}
	// The PVCs go first. If the process is killed in between, the next apply still sees the template change.
	if err := r.expandPVCs(ctx, c.expansions); err != nil {
		return err
	}
	ctx, cancel := withGracePeriod(ctx) // Ctrl-C must not stop the apply between the delete and the create.
	defer cancel()
	if err := r.deleteAndWait(ctx, t, c.review); err != nil {
		return err
	}
	t.live = nil
	t.action = ownership.Create
	if err := r.createReplacement(ctx, t, c.new); err != nil {
		return r.restore(ctx, t, c.old, err)
	}
	return nil
}

// withGracePeriod returns a context that ends ten seconds after ctx.
func withGracePeriod(ctx context.Context) (context.Context, context.CancelFunc) {
	extended, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(10*time.Second, cancel) })
	return extended, func() {
		stop()
		cancel()
	}
}

func (r *run) deleteAndWait(ctx context.Context, t *task, review deletion.Review) error {
	gone, err := review.Execute(ctx, t.ref, t.live.GetResourceVersion())
	if apierrors.IsConflict(err) { // If the response to a delete is lost, the retry conflicts with its effect.
		current, getErr := r.client.Get(ctx, t.ref)
		if getErr == nil && (current == nil || object.IsTerminating(current)) {
			gone = current == nil
			err = nil
		}
	}
	if err != nil || gone {
		return err
	}
	if err := r.waitUntilGone(ctx, []*task{t}); err != nil {
		return err
	}
	if t.live != nil {
		return errors.New("it was deleted to be recreated, but something else has created it again. " +
			"Stop whatever creates it, and apply again")
	}
	return nil
}

var errDeletedAgain = errors.New("something else deleted it as soon as it was created. " +
	"Stop whatever deletes it, and apply again")

// createReplacement creates the object with the other managers' fields in one write, so that it never runs
// without them. It then gives those fields back to their managers.
func (r *run) createReplacement(ctx context.Context, t *task, next replacement) error {
	if reflect.DeepEqual(next.whole, next.ours) {
		next.ours.SetResourceVersion(createOnlyVersion)
		return r.ignoreLostResponse(ctx, t, next.ours, r.send(ctx, t, next.ours))
	}
	if err := r.create(ctx, t, next.whole); err != nil {
		return err
	}
	if err := r.send(ctx, t, next.ours); err != nil {
		return err
	}
	t.hasUpdateEntry = true
	if len(next.otherManagers) == 0 {
		return nil
	}
	isFromCreate := func(entry map[string]any) bool {
		return entry["manager"] == ownership.FieldManager && entry["operation"] != "Apply"
	}
	return r.retryOnConflict(ctx, t, func() error {
		if t.live == nil {
			return errDeletedAgain
		}
		entries := slices.DeleteFunc(object.Maps(t.live.Object, "metadata", "managedFields"), isFromCreate)
		return r.patchMetadata(ctx, t, map[string]any{"managedFields": slices.Concat(next.otherManagers, entries)})
	})
}

// create sends a POST, which fails if the object exists.
func (r *run) create(ctx context.Context, t *task, content *unstructured.Unstructured) error {
	reply, err := r.client.Create(ctx, t.ref, content.Object, asOwner)
	t.live = reply.Object
	return r.ignoreLostResponse(ctx, t, content, err)
}

// ignoreLostResponse drops the error of a create if an earlier attempt succeeded and its response was lost.
func (r *run) ignoreLostResponse(ctx context.Context, t *task, content *unstructured.Unstructured, err error) error {
	if !kube.IsRejection(err) {
		return err
	}
	live, _ := r.client.Get(ctx, t.ref) // If this fails too, the first error is returned.
	if live == nil || ownership.OwnerOf(live) != ownership.OwnerOf(content) {
		return err
	}
	t.live = live
	return nil
}

// unrestorable are the kinds that restore skips. A Job or a Pod would run again, and a PVC's volume is gone.
var unrestorable = []schema.GroupKind{object.Job, object.Pod, object.PVC}

// restore creates the old object again after the server has rejected the new object, which can happen even after a
// successful dry run. It always returns an error.
func (r *run) restore(ctx context.Context, t *task, old *unstructured.Unstructured, rejection error) error {
	if t.live != nil || slices.Contains(unrestorable, t.id.GroupKind()) {
		return rejection
	}
	ctx, cancel := cleanupContext(ctx)
	defer cancel()
	content := old.DeepCopy()
	content.SetResourceVersion("")
	content.SetUID("")
	delete(content.Object, "status")
	briefly := func(error) time.Duration { return 5 * time.Second } // A Service's address may not be free yet.
	err := kube.Retry(ctx, briefly, func() error { return r.create(ctx, t, content) })
	if err == nil {
		err = r.retryOnConflict(ctx, t, func() error {
			if t.live == nil {
				return errDeletedAgain
			}
			return r.patchMetadata(ctx, t, map[string]any{"managedFields": old.GetManagedFields()})
		})
	}
	rejection = r.objectError(t, rejection)
	if err != nil {
		err = r.objectError(t, err)
		return explain.Final(fmt.Errorf("%w\n\nThe old object could not be restored: %w", rejection, err))
	}
	r.updateRecord(t.id, func(record *inventory.Record) { record.UID = string(t.live.GetUID()) })
	return explain.Final(fmt.Errorf("%w\n\nThe old object was restored", rejection))
}
