package engine

import (
	"context"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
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
	takenOver := t.action != actionCreate && (t.previous == nil || t.previous.Digest == "" || t.previous.Imported || t.previous.Mode != Owned)
	if takenOver || t.patchedOutsideApply {
		if entries := drift.SoleOwnership(t.live, FieldManager); entries != nil {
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
		if r.creating && strings.HasPrefix(twin, FieldManager+"-") {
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
