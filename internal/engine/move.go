package engine

import (
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/csaupgrade"

	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// Move says that state came from another provider's resource, and has not been applied since.
type Move struct {
	// Managers are the field managers under which that provider wrote.
	Managers []string `json:"managers,omitempty"`
	// Object is the one that it held, or nil for a release.
	Object *object.ID `json:"object,omitempty"`
	// Located says that it is known on which cluster that is. No other provider's state tells.
	Located bool `json:"located,omitempty"`
}

// IsUnlocated reports whether state was moved, and its cluster is yet to be confirmed.
func (i Inventory) IsUnlocated() bool { return i.Move != nil && !i.Move.Located }

// ErrAstray refuses to make anew, on what may be the wrong cluster, what was to be moved.
var ErrAstray = errors.New("it was moved from another provider, but is not on this cluster: check cluster. If it is really gone, remove the resource from state")

// Moved returns the inventory of a new resource that takes an object over from another provider.
// The UID is empty if that provider kept none.
func Moved(id object.ID, uid string, move Move) Inventory {
	inventory := InventoryOf(NewOwner(), []object.ID{id})
	record := inventory.Records[id]
	record.UID, record.Imported, move.Object = uid, true, &id
	inventory.Records[id], inventory.Move = record, &move
	return inventory
}

func (r *run) isMoved(t *task) bool {
	move := r.inventory.Move
	return move != nil && move.Object != nil && t.previous != nil && (t.id == *move.Object || t.previousID == *move.Object)
}

func (r *run) isMovedManager(t *task, manager string) bool {
	return r.isMoved(t) && slices.Contains(r.inventory.Move.Managers, manager)
}

// formerManagers returns those whose fields in a live object are ours to take: the partner's, and
// those of the provider that it was moved from.
func (r *run) formerManagers(t *task) []string {
	if t.live == nil || t.common || (r.Partner == nil && !r.isMoved(t)) {
		return nil
	}
	return slices.DeleteFunc(drift.Managers(t.live), func(manager string) bool {
		return !r.isMovedManager(t, manager) && (r.Partner == nil || !r.Partner.IsManager(manager))
	})
}

// inheritUpdates makes ours the fields that former managers wrote without server-side apply, so that
// our next apply removes those that are not declared.
func (r *run) inheritUpdates(ctx context.Context, t *task) error {
	managers := r.formerManagers(t)
	if len(managers) == 0 || t.action == actionPatch {
		return nil
	}
	inherited := t.live.DeepCopy()
	for _, manager := range managers {
		// A typed resource sends defaults of its own, and removing those from a spec would restart pods.
		if r.isMovedManager(t, manager) {
			drift.NarrowUpdates(inherited, manager, "metadata", "data", "binaryData")
		}
	}
	if err := csaupgrade.UpgradeManagedFields(inherited, sets.New(managers...), FieldManager); err != nil {
		return err
	}
	return r.editMetadata(ctx, t, map[string]any{"managedFields": inherited.GetManagedFields()})
}

// ours returns the part of a live object that we have applied, or are about to inherit.
func (r *run) ours(t *task) map[string]any {
	part, live := map[string]any{}, t.live.DeepCopy()
	for _, manager := range append(r.formerManagers(t), r.writeOptions(t).Manager) {
		object.Merge(part, drift.Applied(live, manager))
	}
	return part
}
