package engine

import (
	"context"
	"fmt"
	"slices"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/deletion"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/parallel"
)

// takesOver reports whether the apply writes objects that are not known to be from a create of this resource.
func (r *run) takesOver() bool {
	return slices.ContainsFunc(r.tasks, func(t *task) bool {
		if t.action == ownership.Resume && t.live != nil {
			_, isInherited := r.creation.inherited[t.live.GetUID()]
			return !isInherited
		}
		return (t.action == ownership.Adopt && !t.created) || (t.action == ownership.Patch && !t.patch)
	})
}

// mustOutliveFailure reports whether a failed create must save no state. A tainted resource that
// is then renamed or removed would be deleted, with what it has adopted and with its volumes.
func (r *run) mustOutliveFailure() bool {
	return r.Keep || r.creation.journal.Keep || r.takesOver() || slices.ContainsFunc(r.tasks, func(t *task) bool {
		_, written := r.inventory.Records[t.id]
		return written && t.action != ownership.Use && deletion.MakesDisks(t.declared)
	})
}

// abandonAll empties the inventory, and returns an error that lists what is left on the cluster.
func (r *run) abandonAll(ctx context.Context) error {
	left := filter(r.tasksFor(r.inventory.IDs()), func(t *task) bool { return t.previous.Mode != Used })
	clear(r.inventory.Records)
	if len(left) == 0 {
		return nil
	}
	ctx, cancel := tidyUp(ctx)
	defer cancel()
	if r.survey(ctx, left) == nil { // An object that this misses is still resumed, by its anchor.
		_ = parallel.Each(left, func(t *task) error {
			return r.onCurrent(ctx, t, func() error {
				if t.live == nil || !r.owns(t) {
					return nil
				}
				return r.abandonCreated(ctx, t)
			})
		})
	}
	return fmt.Errorf("no state was saved, so that the next apply resumes these objects instead of deleting them. "+
		"Until then, a destroy does not find them: %s", object.Enumerate(idsOf(left)))
}

// abandonCreated has an anchor go on vouching for the objects that still carry our id, such as one whose write is under way.
func (r *run) abandonCreated(ctx context.Context, t *task) error {
	if unfinishedMark(t.live) == "" {
		return r.abandon(ctx, t)
	}
	j := journalOn(t.live)
	j.Resumed = append(j.Resumed, r.inventory.Owner)
	return r.editMetadata(ctx, t, map[string]any{
		"labels":      map[string]any{ownership.Label: ownership.Nobody},
		"annotations": map[string]any{journalAnnotation: j.String()},
	})
}
