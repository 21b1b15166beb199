package engine

import (
	"context"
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
}

// Moved returns the inventory of a new resource that takes an object over from another provider.
// The UID is empty if that provider kept none.
func Moved(id object.ID, uid string, move Move) Inventory {
	inventory := InventoryOf(NewOwner(), []object.ID{id})
	record := inventory.Records[id]
	record.UID, record.Imported = uid, true
	inventory.Records[id], inventory.Move = record, &move
	return inventory
}

func (r *run) isMoved(t *task) bool {
	return r.inventory.Move != nil && t.previous != nil && t.previous.Imported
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
