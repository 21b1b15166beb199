package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/deletion"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/explain"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/journal"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/heartbeat"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// This file lets a create take over the objects of an earlier create that failed or was killed.

// findStopped finds the failed or killed creates that left the tasks' existing objects, and adds their anchors to
// creation.stopped. It writes nothing to the cluster but a request for a heartbeat.
func (r *run) findStopped(ctx context.Context, tasks []*task) error {
	if !r.creating {
		return nil
	}
	c := &r.creation
	type earlierCreate struct{ owner, anchor string }
	checked := map[earlierCreate]bool{}
	for _, t := range filter(tasks, r.mayBeFromEarlierCreate) {
		earlier := earlierCreate{ownership.OwnerOf(t.live), journal.AnchorOf(t.live)}
		id, err := object.ParseID(earlier.anchor)
		if err != nil || checked[earlier] || c.hasAnchor(id) {
			continue
		}
		checked[earlier] = true
		anchor, err := r.waitUntilStopped(ctx, id, earlier.owner)
		if err != nil {
			return r.objectError(t, err)
		}
		if anchor == nil {
			continue
		}
		if overlap := journal.OverlapWith(anchor.live, idsOf(r.tasks)); overlap != journal.Unrelated {
			c.stopped = append(c.stopped, anchor)
			c.journal.Resume(anchor.live)
			c.journal.Keep = c.journal.Keep || overlap != journal.SameResource
		}
	}
	return nil
}

func (r *run) mayBeFromEarlierCreate(t *task) bool {
	if t.live == nil || t.isTerminating() || t.role == Patch || r.isReservedByOther(t.ref.ID()) {
		return false
	}
	facts := r.liveFacts(t.live)
	return facts.Owner != "" && facts.Owner != r.inventory.Owner && (facts.SameNames || !r.IfExists.Shares())
}

func (c *creation) hasAnchor(id object.ID) bool {
	_, isHeld := c.heldAnchors()[id]
	return isHeld || slices.ContainsFunc(c.stopped, func(t *task) bool { return t.id == id })
}

var errStillRunning = errors.New("another apply is creating it right now, so nothing was written. " +
	"Wait for that apply to end, and declare the object in one configuration only")

// waitUntilStopped returns the anchor of the owner's create once that create is known to have stopped.
// It returns nil if the create has finished.
func (r *run) waitUntilStopped(ctx context.Context, id object.ID, owner string) (*task, error) {
	anchor := &task{item: &item{id: id, previous: &inventory.Record{}}}
	var monitor heartbeat.Monitor
	var firstSeen string
	for {
		if err := r.read(ctx, []*task{anchor}); err != nil {
			return nil, err
		}
		if !journal.IsAnchorOf(anchor.live, owner) {
			return nil, nil
		}
		firstSeen = cmp.Or(firstSeen, journal.Activity(anchor.live))
		switch {
		case journal.HasStopped(anchor.live):
			return anchor, nil
		case journal.Activity(anchor.live) != firstSeen:
			return nil, errStillRunning
		case journal.NeedsRequest(anchor.live):
			if err := r.requestHeartbeat(ctx, anchor); err != nil {
				return nil, err
			}
		case monitor.IsDead(firstSeen, time.Now()):
			return anchor, nil
		}
		if !heartbeat.WaitToPoll(ctx) {
			return nil, fmt.Errorf("%s while checking whether another apply is still creating it, which takes %s",
				explain.StopReason(ctx), heartbeat.Timeout)
		}
	}
}

// requestHeartbeat ignores a conflict, because the next poll finds that the request is missing.
func (r *run) requestHeartbeat(ctx context.Context, anchor *task) error {
	request := map[string]any{"annotations": map[string]any{heartbeat.RequestAnnotation: heartbeat.Timestamp()}}
	if err := r.patchMetadata(ctx, anchor, request); !apierrors.IsConflict(err) {
		return ignoreNotFound(err)
	}
	return nil
}

