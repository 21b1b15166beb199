package engine

import (
	"context"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/csaupgrade"

	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// tidy brings the field ownership and the marks of a written object in line with its mode.
func (r *run) tidy(ctx context.Context, t *task) error {
	if t.live == nil || t.common {
		return nil
	}
	if r.modeOf(t) == Patched {
		return r.dismissTwins(ctx, t)
	}
	if drift.Manages(t.live, r.patchManager()) {
		if err := r.withdraw(ctx, t, r.patchManager()); err != nil {
			return err
		}
	}
	if r.modeOf(t) == Used || !r.owns(t) {
		return nil
	}
	for _, manager := range r.formerManagers(t) {
		if err := r.withdraw(ctx, t, manager); err != nil {
			return err
		}
	}
	takenOver := t.action != ownership.Create && (t.previous == nil || t.previous.Digest == "" || t.previous.Imported || t.previous.Mode != Owned)
	if takenOver || t.patchedOutsideApply {
		if entries := drift.SoleOwnership(t.live, ownership.FieldManager); entries != nil {
			if err := r.editMetadata(ctx, t, map[string]any{"managedFields": entries}); err != nil {
				return err
			}
		}
	}
	return r.syncKeepLabel(ctx, t)
}

// dismissTwins withdraws the same patch under the id of a create that saved no state. It would
// hold the fields in place when we are destroyed.
func (r *run) dismissTwins(ctx context.Context, t *task) error {
	for _, twin := range drift.Twins(t.live, r.patchManager()) {
		if r.creating && strings.HasPrefix(twin, ownership.FieldManager+"-") {
			if err := r.withdraw(ctx, t, twin); err != nil {
				return err
			}
		}
	}
	return nil
}

// withdraw applies nothing as the manager, which removes the fields that it alone owns.
func (r *run) withdraw(ctx context.Context, t *task, manager string) error {
	empty := &unstructured.Unstructured{}
	empty.SetGroupVersionKind(t.ref.GroupVersionKind)
	empty.SetName(t.ref.Name)
	empty.SetUID(t.live.GetUID())
	reply, err := r.client.Apply(ctx, t.ref, empty.Object, kube.WriteOptions{Manager: manager})
	switch {
	case apierrors.IsInvalid(err):
		r.warn(patchRemainsSummary, r.failure(t, err).Error())
		return nil
	case err == nil:
		t.live = reply.Object
	}
	return err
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
	if len(managers) == 0 || t.action == ownership.Patch {
		return nil
	}
	inherited := t.live.DeepCopy()
	for _, manager := range managers {
		// A typed resource sends defaults of its own, and removing those from a spec would restart pods.
		if r.isMovedManager(t, manager) {
			drift.NarrowUpdates(inherited, manager, "metadata", "data", "binaryData")
		}
	}
	if err := csaupgrade.UpgradeManagedFields(inherited, sets.New(managers...), ownership.FieldManager); err != nil {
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
