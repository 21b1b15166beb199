package engine

import (
	"context"
	"errors"
	"slices"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/deletion"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/parallel"
)

// Apply writes what differs, prunes what is no longer declared, and waits. It uses the plan up.
//
// If a resource's first apply fails and the result's inventory is empty, no state must be saved:
// Terraform would taint it, and delete on the next run what was not ours to delete.
func (e *Engine) Apply(ctx context.Context, plan *Plan) (Result, error) {
	e.applying.Store(true)
	r := e.runFor(plan)
	ctx = kube.WithPatience(ctx, kube.Long)
	err := r.whileBeating(ctx, func(ctx context.Context) error { return r.apply(ctx, plan) })
	if err == nil {
		err = r.markFinished(ctx)
	}
	if err != nil {
		r.markFailed(ctx)
	}
	r.noteExpiring(err == nil)
	r.inventory.Unfinished, r.inventory.Unverified = err != nil, false
	r.inventory.Importing = err != nil && plan.prior.IsImported()
	precious := plan.declaration.Precious || r.mustOutliveFailure()
	switch {
	case err == nil:
		r.inventory.Predecessor = ""
	case r.creating && precious:
		err = errors.Join(err, r.abandonAll(ctx))
	}
	result := r.result()
	result.Precious = precious
	return result, err
}

// Check returns the error of an apply that would stop before its first write.
func (e *Engine) Check(ctx context.Context, plan *Plan) error {
	r := e.runFor(plan)
	return r.check(kube.WithPatience(ctx, kube.Long), r.tasksFor(plan.pruned))
}

func (r *run) check(ctx context.Context, pruned []*task) error {
	if err := r.prepare(ctx, r.tasks); err != nil {
		return err
	}
	return r.reviewPrune(ctx, pruned, "delete")
}

func (e *Engine) runFor(plan *Plan) *run {
	r := e.newRun(plan.prior, plan.declaration.Policy)
	if r.creating = r.inventory.Owner == ""; r.creating {
		r.inventory.Owner = ownership.NewID()
	}
	r.identities, r.commonOnce = digestOf(plan.IDs())[:32], plan.declaration.CommonOnce
	r.holdsData, r.writeOnly = plan.declaration.HoldsData, plan.declaration.WriteOnly
	for _, it := range plan.items {
		r.tasks = append(r.tasks, &task{item: it})
		if it.previous != nil && it.previousID != it.id {
			r.forget(it.previousID)
			r.remember(it.id, *it.previous)
		}
	}
	return r
}

func (r *run) apply(ctx context.Context, plan *Plan) error {
	pruned := r.tasksFor(plan.pruned)
	if err := r.check(ctx, pruned); err != nil {
		return err
	}
	if err := r.takeOverStopped(ctx); err != nil {
		return err
	}
	if err := r.journalAdditions(ctx, pruned); err != nil {
		return err
	}
	if before := plan.declaration.Before; before != nil {
		if err := before(ctx, r.result()); err != nil {
			return err
		}
		if err := r.prepare(ctx, r.tasks); err != nil { // It may have changed what we saw.
			return err
		}
	}
	stages := byStage(r.tasks)
	if plan.declaration.InOrder {
		stages = slices.Collect(slices.Chunk(r.tasks, 1))
	}
	for _, tasks := range stages {
		if err := r.applyStage(ctx, tasks); err != nil {
			return err
		}
	}
	// Pruning comes first, as a renamed workload may need the old one's volume or port.
	if err := r.remove(ctx, r.tasksFor(plan.pruned), r.intent(deletion.Prune)); err != nil {
		return err
	}
	if err := r.pruneInherited(ctx); err != nil {
		return err
	}
	if err := r.wait(ctx, r.tasks); err != nil || plan.declaration.Then == nil {
		return err
	}
	return plan.declaration.Then(ctx, r.result())
}

func (r *run) applyStage(ctx context.Context, tasks []*task) error {
	if unserved := unlocated(tasks); len(unserved) > 0 {
		if err := r.awaitKinds(ctx, unserved); err != nil {
			return err
		}
	}
	if err := r.prepare(ctx, unlocated(tasks)); err != nil {
		return err
	}
	if unserved := unlocated(tasks); len(unserved) > 0 {
		return r.failure(unserved[0], r.notServed(ctx, unserved[0]))
	}
	if err := r.takeOverStopped(ctx); err != nil {
		return err
	}
	rest, err := r.writeAnchor(ctx, tasks)
	if err == nil {
		err = r.each(rest, func(t *task) error { return r.write(ctx, t) })
	}
	for _, t := range tasks {
		if t.id.GroupKind() == object.Namespace && t.created {
			r.madeNamespaces[t.id.Name] = true
		}
	}
	return err
}

// prepare decides on every object that can be looked at, so that a clash stops the apply before
// anything is written.
func (r *run) prepare(ctx context.Context, tasks []*task) error {
	if err := r.survey(ctx, tasks); err != nil {
		return err
	}
	// What we saw inside a dying Namespace or CRD is about to vanish.
	if dying := filter(byStage(tasks)[stageContainers], (*task).isTerminating); len(dying) > 0 {
		if err := r.awaitGone(ctx, dying); err != nil {
			return err
		}
		return r.prepare(ctx, tasks)
	}
	for _, same := range parallel.GroupBy(filter(tasks, (*task).isLocated), func(t *task) object.ID { return t.ref.ID() }) {
		if len(same) > 1 {
			return duplicateError(same[0].item, same[1].item)
		}
	}
	if err := r.findStopped(ctx, tasks); err != nil {
		return err
	}
	return r.each(tasks, func(t *task) error {
		if t.isLocated() {
			return r.claim(t)
		}
		if object.IsBuiltInGroup(t.id.Group) {
			return r.notServed(ctx, t)
		}
		return nil
	})
}

// each works on tasks in parallel, and says of each error which object it is about.
func (r *run) each(tasks []*task, work func(*task) error) error {
	return parallel.Each(tasks, func(t *task) error {
		if err := work(t); err != nil {
			return r.failure(t, err)
		}
		return nil
	})
}
