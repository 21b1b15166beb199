package engine

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ssa"
	"github.com/kubewright/terraform-provider-kubewright/internal/fieldtree"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/parallel"
)

// Find returns the live object that a user has named. It fails if the object does not exist.
func (e *Engine) Find(ctx context.Context, name object.ID) (*unstructured.Unstructured, error) {
	served, err := e.client.FindKind(ctx, name.GroupKind())
	if err != nil {
		return nil, err
	}
	ref := served.At(cmp.Or(name.Namespace, metav1.NamespaceDefault), name.Name)
	live, err := e.client.Get(ctx, ref)
	if live == nil && err == nil {
		err = fmt.Errorf("%s does not exist", ref.ID())
	}
	return live, err
}

// Import returns the inventory of a new resource for existing objects. It leaves out an object in others if that object
// has an owner label that differs from main's. It writes nothing.
func (e *Engine) Import(main *unstructured.Unstructured, others ...*unstructured.Unstructured) inventory.Inventory {
	inv := inventory.Inventory{
		Owner:       ownership.NewID(),
		Predecessor: ownership.OwnerOf(main),
		Records:     map[object.ID]inventory.Record{},
	}
	for _, live := range append(others, main) {
		if owner := ownership.OwnerOf(live); owner != "" && owner != inv.Predecessor {
			continue
		}
		inv.Records[object.IDOf(live)] = inventory.Record{
			Version:    live.GroupVersionKind().Version,
			Namespaced: live.GetNamespace() != "",
			UID:        string(live.GetUID()),
			HoldsData:  e.DataKinds().HoldsData(live),
			Imported:   true,
		}
	}
	return inv
}

// Mismatches maps each imported object that an apply would change to the live values that the apply would replace.
type Mismatches map[object.ID]map[string]any

// MatchImported dry-runs a plan for objects that were just imported. In the returned inventory, the objects
// that the plan would not change count as applied, so the next plan is empty. It writes nothing.
func (e *Engine) MatchImported(ctx context.Context, plan *Plan) (inventory.Inventory, Mismatches, error) {
	r := e.runFor(plan)
	imported := filter(r.tasks, func(t *task) bool { return t.previous != nil })
	if err := r.read(ctx, imported); err != nil {
		return plan.prior, nil, err
	}
	var mutex sync.Mutex
	mismatches := Mismatches{}
	err := parallel.Each(filter(imported, func(t *task) bool { return t.live != nil }), func(t *task) error {
		if replaced, differs := r.matchOne(ctx, t); differs {
			mutex.Lock()
			defer mutex.Unlock()
			mismatches[t.id] = replaced
		}
		return nil
	})
	return r.inventory, mismatches, err
}

// matchOne dry-runs the apply of an imported object. If nothing would change, it records the object as applied.
// Otherwise it returns the live values that would be replaced. If it cannot tell, it records and returns nothing.
func (r *run) matchOne(ctx context.Context, t *task) (replaced map[string]any, differs bool) {
	t.action = ownership.Update
	var applied *unstructured.Unstructured
	// Without the precondition, a controller's concurrent write would look like a difference.
	err := r.retryOnConflict(ctx, t, func() error {
		reply, err := r.apply(ctx, t, r.content(t), dryRunAsOwner)
		applied = reply.Object
		return err
	})
	if t.live == nil || (err != nil && object.IsBuiltInGroup(t.id.Group)) {
		return nil, false // Only the server knows how the lists of a built-in kind merge.
	}
	if err != nil {
		applied = t.live.DeepCopy()
		object.Merge(applied.Object, r.content(t).Object)
	}
	replaced = ssa.MergePatch(withoutBookkeeping(applied), withoutBookkeeping(t.live))
	if len(replaced) > 0 || err != nil {
		return replaced, true
	}
	seen := r.observation(t, true)
	if !t.sensitive { // The import has put these values in the arguments.
		t.visibility = fieldtree.ShowOnRequest
	}
	wasApplied := ownership.WasApplied(t.live)
	t.live = applied
	record := r.appliedRecord(t)
	record.Manifest = r.salt().Observe(t.tree(r.inventory.Owner), seen).Encode()
	record.Kept = r.isKept(t.live)
	record.Imported = true
	record.HasOthersFields = !wasApplied
	r.setRecord(t.id, record)
	return nil, false
}

func withoutBookkeeping(u *unstructured.Unstructured) *unstructured.Unstructured {
	u = u.DeepCopy()
	ownership.RemoveTracking(u)
	object.Normalize(u)
	return u
}

// RecordAssigned adds to an inventory the declared objects that the CoManager, such as the helm CLI, has created for
// this resource outside Terraform. It writes nothing to the cluster.
func (e *Engine) RecordAssigned(ctx context.Context, inv inventory.Inventory, declaration Declaration) (
	inventory.Inventory, error,
) {
	plan, err := NewPartialPlan(declaration, inv)
	if err != nil {
		return inv, err
	}
	r := e.runFor(plan)
	var unrecorded []*task
	for _, t := range filter(r.tasks, func(t *task) bool { return t.previous == nil }) {
		unrecorded = append(unrecorded, inAnyVersion(t))
	}
	if err := r.read(ctx, unrecorded); err != nil {
		return inv, err
	}
	for _, t := range unrecorded {
		if t.live != nil && r.isAssigned(t.live) && !r.isRecorded(t.id) {
			record := r.foundRecord(nil, t.live)
			record.Sensitive = t.sensitive
			r.setRecord(t.id, record)
		}
	}
	return r.inventory, nil
}

// inAnyVersion returns a task that finds the object in any API version, because a stored manifest may name
// a version that is no longer served.
func inAnyVersion(declared *task) *task {
	id := declared.id
	if kind, isBuiltIn := object.BuiltInKind(id.Kind); isBuiltIn && id.Group == "extensions" {
		id.Group = kind.Group // All kinds of that group have moved to other groups.
	}
	return &task{item: &item{
		id:           id,
		scopeUnknown: declared.scopeUnknown,
		sensitive:    declared.sensitive,
		previous:     &inventory.Record{Mode: inventory.Used, Version: declared.kind().Version},
	}}
}
