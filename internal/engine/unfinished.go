package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/heartbeat"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// A create marks its first object, the anchor, as unfinished, and beats on it until the wait has succeeded.
// That mark is the only proof by which another create may resume the objects.

// The values of unfinishedLabel.
const (
	stillRunning = "running"
	// failed says that a tainted resource has the objects in its state, and replaced that it has handed them on.
	failed   = "failed"
	replaced = "replaced"
)

// creation is the state of a resource's first apply.
type creation struct {
	anchor  *task
	journal journal
	// stopped are the anchors of earlier creates that are yet to be taken over.
	stopped []*task
	// inherited are the objects of those creates.
	inherited map[types.UID]object.ID

	mutex sync.Mutex
	// beating holds our anchors, by their names in the inventory.
	beating map[object.ID]kube.Ref
}

func (c *creation) hold(id object.ID, ref kube.Ref) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.beating[id] = ref
}

func (c *creation) held() map[object.ID]kube.Ref {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return maps.Clone(c.beating)
}

// writeAnchor writes one of a stage's objects ahead of the others, unless there is an anchor already, and returns the rest.
func (r *run) writeAnchor(ctx context.Context, tasks []*task) ([]*task, error) {
	if !r.creating || r.creation.anchor != nil {
		return tasks, nil
	}
	anchor := bestCarrier(filter(tasks, func(t *task) bool { return r.modeOf(t) == Owned }), r.inventory.Owner)
	if anchor == nil {
		return tasks, nil
	}
	isOther := func(t *task) bool { return t != anchor }
	r.creation.anchor = anchor
	r.creation.journal.add(idsOf(filter(r.tasks, isOther))...)
	r.creation.journal.Keep = r.creation.journal.Keep || r.Keep || r.takesOver()
	r.creation.hold(anchor.id, anchor.ref)
	return filter(tasks, isOther), r.each([]*task{anchor}, func(t *task) error { return r.write(ctx, t) })
}

func (r *run) addCreationMarks(t *task, content *unstructured.Unstructured) {
	switch anchor := r.creation.anchor; {
	case anchor == nil:
	case anchor != t:
		setMark(content, "annotations", anchorAnnotation, anchor.ref.ID().String())
	default:
		setMark(content, "labels", unfinishedLabel, stillRunning)
		if j := r.creation.journal; !j.isEmpty() {
			setMark(content, "annotations", journalAnnotation, j.String())
		}
	}
}

var errOvertaken = errors.New("this apply could not reach the cluster for a while, " +
	"so another has taken it for dead and resumed its objects")

// whileBeating runs work, and interrupts it if another create takes an anchor over.
func (r *run) whileBeating(ctx context.Context, work func(context.Context) error) error {
	if !r.creating {
		return work(ctx)
	}
	ctx, interrupt := context.WithCancelCause(ctx)
	defer interrupt(nil)
	stop := heartbeat.Start(ctx, func(ctx context.Context) {
		beat := map[string]any{"annotations": map[string]any{heartbeat.Annotation: heartbeat.Now()}}
		if err := r.markAnchors(ctx, r.creation.held(), beat); errors.Is(err, errOvertaken) { // Any other fault may pass.
			interrupt(err)
		}
	})
	defer stop()
	err := work(ctx)
	if cause := context.Cause(ctx); errors.Is(cause, errOvertaken) {
		return cause
	}
	return err
}

func (r *run) markAnchors(ctx context.Context, anchors map[object.ID]kube.Ref, metadata map[string]any) error {
	for id, ref := range anchors {
		live, err := r.client.Get(ctx, ref)
		if err != nil {
			return err
		}
		t := &task{item: &item{id: id}, ref: ref, live: live}
		err = r.onCurrent(ctx, t, func() error {
			if t.live == nil {
				return nil
			}
			record, _ := r.recall(id)
			owner := ownership.OwnerOf(t.live)
			isOthers := ownership.IsResource(owner) && owner != r.inventory.Owner
			switch {
			case isOthers && record.UID == string(t.live.GetUID()) && owner != record.FormerOwner:
				return errOvertaken
			case isOthers || unfinishedMark(t.live) == "":
				return nil
			default:
				return r.editMetadata(ctx, t, metadata)
			}
		})
		if err != nil {
			return fmt.Errorf("%s: %w", t.id, err)
		}
	}
	return nil
}

// tidyUp is the context for what must be done even after a timeout or Ctrl-C.
func tidyUp(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := kube.Afterwards(ctx, 30*time.Second)
	return kube.WithPatience(ctx, kube.Brief), cancel
}

// markFinished also clears the mark from objects that were imported or untainted.
func (r *run) markFinished(ctx context.Context) error {
	ctx, cancel := tidyUp(ctx)
	defer cancel()
	finished := func() map[string]any {
		return map[string]any{
			"labels":      map[string]any{unfinishedLabel: nil},
			"annotations": map[string]any{heartbeat.Annotation: nil, journalAnnotation: nil},
		}
	}
	isMarked := func(t *task) bool { return t.live != nil && unfinishedMark(t.live) != "" && r.owns(t) }
	marked := filter(r.tasks, isMarked)
	others := r.creation.held()
	for _, t := range marked { // These need not be read again.
		delete(others, t.id)
	}
	if err := r.markAnchors(ctx, others, finished()); err != nil {
		return err
	}
	return r.each(marked, func(t *task) error {
		return r.onCurrent(ctx, t, func() error {
			if t.live != nil && !r.owns(t) {
				return errOvertaken
			}
			if t.live == nil {
				return nil
			}
			if record, recorded := r.recall(t.id); recorded {
				record.Journal = ""
				r.remember(t.id, record)
			}
			if err := r.editMetadata(ctx, t, finished()); !apierrors.IsNotFound(err) { // A Job may have expired.
				return err
			}
			return nil
		})
	})
}

// markFailed spares the next create the wait for a heartbeat. If this fails, that one waits.
func (r *run) markFailed(ctx context.Context) {
	ctx, cancel := tidyUp(ctx)
	defer cancel()
	_ = r.markAnchors(ctx, r.creation.held(), map[string]any{"labels": map[string]any{unfinishedLabel: failed}})
}

// HandOver leaves the objects of a tainted resource to its replacement, if they are those of a create
// that did not finish. It reports whether they are.
func (e *Engine) HandOver(ctx context.Context, inventory Inventory) (bool, error) {
	ctx = kube.WithPatience(ctx, kube.Long)
	r := e.newRun(inventory, Policy{})
	tasks := r.tasksFor(inventory.IDs())
	if err := r.survey(ctx, tasks); err != nil {
		return false, err
	}
	anchors := map[object.ID]kube.Ref{}
	for _, t := range tasks {
		if t.live != nil && r.owns(t) && unfinishedMark(t.live) != "" {
			anchors[t.id] = t.ref
		}
	}
	return len(anchors) > 0, r.markAnchors(ctx, anchors, map[string]any{"labels": map[string]any{unfinishedLabel: replaced}})
}
