package engine

import (
	"context"
	"errors"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	utilwait "k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/explain"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/planned"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/parallel"
)

// run is the state of one operation on one resource.
type run struct {
	*Engine
	Policy

	// tasks are the declared objects in an apply, and the recorded objects in a refresh.
	tasks []*task
	// obsolete are the objects that an apply is to prune, including those that it inherits from a failed create.
	obsolete []*task
	// journalCarrier is the object on which an update has listed its new objects, or nil.
	journalCarrier *task
	// namesDigest is the value of ownership.NamesAnnotation.
	namesDigest string
	// creating is true in a resource's first apply. Only that apply may resume the objects of another owner.
	creating bool
	creation creation
	// newNamespaces were created by this run, so no other resource owns anything in them.
	newNamespaces map[string]bool

	redactor explain.Redactor
	// declared finds a task by its name in the plan or by its location. Call it only after read.
	declared func() map[object.ID]*task

	// mutex guards inventory.Records and warnings.
	mutex     sync.Mutex
	inventory inventory.Inventory
	warnings  warningLines
}

func (e *Engine) newRun(inv inventory.Inventory, policy Policy) *run {
	r := &run{
		Engine:        e,
		Policy:        policy,
		creation:      creation{inherited: map[types.UID]object.ID{}, held: map[object.ID]kube.Ref{}},
		newNamespaces: map[string]bool{},
		redactor:      explain.Redactor{ShowValues: policy.ShowValues},
		inventory:     inv.Clone(),
		warnings:      warningLines{},
	}
	r.declared = sync.OnceValue(func() map[object.ID]*task {
		tasks := make(map[object.ID]*task, len(r.tasks))
		for _, t := range r.tasks {
			tasks[t.id] = t
			tasks[t.ref.ID()] = t
		}
		return tasks
	})
	return r
}

// runFor returns a run with a task for each of the plan's objects.
func (e *Engine) runFor(plan *Plan) *run {
	r := e.newRun(plan.prior, plan.policy)
	r.creating = r.inventory.EnsureOwner()
	r.namesDigest = digestOf(plan.IDs())[:32]
	for _, it := range plan.items {
		r.tasks = append(r.tasks, &task{item: it})
		if it.sensitive {
			r.redactor.Secrets = append(r.redactor.Secrets, it.declared)
		}
		if it.previous != nil && it.previousID != it.id {
			r.deleteRecord(it.previousID)
			r.setRecord(it.id, *it.previous)
		}
	}
	r.obsolete = r.recordedTasks(plan.pruned)
	return r
}

// recordedTasks returns tasks for objects in the inventory. They have no manifests.
func (r *run) recordedTasks(ids []object.ID) []*task {
	tasks := make([]*task, len(ids))
	for i, id := range ids {
		record := r.inventory.Records[id]
		sensitive := record.Sensitive || id.GroupKind() == object.Secret
		tasks[i] = &task{item: &item{id: id, previous: &record, sensitive: sensitive}}
	}
	return tasks
}

func (r *run) record(id object.ID) (inventory.Record, bool) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	record, ok := r.inventory.Records[id]
	return record, ok
}

func (r *run) isRecorded(id object.ID) bool {
	_, ok := r.record(id)
	return ok
}

func (r *run) setRecord(id object.ID, record inventory.Record) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.inventory.Records[id] = record
}

// updateRecord does nothing if the object has no record.
func (r *run) updateRecord(id object.ID, update func(*inventory.Record)) {
	if record, ok := r.record(id); ok {
		update(&record)
		r.setRecord(id, record)
	}
}

func (r *run) deleteRecord(id object.ID) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	delete(r.inventory.Records, id)
}

func (r *run) warn(summary, line string) { r.addWarning(summary, warningLine{text: line}) }

// warnAbout is warn for a plan.
func (r *run) warnAbout(id object.ID, summary, line string) {
	r.addWarning(summary, warningLine{text: line, subject: &id})
}