// takeOverStopped takes over the creates that findStopped found, and adds their objects to the inventory.
func (r *run) takeOverStopped(ctx context.Context) error {
	c := &r.creation
	for len(c.stopped) > 0 {
		anchor := c.stopped[0]
		c.stopped = c.stopped[1:]
		if err := r.takeOverCreate(ctx, anchor); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) takeOverCreate(ctx context.Context, anchor *task) error {
	objects, err := journal.Find(ctx, r.client, journal.Read(anchor.live).Objects...)
	if err != nil {
		return err
	}
	if journal.IsTracked(anchor.live) { // The objects that we do not declare stay in the other state.
		objects = slices.DeleteFunc(objects, func(live *unstructured.Unstructured) bool {
			return r.declared()[object.IDOf(live)] == nil
		})
	}
	if err := r.takeOverAnchor(ctx, anchor); err != nil {
		return r.objectError(anchor, err)
	}
	for _, live := range objects {
		wasAbandoned := journal.WrittenBy(live, ownership.Nobody) && journal.AnchorOf(live) == anchor.id.String()
		if wasAbandoned || journal.WrittenBy(live, r.creation.journal.Resumed...) {
			r.inherit(live)
		}
	}
	r.inherit(anchor.live)
	return nil
}

// takeOverAnchor labels a stopped create's anchor as ours. It fails if another create has written to the anchor since
// findStopped read it.
func (r *run) takeOverAnchor(ctx context.Context, anchor *task) error {
	lastSeen := journal.Activity(anchor.live)
	err := r.retryOnConflict(ctx, anchor, func() error {
		switch {
		case anchor.live != nil && ownership.OwnerOf(anchor.live) == r.inventory.Owner:
			return nil // An earlier attempt succeeded, and its response was lost.
		case anchor.live == nil || journal.Activity(anchor.live) != lastSeen:
			return errStillRunning
		}
		annotations := beatAnnotations()
		annotations[ownership.JournalAnnotation] = r.creation.journal.String()
		return r.patchMetadata(ctx, anchor, map[string]any{
			"labels": map[string]any{
				ownership.Label:           r.inventory.Owner,
				ownership.UnfinishedLabel: string(journal.Running),
			},
			"annotations": annotations,
		})
	})
	if err == nil {
		r.creation.hold(r.itemFor(anchor.live).id, anchor.ref)
	}
	return err
}

func (r *run) inherit(live *unstructured.Unstructured) {
	it := r.itemFor(live)
	_, isKnown := r.creation.inherited[live.GetUID()]
	r.creation.inherited[live.GetUID()] = it.id
	r.setRecord(it.id, r.foundRecord(it, live))
	if it.declared == nil && !isKnown {
		t := r.recordedTasks([]object.ID{it.id})[0]
		t.live = live
		r.obsolete = append(r.obsolete, t)
	}
}

func (r *run) isInherited(t *task) bool {
	_, ok := r.creation.inherited[types.UID(t.previous.UID)]
	return ok
}

// mustLeaveInherited reports whether an inherited object stays although it is no longer declared. It may have been
// adopted, or have moved to another resource.
func (r *run) mustLeaveInherited(id object.ID) bool {
	return r.creation.journal.Keep || r.isReservedByOther(id)
}

// itemFor returns a live object's item in the plan, or a new item if the object is not declared.
// The id of a declared object may have a namespace that the live object does not.
func (r *run) itemFor(live *unstructured.Unstructured) *item {
	if t := r.declared()[object.IDOf(live)]; t != nil {
		return t.item
	}
	return &item{id: object.IDOf(live)}
}

// pruneInherited removes the inherited objects that are no longer declared. It never deletes data.
func (r *run) pruneInherited(ctx context.Context) error {
	var dropped, left []object.ID
	for _, id := range r.creation.inherited {
		switch {
		case !r.isRecorded(id):
		case r.declared()[id] != nil:
			r.warn(resumedSummary, id.String())
		case r.mustLeaveInherited(id):
			left = append(left, id)
		default:
			dropped = append(dropped, id)
			r.warn(droppedSummary, id.String())
		}
	}
	if err := r.abandon(ctx, r.recordedTasks(left)); err != nil {
		return err
	}
	return r.remove(ctx, r.recordedTasks(dropped), deletion.CleanUp)
}

// abandon drops objects from the inventory, and leaves them to the next resource that declares them.
func (r *run) abandon(ctx context.Context, tasks []*task) error {
	if err := r.read(ctx, tasks); err != nil {
		return err
	}
	return r.each(tasks, func(t *task) error {
		r.deleteRecord(t.id)
		return r.retryOnConflict(ctx, t, func() error {
			if !r.owns(t) {
				return nil
			}
			r.warn(undeclaredSummary, t.id.String())
			return r.patchMetadata(ctx, t, abandonPatch())
		})
	})
}
