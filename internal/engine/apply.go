package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/changeset"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/explain"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/planned"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ssa"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/stage"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/parallel"
)

// Apply writes the new and changed objects, waits for readiness, and prunes the objects that are no longer declared. A
// plan can be applied only once.
//
// If a create fails and the result's inventory is empty, the caller must save no state. Terraform would
// taint the resource, and the next run would delete objects that must be kept.
func (e *Engine) Apply(ctx context.Context, plan *Plan) (Result, error) {
	op, ctx := e.StartApply(ctx, plan)
	err := op.Prepare(ctx)
	if err == nil {
		err = op.Write(ctx)
	}
	return op.Finish(ctx, err)
}

// Check runs the checks that Apply makes before its first write, such as for ownership conflicts and for a prune that
// would lose data. It returns the error that would stop Apply, and writes nothing.
func (e *Engine) Check(ctx context.Context, plan *Plan) error {
	r := e.runFor(plan)
	return r.check(kube.WithRetryPolicy(ctx, kube.LongRetry))
}

// Operation is an apply in steps, for a caller that has work of its own to do between them. The steps are
// Prepare, Write and Finish. If the caller's own work fails, it passes the error to Finish, and the apply
// counts as failed.
type Operation struct {
	run  *run
	plan *Plan
	// stopHeartbeat returns an error if another create has taken over meanwhile.
	stopHeartbeat  func() error
	startedWriting bool
}

// StartApply begins an Operation. Its steps must use the returned context, and Finish must be called.
func (e *Engine) StartApply(ctx context.Context, plan *Plan) (*Operation, context.Context) {
	e.applying.Store(true)
	op := &Operation{run: e.runFor(plan), plan: plan}
	ctx, op.stopHeartbeat = op.run.startHeartbeat(kube.WithRetryPolicy(ctx, kube.LongRetry))
	return op, ctx
}

// Prepare checks that every object is ours to write and that the prune is allowed. It then takes over
// any unfinished create, and writes the journal. It writes none of the declared fields.
func (op *Operation) Prepare(ctx context.Context) error {
	r := op.run
	if err := r.check(ctx); err != nil {
		return err
	}
	if err := r.takeOverStopped(ctx); err != nil {
		return err
	}
	return r.journalAdditions(ctx, r.obsolete)
}

// Reread reads the objects again and chooses their actions again. Call it if you change any of the objects between
// Prepare and Write.
func (op *Operation) Reread(ctx context.Context) error {
	return op.run.readAndDecide(ctx, op.run.tasks)
}

// Write applies the objects, and waits.
func (op *Operation) Write(ctx context.Context) error {
	r := op.run
	op.startedWriting = true
	for _, tasks := range applyOrder(r.tasks) {
		if err := r.applyGroup(ctx, tasks); err != nil {
			return err
		}
	}
	if err := r.pruneKnownBlockers(ctx); err != nil {
		return err
	}
	return r.waitUntilReady(ctx)
}

// Progress returns the inventory and the live objects as they are now.
func (op *Operation) Progress() Result { return op.run.result() }

// Deletable returns the live objects that Finish will delete, because they are no longer declared.
func (op *Operation) Deletable() []*unstructured.Unstructured {
	r := op.run
	return liveObjects(filter(r.deletable(), func(t *task) bool { return !r.isStillDeclared(t) }))
}

// Finish prunes if all has gone well, and records on the cluster and in the inventory how the apply ended. Pass it the
// first error of any step.
func (op *Operation) Finish(ctx context.Context, err error) (Result, error) {
	r := op.run
	if err == nil {
		err = r.prune(ctx)
	} else if op.startedWriting {
		r.warnOfUnpruned()
	}
	err = cmp.Or(op.stopHeartbeat(), err)
	if err == nil {
		err = r.markFinished(ctx)
	}
	if err != nil {
		r.markFailed(ctx)
	}
	r.recordExpiringJobs(err == nil)
	r.inventory.FinishApply(op.plan.prior, err)
	planned.Remember(&r.inventory, err)
	skipTaint := r.mustSkipTaint()
	if err != nil && r.creating && skipTaint {
		err = errors.Join(err, r.abandonAll(ctx))
	}
	result := r.result()
	result.SkipTaint = skipTaint
	return result, err
}

func (r *run) check(ctx context.Context) error {
	if err := r.readAndDecide(ctx, r.tasks); err != nil {
		return err
	}
	if err := r.each(r.tasks, func(t *task) error { return r.checkWellFormed(ctx, t) }); err != nil {
		return err
	}
	if err := r.each(r.tasks, r.checkScaleDown); err != nil {
		return err
	}
	if err := r.checkPrune(ctx, r.obsolete, "delete"); err != nil {
		return err
	}
	return r.checkApproved(ctx)
}