func (r *run) addWarning(summary string, line warningLine) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.warnings[summary] = append(r.warnings[summary], line)
}

func (r *run) result() Result {
	live := Snapshot{}
	for _, t := range r.tasks {
		if t.live != nil {
			live[t.id] = t.live
		}
	}
	return Result{Inventory: r.inventory, Live: live, Warnings: r.warnings.warnings()}
}

// objectError names the task's object in an error, and hides the values in it.
func (r *run) objectError(t *task, err error) error {
	if _, isUnplanned := errors.AsType[*planned.UnplannedError](err); isUnplanned {
		return err
	}
	return r.redactor.Error(t.subject(), err)
}

// each works on the tasks in parallel, and names the object in each error.
func (r *run) each(tasks []*task, work func(*task) error) error {
	return parallel.Each(tasks, func(t *task) error {
		if err := work(t); err != nil {
			return r.objectError(t, err)
		}
		return nil
	})
}

// read fetches the tasks' live objects. A task whose kind is not served stays unresolved.
func (r *run) read(ctx context.Context, tasks []*task) error {
	if err := r.resolve(ctx, tasks); err != nil {
		return err
	}
	var targets []kube.Target
	for _, t := range filter(tasks, (*task).isResolved) {
		target := kube.Target{Ref: t.ref}
		if t.hadMode(inventory.Owned) {
			target.Selector = r.ownerSelector()
		}
		targets = append(targets, target)
	}
	found, err := r.client.GetMany(ctx, targets)
	for _, t := range tasks {
		t.live = found[t.ref]
	}
	return err
}

func (r *run) ownerSelector() string {
	if r.inventory.Owner == "" {
		return ""
	}
	return ownership.Label + "=" + r.inventory.Owner
}

// resolve finds the API resource of each task through discovery.
func (r *run) resolve(ctx context.Context, tasks []*task) error {
	return parallel.Each(parallel.GroupBy(tasks, (*task).kind), func(tasks []*task) error {
		resolve := r.client.Resolve
		if tasks[0].declared == nil {
			resolve = r.client.ResolveAnyVersion // The version that was applied may no longer be served.
		}
		served, err := resolve(ctx, tasks[0].kind())
		if kube.IsNotServed(err) {
			return nil
		}
		if err != nil {
			return r.objectError(tasks[0], err)
		}
		for _, t := range tasks {
			t.ref = served.At(t.id.Namespace, t.id.Name)
			if t.scopeUnknown {
				t.id = t.ref.ID()
				t.scopeUnknown = false
			}
		}
		return nil
	})
}

// conflictRetries has no delay, because each attempt starts from a fresh read.
var conflictRetries = utilwait.Backoff{Steps: 20}

// retryOnConflict runs work, which decides from the live object and writes with its resourceVersion as a
// precondition. After a conflict it reads the object again and repeats the work.
func (r *run) retryOnConflict(ctx context.Context, t *task, work func() error) (err error) {
	// The library's own result is not used, because it would replace a context's error with an earlier conflict.
	_ = retry.RetryOnConflict(conflictRetries, func() error {
		if err != nil {
			if t.live, err = r.client.Get(ctx, t.ref); err != nil {
				return err
			}
		}
		err = work()
		return err
	})
	return err
}

// patchMetadata merges fields into the live object's metadata. It fails with a conflict if the object has
// changed since it was read.
func (r *run) patchMetadata(ctx context.Context, t *task, metadata map[string]any) error {
	metadata["resourceVersion"] = t.live.GetResourceVersion()
	reply, err := r.client.MergePatch(ctx, t.ref, map[string]any{"metadata": metadata}, asOwner)
	if err == nil {
		t.live = reply.Object
	}
	return err
}

var (
	asOwner       = kube.WriteOptions{FieldManager: ownership.FieldManager}
	dryRunAsOwner = kube.WriteOptions{FieldManager: ownership.FieldManager, DryRun: true}
)
