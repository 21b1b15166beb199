package engine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/deletion"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// decideCommon is for an object in a chart's crds/, which several releases may declare.
func (r *run) decideCommon(t *task) ownership.Action {
	owner := ownership.OwnerOf(t.live)
	switch {
	case r.commonOnce:
		return ownership.Use
	case ownership.IsResource(owner) && owner != r.inventory.Owner:
		r.warn(leftCRDsSummary, fmt.Sprintf("%s belongs to the resource with id %s", t.id, owner))
		return ownership.Use
	}
	action, _ := r.guardSchema(t, r.unlessCurrent(t, Common, ownership.Update)) // It refuses nothing for a release.
	return action
}

// guardSchema keeps a write from taking versions or fields from a CRD that somebody else wrote last.
// A release leaves such a CRD, as a chart's copy is often older than the cluster's.
func (r *run) guardSchema(t *task, action ownership.Action) (ownership.Action, error) {
	if t.id.GroupKind() != object.CRD || action == ownership.None || action == ownership.Use || r.wroteLast(t, action) {
		return action, nil
	}
	if len(object.Maps(t.tracked.Object, "spec", "versions")) == 0 { // They are ignored, or this is a patch.
		return action, nil
	}
	losses := object.SchemaLosses(t.live, t.declared)
	// A repair has nothing to add to a CRD that has all of the chart's, and would only undo its owner's upgrade.
	if t.common && !t.changed && len(losses) == 0 && len(object.SchemaLosses(t.declared, t.live)) == 0 {
		return ownership.Use, nil
	}
	if len(losses) == 0 {
		return action, nil
	}
	const most = 5
	lost := strings.Join(losses[:min(len(losses), most)], ", ")
	if len(losses) > most {
		lost += fmt.Sprintf(" and %d more", len(losses)-most)
	}
	switch {
	case r.Release != "":
		r.warn(leftCRDsSummary, fmt.Sprintf("%s would lose %s", t.id, lost))
		return ownership.Use, nil
	case r.AllowDataLoss:
		return action, nil
	default:
		return action, &deletion.DataLossError{
			Change:  "take " + lost + " from",
			Objects: []object.ID{t.id},
			Advice:  "Somebody else wrote that CRD last, so its objects may use them.",
		}
	}
}

// wroteLast reports whether the live CRD's versions are as this resource left them.
func (r *run) wroteLast(t *task, action ownership.Action) bool {
	if !t.common {
		ours := append(r.formerManagers(t), ownership.FieldManager)
		isOthers := func(manager string) bool { return !slices.Contains(ours, manager) }
		isResumed := action == ownership.Resume && anchorOf(t.live) != ""
		return (isResumed || r.owns(t)) && !slices.ContainsFunc(drift.OwnersAt(t.live, "f:spec", "f:versions"), isOthers)
	}
	if writer := annotationOf(t.live, writerAnnotation); !t.isSameObject() || (writer != "" && writer != r.inventory.Owner) {
		return false
	}
	changes := r.tracker(*t.previous).Compare(t.previous.Baseline, t.live)
	return t.previous.Baseline != nil && !slices.ContainsFunc(changes, func(c drift.Change) bool {
		return c.Path.HasPrefix("spec", "versions")
	})
}
