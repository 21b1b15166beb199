package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/deletion"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/heartbeat"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// findStopped looks for proof that the owners of existing objects never finished creating them. It writes nothing.
func (r *run) findStopped(ctx context.Context, tasks []*task) error {
	if !r.creating {
		return nil
	}
	type lead struct{ owner, anchor string }
	followed := map[lead]bool{}
	for _, t := range filter(tasks, r.mayBeLeftOver) {
		l := lead{ownership.OwnerOf(t.live), anchorOf(t.live)}
		id, err := object.ParseID(l.anchor)
		if err != nil || followed[l] || r.creation.follows(id) {
			continue
		}
		followed[l] = true
		anchor, err := r.awaitStopped(ctx, id, l.owner)
		if err != nil {
			return r.failure(t, err)
		}
		if anchor == nil {
			continue
		}
		if kinship := r.kinshipWith(anchor.live); kinship != unrelated {
			r.creation.stopped = append(r.creation.stopped, anchor)
			r.creation.journal.resume(anchor.live)
			r.creation.journal.Keep = r.creation.journal.Keep || kinship != sameResource
		}
	}
	return nil
}

// kinship is how a create relates to one that did not finish. No mark says which resource made that.
type kinship int

const (
	// unrelated creates have no more in common than a Namespace or a CRD, so nothing is resumed.
	unrelated kinship = iota
	// overlapping creates may be of two resources, so only the declared objects are resumed.
	overlapping
	// sameResource also prunes what is no longer declared.
	sameResource
)

func (r *run) kinshipWith(anchor *unstructured.Unstructured) kinship {
	if unfinishedMark(anchor) == replaced {
		return sameResource
	}
	kinship := kinshipOf(objectsOfCreate(anchor), idsOf(r.tasks))
	if isInState(anchor) { // What we do not declare is for that state to delete.
		return min(kinship, overlapping)
	}
	return kinship
}

// objectsOfCreate returns what the anchor's create declared.
func objectsOfCreate(anchor *unstructured.Unstructured) []object.ID {
	return append(journalOn(anchor).Objects, object.IDOf(anchor))
}

// kinshipOf takes two creates for one resource's if at least half of the earlier objects are still declared.
func kinshipOf(earlier, declared []object.ID) kinship {
	var all, shared int
	for _, entry := range earlier {
		if deletion.IsContainer(entry.GroupKind()) {
			continue
		}
		all++
		if slices.ContainsFunc(declared, func(id object.ID) bool { return covers(entry, id) }) {
			shared++
		}
	}
	switch {
	case all > 0 && shared == 0:
		return unrelated
	case 2*shared < all:
		return overlapping
	default:
		return sameResource
	}
}

// isInState reports whether a tainted resource still has the objects of the anchor's create.
func isInState(anchor *unstructured.Unstructured) bool {
	return unfinishedMark(anchor) == failed && ownership.IsResource(ownership.OwnerOf(anchor))
}

func (r *run) mayBeLeftOver(t *task) bool {
	if t.live == nil || t.isTerminating() || t.patch || r.isReservedByOther(t.ref.ID()) {
		return false
	}
	marks := r.liveMarks(t.live)
	return marks.Owner != "" && marks.Owner != r.inventory.Owner && (marks.SameNames || !r.IfExists.Shares())
}

// anchorOf names the anchor of the create that wrote the object, if that may be unfinished.
func anchorOf(live *unstructured.Unstructured) string {
	if unfinishedMark(live) != "" {
		return object.IDOf(live).String()
	}
	return annotationOf(live, anchorAnnotation)
}

func (c *creation) follows(anchor object.ID) bool {
	_, isHeld := c.held()[anchor]
	return isHeld || slices.ContainsFunc(c.stopped, func(t *task) bool { return t.id == anchor })
}

// resume takes on what the journal of a stopped create says.
func (j *journal) resume(anchor *unstructured.Unstructured) {
	earlier := journalOn(anchor)
	j.add(objectsOfCreate(anchor)...)
	j.Keep = j.Keep || earlier.Keep
	for _, owner := range append(earlier.Resumed, ownership.OwnerOf(anchor)) {
		if ownership.IsResource(owner) && !slices.Contains(j.Resumed, owner) {
			j.Resumed = append(j.Resumed, owner)
		}
	}
}

var errStillRunning = errors.New("another apply is creating it right now, so nothing was written. " +
	"Let that one end, and declare the object in one configuration only")

