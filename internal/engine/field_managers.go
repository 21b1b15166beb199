package engine

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/csaupgrade"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/managedfields"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

func (r *run) patchManager() string { return ownership.PatchFieldManager(r.inventory.Owner) }

func (r *run) fieldManager(mode inventory.Mode) string {
	switch mode {
	case inventory.Shared:
		return ownership.SharedFieldManager
	case inventory.Patched:
		return r.patchManager()
	default:
		return ownership.FieldManager
	}
}

func (r *run) writeOptions(t *task) kube.WriteOptions {
	if t.isShared() {
		return kube.WriteOptions{FieldManager: ownership.SharedFieldManager}
	}
	return kube.WriteOptions{FieldManager: r.fieldManager(t.mode())}
}

// formerManagers returns the live object's field managers that this resource takes over from: the
// co-manager, and the provider that the object was moved from.
func (r *run) formerManagers(t *task) []string {
	if t.live == nil || t.isShared() || (r.CoManager == nil && !r.wasMoved(t)) {
		return nil
	}
	return slices.DeleteFunc(managedfields.Managers(t.live), func(manager string) bool {
		isCoManager := r.CoManager != nil && r.CoManager.IsFieldManager(manager)
		return !isCoManager && !r.isMovedFrom(t, manager)
	})
}

func (r *run) isMovedFrom(t *task, manager string) bool {
	return r.wasMoved(t) && slices.Contains(r.inventory.Move.Managers, manager)
}

// ownedFields returns the part of the live object that this resource has applied, or is about to take over.
func (r *run) ownedFields(t *task) map[string]any {
	owned := map[string]any{}
	live := t.live.DeepCopy()
	for _, manager := range append(r.formerManagers(t), r.writeOptions(t).FieldManager) {
		object.Merge(owned, managedfields.Applied(live, manager))
	}
	return owned
}

// takeOverFormerManagers takes ownership of the fields that former managers wrote without server-side apply, so that
// the next apply removes any of these fields that the manifest does not declare.
func (r *run) takeOverFormerManagers(ctx context.Context, t *task) error {
	managers := r.formerManagers(t)
	if len(managers) == 0 || t.action == ownership.Patch {
		return nil
	}
	upgraded := t.live.DeepCopy()
	for _, manager := range managers {
		// hashicorp/kubernetes sends defaults of its own, and removing those from a spec would restart pods.
		if r.isMovedFrom(t, manager) {
			managedfields.NarrowUpdates(upgraded, manager, "metadata", "data", "binaryData")
		}
	}
	if err := csaupgrade.UpgradeManagedFields(upgraded, sets.New(managers...), ownership.FieldManager); err != nil {
		return err
	}
	return r.patchMetadata(ctx, t, map[string]any{"managedFields": upgraded.GetManagedFields()})
}

// hasImportedFields reports whether other managers still own fields that an import matched to the manifest.
func (t *task) hasImportedFields() bool {
	wasMatched := t.previous != nil && t.previous.Imported && t.previous.Baseline != nil
	return t.action == ownership.Update && wasMatched && !ownership.WasApplied(t.live)
}

func (r *run) takeOverImportedFields(ctx context.Context, t *task) error {
	if !r.OwnImported || !t.hasImportedFields() {
		return nil
	}
	entries := r.tracker(*t.previous).Inherit(t.previous.Baseline, t.live)
	if entries == nil {
		return nil
	}
	return r.patchMetadata(ctx, t, map[string]any{"managedFields": entries})
}

// syncFieldManagers runs after a write. It removes the field managers that do not fit the object's mode.
func (r *run) syncFieldManagers(ctx context.Context, t *task) error {
	if t.live == nil || t.isShared() {
		return nil
	}
	if t.mode() == inventory.Patched {
		return r.unapplyOrphanedPatches(ctx, t)
	}
	if managedfields.Manages(t.live, r.patchManager()) {
		if err := r.unapply(ctx, t, r.patchManager()); err != nil {
			return err
		}
	}
	if t.mode() == inventory.Used || !r.owns(t) {
		return nil
	}
	for _, manager := range r.formerManagers(t) {
		if err := r.unapply(ctx, t, manager); err != nil {
			return err
		}
	}
	if err := r.takeSoleOwnership(ctx, t); err != nil {
		return err
	}
	return r.syncKeepLabel(ctx, t)
}

// takeSoleOwnership removes other managers from the fields that we have applied. A field that has a second
// manager would stay on the object when it is removed from the manifest.
func (r *run) takeSoleOwnership(ctx context.Context, t *task) error {
	wasOurs := t.hadMode(inventory.Owned) && t.previous.Digest != "" && !t.previous.Imported
	if (t.action == ownership.Create || wasOurs) && !t.hasUpdateEntry {
		return nil
	}
	entries := managedfields.SoleOwnership(t.live, ownership.FieldManager)
	if entries == nil {
		return nil
	}
	return r.patchMetadata(ctx, t, map[string]any{"managedFields": entries})
}

// unapplyOrphanedPatches removes the field manager of an earlier create that patched the same fields but saved no
// state. That field manager would otherwise keep the fields in place when this resource is destroyed.
func (r *run) unapplyOrphanedPatches(ctx context.Context, t *task) error {
	if !r.creating {
		return nil
	}
	for _, manager := range managedfields.ManagersWithSameFields(t.live, r.patchManager()) {
		if !ownership.IsPatchFieldManager(manager) {
			continue
		}
		if err := r.unapply(ctx, t, manager); err != nil {
			return err
		}
	}
	return nil
}

// unapply applies an empty manifest as the manager, which removes the fields that only it owns.
func (r *run) unapply(ctx context.Context, t *task, manager string) error {
	empty := &unstructured.Unstructured{}
	empty.SetGroupVersionKind(t.ref.GroupVersionKind)
	empty.SetName(t.ref.Name)
	empty.SetUID(t.live.GetUID())
	reply, err := r.client.Apply(ctx, t.ref, empty.Object, kube.WriteOptions{FieldManager: manager})
	if apierrors.IsInvalid(err) {
		r.warn(patchRemainsSummary, r.objectError(t, err).Error())
		return nil
	}
	if err == nil {
		t.live = reply.Object
	}
	return err
}

func (r *run) syncKeepLabel(ctx context.Context, t *task) error {
	keep := r.keeps(t.live)
	if ownership.IsKept(t.live) == keep {
		return nil
	}
	labels := map[string]any{ownership.KeepLabel: nil}
	if keep {
		labels[ownership.KeepLabel] = "true"
	}
	return r.patchMetadata(ctx, t, map[string]any{"labels": labels})
}
