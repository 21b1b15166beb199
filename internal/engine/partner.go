package engine

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/csaupgrade"

	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
)

// Partner is another tool that works on a resource's objects, as the helm CLI does on a release's.
type Partner interface {
	// Claims reports whether the tool's marks give the object to this resource. They outrank ours.
	Claims(live *unstructured.Unstructured) bool
	// Keeps reports whether the tool never deletes the object.
	Keeps(u *unstructured.Unstructured) bool
	// IsManager reports whether a field manager is the tool. Its fields are ours to remove.
	IsManager(manager string) bool
}

func (p Policy) isClaimed(live *unstructured.Unstructured) bool {
	return p.Partner != nil && p.Partner.Claims(live)
}

func (p Policy) isKeptByPartner(u *unstructured.Unstructured) bool {
	return p.Partner != nil && p.Partner.Keeps(u)
}

// keeps reports whether the object is released rather than deleted.
func (p Policy) keeps(u *unstructured.Unstructured) bool { return p.Keep || p.isKeptByPartner(u) }

func (r *run) partnerManagers(t *task) []string {
	if r.Partner == nil || t.live == nil || t.common {
		return nil
	}
	return slices.DeleteFunc(drift.Managers(t.live), func(manager string) bool { return !r.Partner.IsManager(manager) })
}

// inheritUpdates makes ours the fields that the partner wrote without server-side apply, so that
// our next apply removes those that are not declared.
func (r *run) inheritUpdates(ctx context.Context, t *task) error {
	managers := r.partnerManagers(t)
	if len(managers) == 0 {
		return nil
	}
	inherited := t.live.DeepCopy()
	if err := csaupgrade.UpgradeManagedFields(inherited, sets.New(managers...), fieldManager); err != nil {
		return err
	}
	return r.editMetadata(ctx, t, map[string]any{"managedFields": inherited.GetManagedFields()})
}

// Include adds to the inventory those of the declared objects that exist and that the partner
// claims: the ones that it made without us. It writes nothing.
func (e *Engine) Include(ctx context.Context, inventory Inventory, declaration Declaration) (Inventory, error) {
	declaration.Partial = true
	plan, err := NewPlan(declaration, inventory)
	if err != nil {
		return inventory, err
	}
	r := e.runFor(plan)
	unknown := filter(r.tasks, func(t *task) bool { return t.previous == nil })
	if err := r.survey(ctx, unknown); err != nil {
		return inventory, err
	}
	for _, t := range filter(unknown, func(t *task) bool { return t.live != nil && r.isClaimed(t.live) }) {
		r.remember(t.id, Record{
			Version: t.ref.Version, Namespaced: t.ref.Namespaced, UID: string(t.live.GetUID()),
			Confidential: t.confidential, HoldsData: r.wouldLoseData(t.live),
		})
	}
	return r.inventory, nil
}
