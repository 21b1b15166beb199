package engine

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/contention"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/deletion"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/explain"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/journal"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// This file decides when an obsolete object, which is no longer declared, is pruned. That is the last step of an apply,
// so a failed rollout leaves the old pods all that they need. Until then the object stays in the inventory. Only an
// object that is in the way of a declared one goes sooner.

// prune removes all the obsolete objects that are left.
func (r *run) prune(ctx context.Context) error {
	left := filter(r.obsolete, func(t *task) bool { return r.isRecorded(t.id) && !r.isInherited(t) })
	if err := r.remove(ctx, left, r.deletionIntent(deletion.Prune)); err != nil {
		return err
	}
	return r.pruneInherited(ctx)
}

// deletable returns the obsolete objects that the prune would delete, as they were when they were last read.
func (r *run) deletable() []*task {
	return filter(r.obsolete, func(t *task) bool {
		isLeft := r.isInherited(t) && r.mustLeaveInherited(t.id)
		return r.isRecorded(t.id) && r.owns(t) && !r.keeps(t.live) && !isLeft
	})
}

// pruneEarly removes obsolete objects that are in the way.
func (r *run) pruneEarly(ctx context.Context, tasks []*task) error {
	if len(tasks) == 0 {
		return nil
	}
	if slices.Contains(tasks, r.journalCarrier) {
		staying := filter(r.obsolete, func(t *task) bool { return r.isRecorded(t.id) && !slices.Contains(tasks, t) })
		if err := r.journalAdditions(ctx, staying); err != nil {
			return err
		}
	}
	if !r.creating {
		return r.remove(ctx, tasks, r.deletionIntent(deletion.Prune))
	}
	for _, t := range tasks {
		r.warn(droppedSummary, t.id.String())
	}
	return r.remove(ctx, tasks, deletion.CleanUp)
}

// writeAll writes objects in parallel. It then makes room for those that the server rejected because another of the
// resource's objects has their port, address or quota.
func (r *run) writeAll(ctx context.Context, tasks []*task) error {
	var mutex sync.Mutex
	rejections := map[*task]error{}
	err := r.each(tasks, func(t *task) error {
		err := r.write(ctx, t)
		if err == nil || (!contention.IsAllocated(err) && len(r.blockersOf(t, err)) == 0) {
			return err
		}
		mutex.Lock()
		defer mutex.Unlock()
		rejections[t] = err
		return nil
	})
	if err != nil || len(rejections) == 0 {
		return err
	}
	rejected := filter(tasks, func(t *task) bool { return rejections[t] != nil })
	// A Service that has been updated since may have given up the port.
	isFreed := slices.ContainsFunc(tasks, func(t *task) bool {
		isUpdated := rejections[t] == nil && t.action != ownership.None && !t.created
		return isUpdated && t.id.GroupKind() == object.Service
	})
	for _, t := range rejected {
		blockers := r.blockersOf(t, rejections[t])
		if err := r.makeRoom(ctx, t, blockers); err != nil {
			return r.objectError(t, err)
		}
		isFreed = isFreed || len(blockers) > 0
	}
	if !isFreed {
		return r.each(rejected, func(t *task) error { return rejections[t] })
	}
	return r.each(rejected, func(t *task) error {
		return kube.Retry(ctx, whileBeingFreed, func() error { return r.write(ctx, t) })
	})
}

// whileBeingFreed allows for quotas and admission webhooks, which learn of a deletion a moment later.
func whileBeingFreed(err error) time.Duration {
	if kube.IsRejection(err) {
		return 10 * time.Second
	}
	return 0
}

// blockersOf returns the obsolete objects that caused the rejection of a write. It leaves out those that hold data,
// which pods may still be using.
func (r *run) blockersOf(t *task, rejection error) []*task {
	declared := t.declared.DeepCopy()
	declared.SetNamespace(t.ref.Namespace)
	candidates := filter(r.deletable(), func(old *task) bool { return !r.DataKinds().HoldsData(old.live) })
	return tasksOf(contention.CausesOf(rejection, declared, liveObjects(candidates)), candidates)
}

