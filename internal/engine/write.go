package engine

import (
	"context"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// write carries out the action decided for a task, and records the outcome.
func (r *run) write(ctx context.Context, t *task) error {
	judged := t.live
	if t.action == ownership.Create && t.isTerminating() {
		if err := r.awaitGone(ctx, []*task{t}); err != nil {
			return err
		}
	}
	err := r.onCurrent(ctx, t, func() error {
		if t.live != judged {
			if err := r.claim(t); err != nil {
				if t.created && t.previous == nil { // The conflict was with somebody else's object.
					r.forget(t.id)
				}
				return err
			}
		}
		return r.act(ctx, t)
	})
	if err != nil || t.live == nil {
		return err
	}
	if err := r.onCurrent(ctx, t, func() error { return r.tidy(ctx, t) }); err != nil || t.live == nil {
		return err
	}
	return r.replaceStalePods(ctx, t)
}

func (r *run) act(ctx context.Context, t *task) error {
	switch t.action {
	case ownership.None:
		return nil
	case ownership.Use:
		r.remember(t.id, r.recordOf(t))
		return nil
	case ownership.Resume:
		r.warn(resumedSummary, t.id.String())
	}
	if err := r.inheritUpdates(ctx, t); err != nil {
		return err
	}
	if err := r.inheritImported(ctx, t); err != nil {
		return err
	}
	if err := r.dropCopies(ctx, t); err != nil {
		return err
	}
	if definition, ok := object.DefinitionIn(t.declared); ok && t.live != nil {
		r.redefined.Store(definition.Kind, true)
	}
	err := r.createOrUpdate(ctx, t)
	_, isRecorded := r.recall(t.id)
	if err == nil {
		r.remember(t.id, r.recordOf(t))
	} else if !isRecorded && t.mayHaveReached(err) {
		r.remember(t.id, r.unconfirmedRecordOf(t))
	}
	return err
}

// mayHaveReached reports whether a write that failed may have been stored all the same. A create
// whose reply was lost conflicts with its own repetition.
func (t *task) mayHaveReached(err error) bool {
	return (t.created && apierrors.IsConflict(err)) || (!kube.IsRejection(err) && !kube.IsWebhookDown(err))
}

func (r *run) createOrUpdate(ctx context.Context, t *task) error {
	t.created = t.created || t.live == nil
	if r.isFromFailedCreate(t) && isStuck(t.live) {
		return r.recreate(ctx, t, nil)
	}
	if t.live == nil && t.previous != nil && t.id.GroupKind() == object.StatefulSet {
		return r.createSet(ctx, t)
	}
	err := r.send(ctx, t, r.content(t))
	if fields := r.fieldsForcingRecreation(t, err); len(fields) > 0 || r.mustStartAfresh(t, err) {
		return r.recreate(ctx, t, fields)
	}
	if found := r.findLeftovers(ctx, t, err); found != nil {
		return r.clearLeftovers(ctx, t, found)
	}
	return err
}

func (r *run) send(ctx context.Context, t *task, content *unstructured.Unstructured) error {
	r.carryInjected(t, content)
	return kube.Retry(ctx, func(err error) time.Duration { return r.tolerate(t, err) }, func() error {
		reply, err := r.client.Apply(ctx, t.ref, content.Object, r.writeOptions(t))
		if err != nil {
			return err
		}
		t.live = reply.Object
		for _, warning := range reply.Warnings {
			r.warn(serverWarningSummary, t.id.String()+": "+r.hide(t, warning))
		}
		return nil
	})
}

// noSuchVersion makes an apply create-only: the server ignores it for a new object, and an object
// that has appeared meanwhile has a later one.
const noSuchVersion = "1"

// content is what we send: the declared object with live values for its ignored fields, and our
// marks. Its resource version makes the write fail if the object is not as we judged it.
func (r *run) content(t *task) *unstructured.Unstructured {
	content := t.declared.DeepCopy()
	if t.live != nil {
		if len(t.ignored) > 0 {
			ours := r.ours(t)
			for _, path := range t.ignored {
				path.Carry(t.live.Object, ours, content.Object)
			}
		}
		keepEquivalents(t.live, content)
		content.SetResourceVersion(t.live.GetResourceVersion())
	}
	if t.live == nil {
		content.SetResourceVersion(noSuchVersion)
	}
	content.SetNamespace(t.ref.Namespace)
	switch {
	case t.action == ownership.Patch:
		content.SetUID(t.live.GetUID()) // Without it, a patch of a deleted object would create one.
	case t.common:
		setMark(content, "annotations", writerAnnotation, r.inventory.Owner)
	default:
		r.addMarks(content)
		r.addCreationMarks(t, content)
	}
	return content
}

func (r *run) writeOptions(t *task) kube.WriteOptions {
	return kube.WriteOptions{Manager: r.managerOf(r.modeOf(t), t.common)}
}

// tolerate gives time to rejections that mean "not yet".
func (r *run) tolerate(t *task, err error) time.Duration {
	switch _, redefined := r.redefined.Load(t.id.GroupKind()); {
	case isPremature(err):
		return Grace
	case redefined && kube.IsRejection(err) && !apierrors.IsConflict(err):
		return 3 * time.Second // The server takes a moment to use a new schema.
	default:
		return 0
	}
}

// isPremature reports whether a write lacks a namespace, a kind, or what a controller is about to make.
func isPremature(err error) bool {
	return apierrors.IsNotFound(err) || (apierrors.IsForbidden(err) && slices.ContainsFunc(
		[]string{"error looking up service account", "status unknown for quota", "no PriorityClass with name"},
		func(phrase string) bool { return strings.Contains(err.Error(), phrase) }))
}