// checkApproved stops an apply that would have to delete or recreate an object that its plan did not list.
func (r *run) checkApproved(ctx context.Context) error {
	unplanned := &planned.UnplannedError{}
	for _, t := range r.deletable() {
		isApproved := r.Approved == nil || r.Approved.Lists(changeset.Delete, t.id)
		if !isApproved && !t.isTerminating() && !r.isStillDeclared(t) {
			unplanned.Deleted = append(unplanned.Deleted, t.id)
		}
	}
	var mutex sync.Mutex
	unplanned.Recreated = map[object.ID][]string{}
	mustAsk := func(t *task) bool { return t.isOwnUpdate() && (r.FailOnImmutable || !r.isApprovedRecreation(t.id)) }
	err := r.each(filter(r.tasks, mustAsk), func(t *task) error {
		fields := r.foreseeRecreation(ctx, t)
		if len(fields) == 0 {
			return nil
		}
		if err := r.checkRecreation(t, fields); err != nil || r.FailOnImmutable {
			return cmp.Or(err, planned.ImmutableError(t.id, fields))
		}
		mutex.Lock()
		defer mutex.Unlock()
		unplanned.Recreated[t.id] = fields
		return nil
	})
	return cmp.Or(err, unplanned.OrNil())
}

// isStillDeclared reports whether an obsolete object is declared under another name, such as in another API group.
func (r *run) isStillDeclared(obsolete *task) bool {
	return slices.ContainsFunc(r.tasks, func(t *task) bool {
		return t.live != nil && t.live.GetUID() == obsolete.live.GetUID()
	})
}

// checkWellFormed finds an unknown field or a value of the wrong type in a built-in object. It cannot judge a custom
// object, whose schema an earlier step of the apply may change.
func (r *run) checkWellFormed(ctx context.Context, t *task) error {
	isWritten := t.isResolved() && t.action != ownership.None && t.action != ownership.Use
	if !isWritten || t.isWellFormed {
		return nil
	}
	if t.isWellFormed = !ssa.MayBeMalformed(t.declared); t.isWellFormed {
		return nil
	}
	if _, err := r.dryRunApply(ctx, t, r.unconditionalContent(t)); ssa.IsMalformed(err) {
		return err
	}
	return nil
}

// readAndDecide chooses the action for every object whose kind is served, so that an ownership conflict
// stops the apply before anything is written.
func (r *run) readAndDecide(ctx context.Context, tasks []*task) error {
	if err := r.read(ctx, tasks); err != nil {
		return err
	}
	// The objects in a terminating Namespace or CRD are about to be deleted, so they must be read again.
	if terminating := filter(byStage(tasks)[stage.Containers], (*task).isTerminating); len(terminating) > 0 {
		if err := r.waitUntilGone(ctx, terminating); err != nil {
			return err
		}
		return r.readAndDecide(ctx, tasks)
	}
	location := func(t *task) object.ID { return t.ref.ID() }
	for _, same := range parallel.GroupBy(filter(tasks, (*task).isResolved), location) {
		if len(same) > 1 {
			return duplicateError(same[0].item, same[1].item)
		}
	}
	if err := r.findStopped(ctx, tasks); err != nil {
		return err
	}
	return r.each(tasks, func(t *task) error {
		if t.isResolved() {
			return r.decideAndReserve(t)
		}
		return r.checkBuiltInServed(ctx, t)
	})
}

// checkBuiltInServed takes a task whose kind the cluster does not serve, and fails if that kind is built in. A custom
// kind is not an error yet, because its CRD may still be installed.
func (r *run) checkBuiltInServed(ctx context.Context, t *task) error {
	if object.IsBuiltInGroup(t.id.Group) {
		return explain.NotServed(ctx, r.client, t.kind())
	}
	return nil
}

// applyGroup writes objects in parallel.
func (r *run) applyGroup(ctx context.Context, tasks []*task) error {
	if err := r.resolveLateKinds(ctx, filter(tasks, (*task).isUnresolved)); err != nil {
		return err
	}
	if err := r.takeOverStopped(ctx); err != nil {
		return err
	}
	rest, err := r.writeAnchor(ctx, tasks)
	if err == nil {
		err = r.writeAll(ctx, rest)
	}
	for _, t := range tasks {
		if t.id.GroupKind() == object.Namespace && t.created {
			r.newNamespaces[t.id.Name] = true
		}
	}
	return err
}

// resolveLateKinds waits for the kinds that were not served when the apply began, and then chooses the actions for
// their objects.
func (r *run) resolveLateKinds(ctx context.Context, tasks []*task) error {
	if len(tasks) == 0 {
		return nil
	}
	if err := r.waitUntilServed(ctx, tasks); err != nil {
		return err
	}
	if err := r.readAndDecide(ctx, tasks); err != nil {
		return err
	}
	if i := slices.IndexFunc(tasks, (*task).isUnresolved); i >= 0 {
		return r.objectError(tasks[i], explain.NotServed(ctx, r.client, tasks[i].kind()))
	}
	return nil
}