// willMakeRoom reports whether the apply gets past a dry run's rejection by pruning early. It is for a preview, whose
// objects are checked in parallel, so it reads into a run of its own.
func (r *run) willMakeRoom(ctx context.Context, t *task, rejection error) bool {
	if rejection == nil {
		return false
	}
	own := r.newRun(r.inventory, r.Policy)
	own.obsolete = own.recordedTasks(idsOf(r.obsolete))
	return own.read(ctx, own.obsolete) == nil && len(own.blockersOf(t, rejection)) > 0
}

// makeRoom prunes the blockers, unless the object would be rejected anyway. The server allocates a Service's ports
// before it validates the Service, so a taken port hides any other mistake.
func (r *run) makeRoom(ctx context.Context, t *task, blockers []*task) error {
	if len(blockers) == 0 {
		return nil
	}
	content := r.unconditionalContent(t)
	for _, old := range blockers {
		contention.DropAllocations(content, old.live)
	}
	if _, err := r.dryRunApply(ctx, t, content); err != nil {
		more := r.blockersOf(t, err)
		if len(more) == 0 {
			return err
		}
		blockers = append(blockers, filter(more, func(old *task) bool { return !slices.Contains(blockers, old) })...)
	}
	return r.pruneEarly(ctx, blockers)
}

// pruneKnownBlockers runs between the writes and the wait.
func (r *run) pruneKnownBlockers(ctx context.Context) error {
	deletable := r.deletable()
	if len(deletable) == 0 {
		return nil
	}
	declared := liveObjects(r.tasks)
	old := liveObjects(deletable)
	claims, err := journal.Find(ctx, r.client, contention.ContestedClaims(declared, old)...)
	if err != nil {
		return err
	}
	blockers := tasksOf(contention.KnownBlockers(declared, old, claims), deletable)
	if err := r.pruneEarly(ctx, blockers); err != nil {
		return err
	}
	if !slices.ContainsFunc(blockers, func(t *task) bool { return t.id.GroupKind() == object.PVC }) {
		return nil
	}
	// While the old PVC existed, the volume controller may have pointed its volume's claimRef back at it.
	isUpdatedVolume := func(t *task) bool { return t.id.GroupKind() == object.PV && t.action == ownership.Update }
	return r.writeAll(ctx, filter(r.tasks, isUpdatedVolume))
}

func liveObjects(tasks []*task) (objects []*unstructured.Unstructured) {
	for _, t := range tasks {
		if t.live != nil {
			objects = append(objects, t.live)
		}
	}
	return objects
}

func tasksOf(objects []*unstructured.Unstructured, tasks []*task) []*task {
	return filter(tasks, func(t *task) bool { return slices.Contains(objects, t.live) })
}

// pruneIfBlocked runs during the wait, for an object that is not ready. It drops errors, because its next call or the
// final prune tries again.
func (r *run) pruneIfBlocked(ctx context.Context, live *unstructured.Unstructured, reason string) {
	rivals := filter(r.deletable(), func(old *task) bool {
		return contention.MayCompete(old.live, live) && !r.DataKinds().HoldsData(old.live)
	})
	if len(rivals) == 0 {
		return
	}
	symptoms := contention.Symptoms{
		Report: strings.Join(append(explain.Events(ctx, r.client, live), reason), "\n"),
		Pods:   explain.Pods(ctx, r.client, live),
	}
	_ = r.pruneEarly(ctx, filter(rivals, func(old *task) bool { return contention.Blocks(old.live, live, symptoms) }))
}

// warnOfUnpruned tells the user of a failed apply what it has left.
func (r *run) warnOfUnpruned() {
	for _, t := range r.deletable() {
		r.warn(UnprunedSummary, t.id.String())
	}
}