// awaitStopped returns an owner's anchor once its create is known to have stopped, or nil if it has finished.
func (r *run) awaitStopped(ctx context.Context, id object.ID, owner string) (*task, error) {
	anchor := &task{item: &item{id: id, previous: &Record{}}}
	var monitor heartbeat.Monitor
	var first string
	for {
		if err := r.survey(ctx, []*task{anchor}); err != nil {
			return nil, err
		}
		if !isAnchorOf(anchor.live, owner) {
			return nil, nil
		}
		first = cmp.Or(first, pulseOf(anchor.live))
		switch {
		case unfinishedMark(anchor.live) != stillRunning || ownership.OwnerOf(anchor.live) == ownership.Nobody:
			return anchor, nil
		case pulseOf(anchor.live) != first:
			return nil, errStillRunning
		case monitor.IsDead(first, time.Now()):
			return anchor, nil
		case !heartbeat.Pause(ctx):
			return nil, fmt.Errorf("%s while checking whether another apply is still creating it, which takes %s",
				stopReason(ctx), heartbeat.Silence)
		}
	}
}

func isAnchorOf(live *unstructured.Unstructured, owner string) bool {
	if live == nil || unfinishedMark(live) == "" {
		return false
	}
	return ownership.OwnerOf(live) == owner || slices.Contains(journalOn(live).Resumed, owner)
}

// pulseOf changes whenever a create shows life on its anchor.
func pulseOf(anchor *unstructured.Unstructured) string {
	return ownership.OwnerOf(anchor) + " " + unfinishedMark(anchor) + " " + annotationOf(anchor, heartbeat.Annotation)
}

// takeOverStopped makes the stopped creates' anchors ours, unless they have shown life since, and records their objects.
func (r *run) takeOverStopped(ctx context.Context) error {
	for len(r.creation.stopped) > 0 {
		anchor := r.creation.stopped[0]
		r.creation.stopped = r.creation.stopped[1:]
		objects, err := r.lookUp(ctx, journalOn(anchor.live).Objects)
		if err != nil {
			return err
		}
		if isInState(anchor.live) {
			objects = slices.DeleteFunc(objects, func(live *unstructured.Unstructured) bool {
				return r.byAddress()[object.IDOf(live)] == nil
			})
		}
		if err := r.takeOverAnchor(ctx, anchor); err != nil {
			return r.failure(anchor, err)
		}
		for _, live := range append(objects, anchor.live) {
			isAbandoned := isWrittenBy(live, ownership.Nobody) && anchorOf(live) == anchor.id.String()
			if live == anchor.live || isAbandoned || isWrittenBy(live, r.creation.journal.Resumed...) {
				r.inherit(live)
			}
		}
	}
	return nil
}

func (r *run) takeOverAnchor(ctx context.Context, anchor *task) error {
	pulse := pulseOf(anchor.live)
	err := r.onCurrent(ctx, anchor, func() error {
		switch {
		case anchor.live != nil && ownership.OwnerOf(anchor.live) == r.inventory.Owner: // Only the reply was lost.
			return nil
		case anchor.live == nil || pulseOf(anchor.live) != pulse:
			return errStillRunning
		}
		return r.editMetadata(ctx, anchor, map[string]any{
			"labels": map[string]any{ownership.Label: r.inventory.Owner, unfinishedLabel: stillRunning},
			"annotations": map[string]any{
				journalAnnotation:    r.creation.journal.String(),
				heartbeat.Annotation: heartbeat.Now(),
			},
		})
	})
	if err == nil {
		r.creation.hold(r.nameOf(anchor.live), anchor.ref)
	}
	return err
}

func (r *run) inherit(live *unstructured.Unstructured) {
	id := r.nameOf(live)
	r.creation.inherited[live.GetUID()] = id
	r.remember(id, r.foundRecordOf(live))
}

// nameOf returns the name under which the inventory has an object. That of a declared one may have a needless namespace.
func (r *run) nameOf(live *unstructured.Unstructured) object.ID {
	if t := r.byAddress()[object.IDOf(live)]; t != nil {
		return t.id
	}
	return object.IDOf(live)
}

// pruneInherited removes what a stopped create had made and this one no longer declares. Data is only named.
func (r *run) pruneInherited(ctx context.Context) error {
	declared := r.byAddress()
	var dropped, left []object.ID
	for _, id := range r.creation.inherited {
		switch _, isRecorded := r.recall(id); {
		case !isRecorded:
		case declared[id] != nil:
			r.warn(resumedSummary, id.String())
		case r.creation.journal.Keep || r.isReservedByOther(id): // It may have moved to another resource.
			left = append(left, id)
		default:
			dropped = append(dropped, id)
			r.warn(droppedSummary, id.String())
		}
	}
	if err := r.leave(ctx, r.tasksFor(left)); err != nil {
		return err
	}
	return r.remove(ctx, r.tasksFor(dropped), deletion.CleanUp)
}

// leave hands objects to the next resource that declares them.
func (r *run) leave(ctx context.Context, tasks []*task) error {
	if err := r.survey(ctx, tasks); err != nil {
		return err
	}
	return r.each(tasks, func(t *task) error {
		return r.onCurrent(ctx, t, func() error {
			r.forget(t.id)
			if t.live == nil || !r.owns(t) {
				return nil
			}
			r.warn(undeclaredSummary, t.id.String())
			return r.abandon(ctx, t)
		})
	})
}
