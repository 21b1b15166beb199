package engine

import (
	"errors"
	"slices"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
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
	inventory := InventoryOf(ownership.NewID(), []object.ID{id})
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
