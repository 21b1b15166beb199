package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// Destroy deletes or releases what the resource owns, and withdraws its patches. It goes by the
// marks on the objects, so an inventory of bare names will do.
func (e *Engine) Destroy(ctx context.Context, inventory Inventory, policy Policy) (Result, error) {
	r := e.newRun(inventory, policy)
	r.tasks = r.tasksFor(inventory.IDs())
	err := r.remove(kube.WithPatience(ctx, kube.Long), r.tasks, nil)
	return r.result(), err
}

// remove takes objects out of the resource, last stage first. Objects that are staying protect
// their Namespace and CRD.
func (r *run) remove(ctx context.Context, tasks []*task, staying []object.ID) error {
	if err := r.survey(ctx, tasks); err != nil {
		return err
	}
	spared, err := r.spared(ctx, tasks, staying)
	if err != nil {
		return err
	}
	for _, tasks := range slices.Backward(byStage(tasks)) {
		err := r.each(tasks, func(t *task) error {
			return r.onCurrent(ctx, t, func() error {
				gone, err := r.removeOne(ctx, t, spared[t])
				if err == nil && gone {
					r.letGo(t)
				}
				return err
			})
		})
		if err != nil {
			return err
		}
		waiting := filter(tasks, func(t *task) bool { _, lingers := r.inventory.Records[t.id]; return lingers })
		if err := r.awaitGone(ctx, waiting); err != nil {
			return err
		}
		for _, t := range waiting {
			r.letGo(t)
		}
	}
	return nil
}

// letGo leaves the object's name to whoever declares it next.
func (r *run) letGo(t *task) {
	r.forget(t.id)
	r.claims.CompareAndDelete(t.ref.ID(), r.inventory.Owner)
}

// removeOne reports whether the resource is done with the object, or must wait for it to vanish.
func (r *run) removeOne(ctx context.Context, t *task, sparedFor string) (done bool, err error) {
	switch {
	case t.live == nil:
	case !r.owns(t):
		if drift.Manages(t.live, r.patchManager()) && !r.Keep {
			err = r.withdraw(ctx, t, r.patchManager())
		} else if t.previous.Mode == Owned && t.previous.UID != "" {
			r.warn(foreignSummary, t.id.String())
		}
	case r.keeps(t.live):
		err = r.release(ctx, t)
	case sparedFor != "":
		if err = r.abandon(ctx, t); err == nil {
			r.warn(sparedSummary, t.id.String()+" holds "+sparedFor)
		}
	case t.isTerminating():
		return false, nil
	default:
		return r.client.Delete(ctx, t.ref, r.deleteOptions(t))
	}
	if apierrors.IsNotFound(err) {
		err = nil
	}
	return true, err
}

// deleteOptions let only the very version that we judged to be ours be deleted.
func (r *run) deleteOptions(t *task) metav1.DeleteOptions {
	return metav1.DeleteOptions{
		Preconditions:      &metav1.Preconditions{UID: new(t.live.GetUID()), ResourceVersion: new(t.live.GetResourceVersion())},
		PropagationPolicy:  new(cmp.Or(r.Propagation, metav1.DeletePropagationBackground)),
		GracePeriodSeconds: r.GracePeriodSeconds,
	}
}

// awaitGone never removes a finalizer: if time runs out, it says what is in the way.
func (r *run) awaitGone(ctx context.Context, tasks []*task) error {
	uids := make(map[*task]types.UID, len(tasks))
	for _, t := range tasks {
		uids[t] = t.live.GetUID()
	}
	isGone := func(t *task) bool { return t.live == nil || t.live.GetUID() != uids[t] }
	err := r.watch(ctx, tasks, func(_ context.Context, t *task) (bool, error) { return isGone(t), nil })
	if err == nil || ctx.Err() == nil {
		return err
	}
	blocked := filter(tasks, func(t *task) bool { return !isGone(t) })
	if len(blocked) == 0 {
		return nil
	}
	return &waitError{errors.New(stopReason(ctx) + " waiting for deletion:" + r.explainAll(ctx, blocked, r.explainBlockage))}
}
