package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/journal"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/heartbeat"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/parallel"
)

// This file marks a create as unfinished while it runs. The mark is a label on the first object that the create writes,
// called its anchor. The package journal explains why.

// creation is the state of a resource's first apply.
type creation struct {
	anchor  *task
	journal journal.Journal
	// stopped are the anchors of failed or killed creates that this create has yet to take over.
	stopped []*task
	// inherited are the objects of the creates that were taken over.
	inherited map[types.UID]object.ID

	mutex sync.Mutex
	// held are the anchors that get our heartbeat, by their names in the inventory.
	held map[object.ID]kube.Ref
}

func (c *creation) hold(id object.ID, ref kube.Ref) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.held[id] = ref
}

func (c *creation) heldAnchors() map[object.ID]kube.Ref {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return maps.Clone(c.held)
}

// writeAnchor picks a task as the anchor and writes it first, if this is a create that has no anchor yet. It returns
// the tasks that remain to be written.
func (r *run) writeAnchor(ctx context.Context, tasks []*task) ([]*task, error) {
	c := &r.creation
	if !r.creating || c.anchor != nil {
		return tasks, nil
	}
	owned := filter(tasks, func(t *task) bool { return t.mode() == inventory.Owned })
	c.anchor = bestJournalCarrier(owned, r.inventory.Owner)
	if c.anchor == nil {
		return tasks, nil
	}
	isOther := func(t *task) bool { return t != c.anchor }
	c.journal.Add(idsOf(filter(r.tasks, isOther))...)
	c.journal.Keep = c.journal.Keep || r.Keep || r.adoptsAny()
	c.hold(c.anchor.id, c.anchor.ref)
	return filter(tasks, isOther), r.writeAll(ctx, []*task{c.anchor})
}

// setAnchor labels the anchor as unfinished, and points the create's other objects to it.
func (r *run) setAnchor(t *task, content *unstructured.Unstructured) {
	c := &r.creation
	switch c.anchor {
	case nil:
	case t:
		ownership.SetLabel(content, ownership.UnfinishedLabel, string(journal.Running))
		if !c.journal.IsEmpty() {
			ownership.SetAnnotation(content, ownership.JournalAnnotation, c.journal.String())
		}
	default:
		ownership.SetAnnotation(content, ownership.AnchorAnnotation, c.anchor.ref.ID().String())
	}
}

var errTakenOver = errors.New("this apply could not reach the cluster for a while, so another apply " +
	"assumed that it had been killed and resumed its objects. Declare them in one configuration only")

// startHeartbeat keeps a create's anchors alive until stop is called. If another create takes over an
// anchor, the returned context ends, and stop returns errTakenOver.
func (r *run) startHeartbeat(ctx context.Context) (_ context.Context, stop func() error) {
	if !r.creating {
		return ctx, func() error { return nil }
	}
	ctx, interrupt := context.WithCancelCause(ctx)
	stopBeating := heartbeat.Start(ctx, func(ctx context.Context) {
		err := r.eachAnchor(ctx, r.creation.heldAnchors(), func(t *task) error { return r.beat(ctx, t) })
		if errors.Is(err, errTakenOver) { // After any other error, the next beat tries again.
			interrupt(err)
		}
	})
	return ctx, func() error {
		cause := context.Cause(ctx)
		stopBeating()
		interrupt(nil)
		if errors.Is(cause, errTakenOver) {
			return cause
		}
		return nil
	}
}

func (r *run) beat(ctx context.Context, anchor *task) error {
	if journal.NeedsRequest(anchor.live) {
		return nil
	}
	return r.patchMetadata(ctx, anchor, map[string]any{"annotations": beatAnnotations()})
}

func beatAnnotations() map[string]any {
	return map[string]any{heartbeat.Annotation: heartbeat.Timestamp(), heartbeat.RequestAnnotation: nil}
}

// patchAnchors merges metadata into the anchors that are still ours and still unfinished.
func (r *run) patchAnchors(ctx context.Context, anchors map[object.ID]kube.Ref, metadata map[string]any) error {
	return r.eachAnchor(ctx, anchors, func(t *task) error { return r.patchMetadata(ctx, t, metadata) })
}

// eachAnchor reads the anchors, and visits those that are still ours and still unfinished.
func (r *run) eachAnchor(ctx context.Context, anchors map[object.ID]kube.Ref, visit func(*task) error) error {
	for id, ref := range anchors {
		live, err := r.client.Get(ctx, ref)
		if err != nil {
			return err
		}
		t := &task{item: &item{id: id}, ref: ref, live: live}
		err = r.retryOnConflict(ctx, t, func() error {
			if isHeld, err := r.stillHolds(t); !isHeld {
				return err
			}
			return visit(t)
		})
		if err != nil {
			return fmt.Errorf("%s: %w", t.id, err)
		}
	}
	return nil
}

// stillHolds returns errTakenOver if another create has resumed the anchor.
func (r *run) stillHolds(anchor *task) (bool, error) {
	if anchor.live == nil {
		return false, nil
	}
	record, _ := r.record(anchor.id)
	owner := ownership.OwnerOf(anchor.live)
	hasOtherOwner := ownership.IsResource(owner) && owner != r.inventory.Owner
	if hasOtherOwner && record.UID == string(anchor.live.GetUID()) && owner != record.FormerOwner {
		return false, errTakenOver
	}
	return !hasOtherOwner && journal.StateOf(anchor.live) != journal.Finished, nil
}

func statePatch(state journal.State) map[string]any {
	return map[string]any{"labels": map[string]any{ownership.UnfinishedLabel: string(state)}}
}

