package planned

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/explain"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// ImmutableError refuses a recreation because on_immutable is "fail".
func ImmutableError(id object.ID, fields []string) error {
	return explain.Refusal(fmt.Errorf(`%s would have to be recreated, and on_immutable is "fail". These immutable `+
		`fields would change: %s. Keep their values, or set on_immutable = "recreate" for this apply`,
		id, strings.Join(fields, ", ")))
}

// UnplannedError stops an apply before it deletes or recreates an object that its plan did not list.
type UnplannedError struct{ inventory.Unplanned }

func (e *UnplannedError) Error() string {
	var actions []string
	if len(e.Deleted) > 0 {
		actions = append(actions, "delete "+object.JoinIDs(e.Deleted))
	}
	for _, id := range slices.SortedFunc(maps.Keys(e.Recreated), object.ID.Compare) {
		actions = append(actions, fmt.Sprintf("recreate %s to change %s", id, strings.Join(e.Recreated[id], ", ")))
	}
	return "the apply stopped, because it would have to " + strings.Join(actions, ", and to ") +
		". The plan did not list that, so the cluster has probably changed since. Make a new plan, and review it"
}

// OrNil returns nil if nothing is unplanned.
func (e *UnplannedError) OrNil() error {
	if len(e.Deleted)+len(e.Recreated) == 0 {
		return nil
	}
	return e
}

// Remember records in the inventory what an UnplannedError has stopped, and reports whether there was one. The next
// plan then lists it, even if nothing else would tell it to.
func Remember(inv *inventory.Inventory, err error) bool {
	unplanned, ok := errors.AsType[*UnplannedError](err)
	if !ok {
		return false
	}
	deleted := slices.Concat(inv.Unplanned.Deleted, unplanned.Deleted)
	slices.SortFunc(deleted, object.ID.Compare)
	recreated := map[object.ID][]string{}
	maps.Copy(recreated, inv.Unplanned.Recreated)
	maps.Copy(recreated, unplanned.Recreated)
	inv.Unplanned = inventory.Unplanned{Deleted: slices.Compact(deleted), Recreated: recreated}
	return true
}
