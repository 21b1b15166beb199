package engine

import (
	"context"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/deletion"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// Destroy deletes or releases what the resource owns, and withdraws its patches. It goes by the
// marks on the objects, so an inventory of bare names will do.
func (e *Engine) Destroy(ctx context.Context, inventory Inventory, policy Policy) (Result, error) {
	r := e.newRun(inventory, policy)
	err := r.remove(kube.WithPatience(ctx, kube.Long), r.tasksFor(inventory.IDs()), r.intent(deletion.Destroy))
	return r.result(), err
}

// DeleteToRecreate deletes one of a resource's objects, so that the apply makes it anew.
func (e *Engine) DeleteToRecreate(ctx context.Context, inventory Inventory, policy Policy, ref kube.Ref, live *unstructured.Unstructured) error {
	return e.newRun(inventory, policy).gate(deletion.Prune).Pass(ctx, ref, live)
}

// remove takes objects out of the resource, last stage first. Namespaces and CRDs are reviewed when the rest has gone.
func (r *run) remove(ctx context.Context, tasks []*task, intent deletion.Intent) error {
	if err := r.survey(ctx, tasks); err != nil {
		return err
	}
	m := r.newRemoval(tasks, intent)
	stages := byStage(tasks)
	contents := slices.Concat(stages[stageContainers+1:]...)
	if err := m.review(ctx, contents); err != nil {
		return err
	}
	if err := m.refusals(contents, "delete"); err != nil {
		return err
	}
	for _, t := range contents {
		switch {
		case m.deletes(t) && m.verdictOn(t) == deletion.Spare:
			m.gate.Staying = append(m.gate.Staying, t.ref.ID())
		case m.deletes(t) || t.live == nil || t.isTerminating():
			m.noteClaimTemplates(t)
		}
	}
	for _, tasks := range slices.Backward(stages[stageContainers+1:]) {
		if err := m.removeStage(ctx, tasks); err != nil {
			return err
		}
	}
	if err := m.reviewContainers(ctx, stages[stageContainers]); err != nil {
		return err
	}
	return m.removeStage(ctx, stages[stageContainers])
}

func (m *removal) removeStage(ctx context.Context, tasks []*task) error {
	err := m.each(tasks, func(t *task) error {
		return m.onCurrent(ctx, t, func() error {
			done, err := m.removeOne(ctx, t)
			if err == nil && done {
				m.letGo(t)
			}
			return err
		})
	})
	if err != nil {
		return err
	}
	waiting := filter(tasks, func(t *task) bool { _, lingers := m.recall(t.id); return lingers })
	if err := m.awaitGone(ctx, waiting); err != nil {
		return err
	}
	for _, t := range waiting {
		m.letGo(t)
	}
	return nil
}

// letGo leaves the object's name to whoever declares it next.
func (r *run) letGo(t *task) {
	r.forget(t.id)
	r.claims.CompareAndDelete(t.ref.ID(), r.inventory.Owner)
}

// removeOne reports whether the resource is done with the object, or must wait for it to vanish.
func (m *removal) removeOne(ctx context.Context, t *task) (done bool, err error) {
	switch {
	case t.live == nil || m.declared[t.live.GetUID()]:
	case !m.owns(t):
		if drift.Manages(t.live, m.patchManager()) && !m.Keep {
			err = m.withdraw(ctx, t, m.patchManager())
		} else if t.previous.Mode == Owned && t.previous.UID != "" {
			m.warn(foreignSummary, t.id.String())
		}
	case m.keeps(t.live):
		err = m.release(ctx, t)
	case t.isTerminating():
		return false, nil
	default:
		return m.deleteOrSpare(ctx, t)
	}
	if apierrors.IsNotFound(err) {
		err = nil
	}
	return true, err
}

// deleteOrSpare lets only the very version that we judged to be ours be deleted.
func (m *removal) deleteOrSpare(ctx context.Context, t *task) (done bool, err error) {
	review, isReviewed := m.reviews[t.live.GetUID()]
	if !isReviewed { // It has been created again meanwhile.
		if review, err = m.gate.ReviewOne(ctx, t.live); err != nil {
			return false, err
		}
	}
	if review.Verdict() != deletion.Spare {
		return review.Execute(ctx, t.ref, t.live.GetResourceVersion())
	}
	if err := m.abandon(ctx, t); err != nil {
		return false, err
	}
	m.warn(sparedSummary, describeSpared(t.id, review.Cascade, m.gate.Intent))
	return true, nil
}

func describeSpared(id object.ID, cascade deletion.Cascade, intent deletion.Intent) string {
	if intent == deletion.CleanUp && slices.Contains(cascade.Data, id) {
		return id.String() + " holds data"
	}
	if intent == deletion.CleanUp {
		return id.String() + " holds " + cascade.String()
	}
	cascade.Data = nil // Our own is no reason.
	text := id.String() + " holds " + cascade.String()
	if len(cascade.Kept) == 0 {
		text += ". With allow_data_loss = true, a destroy deletes it all the same"
	}
	return text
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