func finishedPatch() map[string]any {
	return map[string]any{
		"labels": map[string]any{ownership.UnfinishedLabel: nil},
		"annotations": map[string]any{
			heartbeat.Annotation:        nil,
			heartbeat.RequestAnnotation: nil,
			ownership.JournalAnnotation: nil,
		},
	}
}

func (r *run) isOwnAnchor(t *task) bool {
	return r.owns(t) && journal.StateOf(t.live) != journal.Finished
}

// markFinished removes the unfinished label from the resource's anchors. It runs after an update too, because an
// imported or untainted resource may still have the label of a failed create.
func (r *run) markFinished(ctx context.Context) error {
	ctx, cancel := cleanupContext(ctx)
	defer cancel()
	anchors := filter(r.tasks, r.isOwnAnchor)
	others := r.creation.heldAnchors()
	for _, t := range anchors { // These anchors have been read, so patchAnchors need not read them.
		delete(others, t.id)
	}
	if err := r.patchAnchors(ctx, others, finishedPatch()); err != nil {
		return err
	}
	return r.each(anchors, func(t *task) error {
		return r.retryOnConflict(ctx, t, func() error {
			if t.live == nil {
				return nil
			}
			if !r.owns(t) {
				return errTakenOver
			}
			r.updateRecord(t.id, func(record *inventory.Record) { record.Journal = "" })
			return ignoreNotFound(r.patchMetadata(ctx, t, finishedPatch())) // A Job with a TTL may be gone.
		})
	})
}

func ignoreNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// markFailed labels the anchors as failed, so that the next create can resume their objects at once. If the patch
// fails, the next create first waits for the heartbeat to time out.
func (r *run) markFailed(ctx context.Context) {
	ctx, cancel := cleanupContext(ctx)
	defer cancel()
	_ = r.patchAnchors(ctx, r.creation.heldAnchors(), statePatch(journal.Failed))
}

// HandOver is called when Terraform deletes a tainted resource. If the resource's create did not finish, HandOver
// leaves the objects for the replacement to resume, and reports true. Otherwise the caller destroys the objects.
func (e *Engine) HandOver(ctx context.Context, inv inventory.Inventory) (bool, error) {
	ctx = kube.WithRetryPolicy(ctx, kube.LongRetry)
	r := e.newRun(inv, Policy{})
	tasks := r.recordedTasks(inv.IDs())
	if err := r.read(ctx, tasks); err != nil {
		return false, err
	}
	anchors := map[object.ID]kube.Ref{}
	for _, t := range filter(tasks, r.isOwnAnchor) {
		anchors[t.id] = t.ref
	}
	return len(anchors) > 0, r.patchAnchors(ctx, anchors, statePatch(journal.Replaced))
}

// adoptsAny reports whether the apply takes over or patches an existing object. An object that is known to come from an
// earlier create of this resource does not count, and neither does an object with the role Patch.
func (r *run) adoptsAny() bool {
	return slices.ContainsFunc(r.tasks, func(t *task) bool {
		if t.action == ownership.Resume && t.live != nil {
			_, isInherited := r.creation.inherited[t.live.GetUID()]
			return !isInherited
		}
		return (t.action == ownership.Adopt && !t.created) || (t.action == ownership.Patch && t.role != Patch)
	})
}

// mustSkipTaint reports whether a failed create must save no state. If a tainted resource is renamed or
// removed, Terraform deletes it, along with its volumes and the objects that it adopted.
func (r *run) mustSkipTaint() bool {
	return r.Keep || r.creation.journal.Keep || r.adoptsAny() || slices.ContainsFunc(r.tasks, func(t *task) bool {
		wasWritten := r.isRecorded(t.id) && t.action != ownership.Use
		return t.skipTaint || t.holdsData || (wasWritten && r.DataKinds().CreatesVolumes(t.declared))
	})
}

// abandonAll empties the inventory after a failed create, and returns an error that lists the objects left.
func (r *run) abandonAll(ctx context.Context) error {
	left := filter(r.recordedTasks(r.inventory.IDs()), func(t *task) bool { return !t.hadMode(inventory.Used) })
	clear(r.inventory.Records)
	if len(left) == 0 {
		return nil
	}
	ctx, cancel := cleanupContext(ctx)
	defer cancel()
	// Errors are dropped, because the next apply can still resume an object through its anchor.
	if r.read(ctx, left) == nil {
		_ = parallel.Each(left, func(t *task) error {
			return r.retryOnConflict(ctx, t, func() error { return r.abandonCreated(ctx, t) })
		})
		// The caller may have deleted an object again. One whose write is unconfirmed may still appear.
		left = filter(left, func(t *task) bool { return t.live != nil || t.previous.UID == "" })
	}
	if len(left) == 0 {
		return nil
	}
	return NoStateError(object.JoinIDs(idsOf(left)))
}

// abandonCreated sets an owned object's owner label to Nobody. On an anchor, it also adds our id to the journal, so
// that the next apply can resume objects that still have our label, such as an object whose write was in flight.
func (r *run) abandonCreated(ctx context.Context, t *task) error {
	if !r.owns(t) {
		return nil
	}
	patch := abandonPatch()
	if journal.StateOf(t.live) != journal.Finished {
		j := journal.Read(t.live)
		j.Resumed = append(j.Resumed, r.inventory.Owner)
		patch["annotations"] = map[string]any{ownership.JournalAnnotation: j.String()}
	}
	return r.patchMetadata(ctx, t, patch)
}

// abandonPatch returns the metadata patch that lets the next resource that declares an object take it over.
func abandonPatch() map[string]any {
	return map[string]any{"labels": map[string]any{ownership.Label: ownership.Nobody}}
}
