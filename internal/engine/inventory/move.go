package inventory

import (
	"errors"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/deletion"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// Move describes state that a moved block brought from another provider.
type Move struct {
	// Managers are the other provider's field managers.
	Managers []string `json:"managers,omitempty"`
	// Object is the object that the other provider managed. It is nil for a Helm release.
	Object *object.ID `json:"object,omitempty"`
	// ValuesInState is true if the other provider's state held the values in plain text, so that ours may too.
	ValuesInState bool `json:"valuesInState,omitempty"`
	// ClusterConfirmed is true once it is known which cluster has the object. The moved state does not say.
	ClusterConfirmed bool `json:"located,omitempty"`
}

// ErrMovedNotFound stops an apply from creating a moved object again on what may be the wrong cluster.
var ErrMovedNotFound = errors.New("it was moved from another provider, but is not on this cluster. " +
	"Check the cluster argument. If it was deleted, remove the resource from state")

// FromMove returns the inventory of a new resource that takes over an object from another provider.
// The UID is empty if that provider stored none.
func FromMove(id object.ID, uid string, managers []string, kinds deletion.DataKinds) Inventory {
	inv := FromNames(ownership.NewID(), []object.ID{id}, kinds)
	record := inv.Records[id]
	record.UID = uid
	record.Imported = true
	inv.Records[id] = record
	inv.Move = &Move{Managers: managers, Object: &id, ValuesInState: true}
	return inv
}

// ClusterUnconfirmed reports whether the state was moved and it is not yet known which cluster has the objects.
func (i Inventory) ClusterUnconfirmed() bool { return i.Move != nil && !i.Move.ClusterConfirmed }

// WasMoved reports whether a moved block brought this object from another provider.
func (i Inventory) WasMoved(id object.ID) bool {
	return i.Move != nil && i.Move.Object != nil && *i.Move.Object == id
}
