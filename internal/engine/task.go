package engine

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/parallel"
)

// task is one object during one operation. Only one goroutine at a time works on it.
type task struct {
	*item
	// ref is set once the cluster is known to serve the kind.
	ref    kube.Ref
	live   *unstructured.Unstructured
	action ownership.Action
	// created says that the object did not exist when we set out to write it.
	created bool
	// patchedOutsideApply says that the server has a second entry for some of our fields.
	patchedOutsideApply bool
}

// tasksFor returns tasks for recorded objects. Their items declare nothing.
func (r *run) tasksFor(ids []object.ID) []*task {
	tasks := make([]*task, len(ids))
	for i, id := range ids {
		record := r.inventory.Records[id]
		tasks[i] = &task{item: &item{id: id, previous: &record, confidential: record.Confidential || id.GroupKind() == object.Secret}}
	}
	return tasks
}

func (t *task) isLocated() bool { return t.ref.Name != "" }

func (t *task) isTerminating() bool { return t.live != nil && t.live.GetDeletionTimestamp() != nil }

func (t *task) kind() schema.GroupVersionKind {
	if t.declared != nil {
		return t.declared.GroupVersionKind()
	}
	return t.id.GroupKind().WithVersion(t.previous.Version)
}

func filter(tasks []*task, keep func(*task) bool) []*task {
	return slices.DeleteFunc(slices.Clone(tasks), func(t *task) bool { return !keep(t) })
}

func unlocated(tasks []*task) []*task {
	return filter(tasks, func(t *task) bool { return !t.isLocated() })
}

func idsOf(tasks []*task) []object.ID {
	ids := make([]object.ID, len(tasks))
	for i, t := range tasks {
		ids[i] = t.id
	}
	return ids
}

// survey reads the live objects. Those of a kind that is not served stay unlocated.
func (r *run) survey(ctx context.Context, tasks []*task) error {
	if err := r.locate(ctx, tasks); err != nil {
		return err
	}
	var targets []kube.Target
	for _, t := range filter(tasks, (*task).isLocated) {
		targets = append(targets, r.target(t, t.previous != nil && t.previous.Mode == Owned))
	}
	found, err := r.client.Fetch(ctx, targets)
	for _, t := range tasks {
		t.live = found[t.ref]
	}
	return err
}

func (r *run) locate(ctx context.Context, tasks []*task) error {
	return parallel.Each(parallel.GroupBy(tasks, (*task).kind), func(tasks []*task) error {
		resolve := r.client.Resolve
		if tasks[0].declared == nil {
			resolve = r.client.ResolveAnyVersion // The version that we wrote may have been retired.
		}
		resource, err := resolve(ctx, tasks[0].kind())
		if kube.IsNotServed(err) {
			return nil
		} else if err != nil {
			return r.failure(tasks[0], err)
		}
		for _, t := range tasks {
			if t.ref = resource.At(t.id.Namespace, t.id.Name); t.guessed {
				t.id, t.guessed = t.ref.ID(), false
			}
		}
		return nil
	})
}

func (r *run) target(t *task, labelled bool) kube.Target {
	if labelled && r.inventory.Owner != "" { // An onlooker has no label of its own.
		return kube.Target{Ref: t.ref, Selector: ownership.Label + "=" + r.inventory.Owner}
	}
	return kube.Target{Ref: t.ref}
}

// watch keeps the tasks' live objects current until check is done with each.
func (r *run) watch(ctx context.Context, tasks []*task, check func(context.Context, *task) (bool, error)) error {
	byRef := make(map[kube.Ref]*task, len(tasks))
	targets := make([]kube.Target, len(tasks))
	for i, t := range tasks {
		byRef[t.ref], targets[i] = t, r.target(t, t.live != nil && ownership.OwnerOf(t.live) == r.inventory.Owner)
	}
	return r.client.Until(ctx, targets, func(ctx context.Context, ref kube.Ref, live *unstructured.Unstructured) (bool, error) {
		byRef[ref].live = live
		return check(ctx, byRef[ref])
	})
}

// onCurrent runs work, which judges the live object and writes on the condition that it has not
// changed. If it has, the object is read and judged again.
func (r *run) onCurrent(ctx context.Context, t *task, work func() error) error {
	const attempts = 20
	for attempt := 1; ; attempt++ {
		err := work()
		if !apierrors.IsConflict(err) || attempt == attempts {
			return err
		}
		if t.live, err = r.client.Get(ctx, t.ref); err != nil {
			return err
		}
	}
}

func (r *run) tracker(record Record) drift.Tracker {
	return drift.Tracker{
		Manager: r.managerOf(record.Mode, record.Mode == Common), Salt: r.inventory.Owner,
		Ignored: slices.Concat(record.Ignored, markPaths), Confidential: record.Confidential,
	}
}

// drifted returns the declared fields that have changed since we wrote them.
func (r *run) drifted(t *task) []drift.Change {
	if t.live.GetResourceVersion() == t.previous.ResourceVersion && t.isSameObject() {
		return nil
	}
	live := r.withoutInjected(t.live)
	if t.previous.Imported { // Its baseline is from a rehearsal, which had the marks.
		live = live.DeepCopy()
		r.addMarks(live)
	}
	changes := r.tracker(*t.previous).Compare(t.previous.Baseline, live)
	// What another resource wrote to a common object stands, or the two would take turns for ever.
	isPeers := func(c drift.Change) bool { return slices.Contains(c.Managers, commonManager) }
	if t.previous.Mode == Common && slices.ContainsFunc(changes, isPeers) {
		return slices.DeleteFunc(changes, func(c drift.Change) bool { return c.Removed || isPeers(c) })
	}
	return changes
}

// isSameObject reports whether the live object is the recorded one, not a namesake.
func (t *task) isSameObject() bool {
	return t.previous != nil && t.previous.UID == string(t.live.GetUID())
}
