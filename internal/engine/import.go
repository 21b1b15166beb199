package engine

import (
	"cmp"
	"context"
	"fmt"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/deletion"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/parallel"
)

// Find returns the live object that a user names.
func (e *Engine) Find(ctx context.Context, name object.ID) (*unstructured.Unstructured, error) {
	resource, err := e.client.Find(ctx, name.GroupKind())
	if err != nil {
		return nil, err
	}
	ref := resource.At(cmp.Or(name.Namespace, "default"), name.Name)
	live, err := e.client.Get(ctx, ref)
	if live == nil && err == nil {
		err = fmt.Errorf("%s does not exist", ref.ID())
	}
	return live, err
}

// Imported returns the inventory of a new resource that holds a live object, and those of the
// others that no third resource owns.
func Imported(main *unstructured.Unstructured, others ...*unstructured.Unstructured) Inventory {
	inventory := Inventory{Owner: ownership.NewID(), Predecessor: ownership.OwnerOf(main), Records: map[object.ID]Record{}}
	for _, live := range append(others, main) {
		if owner := ownership.OwnerOf(live); owner == "" || owner == inventory.Predecessor {
			inventory.Records[object.IDOf(live)] = Record{
				Version: live.GroupVersionKind().Version, Namespaced: live.GetNamespace() != "",
				UID: string(live.GetUID()), HoldsData: deletion.HoldsData(live), Imported: true,
			}
		}
	}
	return inventory
}

// IsOurWork reports whether some resource, now or once, has applied the object as its own.
func IsOurWork(live *unstructured.Unstructured) bool {
	return drift.Manages(live, ownership.FieldManager)
}

// Declaring returns what somebody must have declared for a live object to be as it is.
func Declaring(live *unstructured.Unstructured) *unstructured.Unstructured {
	live = live.DeepCopy()
	declared := &unstructured.Unstructured{}
	if IsOurWork(live) {
		declared.Object = drift.Applied(live, ownership.FieldManager)
	} else {
		declared.Object = drift.Written(live, controlPlane...)
	}
	declared.SetGroupVersionKind(live.GroupVersionKind())
	declared.SetName(live.GetName())
	declared.SetNamespace(live.GetNamespace())
	declared.SetOwnerReferences(nil)
	if metadata := object.Map(podTemplateOf(declared), "metadata"); !IsOurWork(live) { // The next restart would be drift.
		if delete(object.Map(metadata, "annotations"), object.RestartedAt); len(object.Map(metadata, "annotations")) == 0 {
			delete(metadata, "annotations")
		}
	}
	dropMarks(declared)
	object.Normalize(declared)
	return declared
}

// Recognize rehearses a plan for objects that were just imported, and writes nothing. Those that it would leave
// as they are count as applied in the inventory. For the others it returns the live fields that would be undone.
func (e *Engine) Recognize(ctx context.Context, plan *Plan) (_ Inventory, undone map[object.ID]map[string]any, _ error) {
	r := e.runFor(plan)
	imported := filter(r.tasks, func(t *task) bool { return t.previous != nil })
	if err := r.survey(ctx, imported); err != nil {
		return plan.prior, nil, err
	}
	undone = map[object.ID]map[string]any{}
	err := parallel.Each(filter(imported, func(t *task) bool { return t.live != nil }), func(t *task) error {
		t.action = ownership.Update
		var rehearsed *unstructured.Unstructured
		err := r.onCurrent(ctx, t, func() error { // What a controller writes meanwhile would seem a difference.
			reply, err := r.client.Apply(ctx, t.ref, r.content(t).Object, kube.WriteOptions{Manager: ownership.FieldManager, DryRun: true})
			rehearsed = reply.Object
			return err
		})
		live := t.live
		if live == nil || (err != nil && object.IsBuiltInGroup(t.id.Group)) { // Only the server knows how their lists merge.
			return nil
		} else if err != nil {
			rehearsed = live.DeepCopy()
			object.Merge(rehearsed.Object, r.content(t).Object)
		}
		if fields := difference(rehearsed, live); len(fields) > 0 || err != nil {
			r.mutex.Lock()
			defer r.mutex.Unlock()
			undone[t.id] = fields
			return nil
		}
		t.live = rehearsed
		record := r.recordOf(t)
		record.Imported = true
		r.remember(t.id, record)
		return nil
	})
	return r.inventory, undone, err
}

// difference returns the merge patch from one version of an object to another, our marks aside.
func difference(from, to *unstructured.Unstructured) (fields map[string]any) {
	plain := func(u *unstructured.Unstructured) []byte {
		u = u.DeepCopy()
		dropMarks(u)
		object.Normalize(u)
		return canonicalJSON(u.Object)
	}
	patch, _ := jsonpatch.CreateMergePatch(plain(from), plain(to)) // Both are objects.
	_ = json.Unmarshal(patch, &fields)
	return fields
}

// hasImportedFields reports whether others still manage fields that an import has recognized.
func (t *task) hasImportedFields() bool {
	return t.action == ownership.Update && t.previous != nil && t.previous.Imported && t.previous.Baseline != nil && !IsOurWork(t.live)
}

func (r *run) inheritImported(ctx context.Context, t *task) error {
	if !r.OwnImported || !t.hasImportedFields() {
		return nil
	}
	if entries := r.tracker(*t.previous).Inherit(t.previous.Baseline, t.live); entries != nil {
		return r.editMetadata(ctx, t, map[string]any{"managedFields": entries})
	}
	return nil
}
