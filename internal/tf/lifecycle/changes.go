package lifecycle

import (
	fwattr "github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/changeset"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
)

// The attribute `changes` is a set, because only a set can have an unknown element that may turn out not to exist. With
// a map or a list, a plan with an unknown argument would have to make all of it unknown, and print all earlier changes.
// Its elements are JSON, because the framework's time for a nested set grows with the square of its size.

func historyOf(changes types.Set) (history changeset.History) {
	for _, element := range changes.Elements() {
		history = append(history, element.(types.String).ValueString())
	}
	return history
}

func toSet(history changeset.History, more ...fwattr.Value) types.Set {
	for _, text := range history {
		more = append(more, types.StringValue(text))
	}
	return types.SetValueMust(types.StringType, more)
}

func (c Change[M]) changesBefore() types.Set {
	if c.IsCreate() {
		return toSet(nil)
	}
	return c.Prior.Shared().Changes
}

func (c Change[M]) unknownChanges() types.Set {
	history := historyOf(c.changesBefore())
	if len(history) == 0 || history.IsFull() { // Then the unknown element would have none to match, or others may go.
		return types.SetUnknown(types.StringType)
	}
	return toSet(history, types.StringUnknown())
}

// SetChanges plans the attribute `changes`. A nil set is known only after apply. So is any set of an update while the
// cluster is unknown, because the cluster may be a new one.
func (p *PlanRequest[M]) SetChanges(changes *changeset.Set) {
	planned := p.Planned.Shared()
	switch {
	case changes == nil, !p.IsCreate() && (!p.ClusterKnown || p.Inventory.ClusterUnconfirmed()):
		planned.Changes = p.unknownChanges()
	default:
		if p.startsRemovingUndeclared() {
			changes.Notes = append(changes.Notes, undeclaredNote)
		}
		if !changes.IsEmpty() {
			planned.Changes = toSet(historyOf(p.changesBefore()).Append(*changes))
		}
	}
}

// SetChangesOf is SetChanges for the engine's plan, which may be nil.
func (p *PlanRequest[M]) SetChangesOf(plan *engine.Plan) error {
	if plan == nil {
		p.SetChanges(nil)
		return nil
	}
	changes, err := plan.Changes()
	p.SetChanges(&changes)
	return err
}

// startsRemovingUndeclared is true in the plan that first removes undeclared fields. The refresh has only the setting
// in state, so it has not recorded them.
func (p *PlanRequest[M]) startsRemovingUndeclared() bool {
	return !p.IsCreate() && p.Config.Shared().removesUndeclared() && !p.Prior.Shared().removesUndeclared()
}

const undeclaredNote = "undeclared_fields is new, so this apply also removes the fields that were added by hand"

// Approved returns the changes that the plan showed. It returns nil if they were unknown, and for a create, whose plan
// had no refresh to tell it what it would take over.
func (c Change[M]) Approved() *changeset.Set {
	planned := c.Planned.Shared().Changes
	if c.IsCreate() || !attr.IsKnown(planned) {
		return nil
	}
	return historyOf(planned).Since(historyOf(c.changesBefore()))
}
