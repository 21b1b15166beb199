package engine

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/csaupgrade"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/applier"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ssa"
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
// co-manager, the provider that the object was moved from, and a client-side apply that was killed.
func (r *run) formerManagers(t *task) (managers []string) {
	if t.live == nil || t.isShared() || (t.declared == nil && !t.hadMode(inventory.Owned)) {
		return nil
	}
	for _, manager := range managedfields.Managers(t.live) {
		if r.isCoManager(manager) || r.isMovedFrom(t, manager) || manager == applier.ClientSideManager {
			managers = append(managers, manager)
		}
	}
	return managers
}

func (p Policy) isCoManager(manager string) bool {
	return p.CoManager != nil && p.CoManager.IsFieldManager(manager)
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

// movedFields are those that a move takes over from a provider that did not use server-side apply.
// hashicorp/kubernetes sends defaults of its own, and removing those from a spec would restart pods.
var movedFields = []string{"metadata", "data", "binaryData"}

// takeOverFormerManagers takes ownership of the fields that former managers wrote without server-side apply, so that
// the next apply removes any of these fields that the manifest does not declare.
func (r *run) takeOverFormerManagers(ctx context.Context, t *task) error {
	managers := r.formerManagers(t)
	if len(managers) == 0 || t.action == ownership.Patch {
		return nil
	}
	upgraded := t.live.DeepCopy()
	for _, manager := range managers {
		if r.isMovedFrom(t, manager) {
			managedfields.NarrowUpdates(upgraded, manager, movedFields...)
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

// reclaimDroppedFields takes back the fields that were edited by hand and are no longer declared. The edit made them
// someone else's, so the apply would not remove them.
func (r *run) reclaimDroppedFields(ctx context.Context, t *task) error {
	if t.live == nil || !t.isOwnUpdate() || !t.hadMode(inventory.Owned) || t.previous.Imported {
		return nil
	}
	tracker := r.tracker(inventory.Record{Ignored: t.ignored, Sensitive: t.previous.Sensitive})
	hasReplicas := object.Field(t.live.Object, "spec", "replicas") != nil
	if hasReplicas && !slices.ContainsFunc(managedfields.OwnersAt(t.live, replicasPath), managedfields.IsTool) {
		// An unknown manager may be an autoscaler, and taking it for a person would scale the workload down.
		tracker.Ignored = append(tracker.Ignored, object.MustParsePath(replicasPath.String()))
	}
	entries := tracker.ReclaimDropped(t.previous.Baseline, t.live, t.declared)
	if entries == nil {
		return nil
	}
	return r.patchMetadata(ctx, t, map[string]any{"managedFields": entries})
}

// reclaimUndeclaredFields takes over the fields that were added by hand, so that the apply removes them.
func (r *run) reclaimUndeclaredFields(ctx context.Context, t *task) error {
	if !r.RemoveUndeclared || t.live == nil || t.mode() != inventory.Owned {
		return nil
	}
	entries := r.undeclaredTracker(t, t.ignored).ReclaimUndeclared(nil, t.live)
	if entries == nil {
		return nil
	}
	return r.patchMetadata(ctx, t, map[string]any{"managedFields": entries})
}

// handoverManager holds a workload's replicas until its autoscaler first changes them.
const handoverManager = "kubewright.io/handover"

var (
	replicasPath = fieldpath.MakePathOrDie("spec", "replicas")
	hpaKind      = schema.GroupVersionKind{Group: "autoscaling", Version: "v1", Kind: "HorizontalPodAutoscaler"}
)

// handOverReplicas keeps a workload at its size if the manifest leaves its replicas to an autoscaler from now on.
// The apply would otherwise reset them to one.
func (r *run) handOverReplicas(ctx context.Context, t *task) error {
	// Zero must be reset to one, because an autoscaler does not start a workload that has no replicas.
	if t.live == nil || t.isShared() || object.Int64(t.live.Object, "spec", "replicas") <= 1 {
		return nil
	}
	manager := r.writeOptions(t).FieldManager
	isDeclared := object.Field(r.manifestToWrite(t).Object, "spec", "replicas") != nil
	if isDeclared || !managedfields.Owns(t.live, manager, replicasPath) {
		return nil
	}
	if mayBe, err := r.mayBeAutoscaled(ctx, t); err != nil || !mayBe {
		return err
	}
	entries := managedfields.HandOver(t.live, manager, handoverManager, replicasPath)
	return r.patchMetadata(ctx, t, map[string]any{"managedFields": entries})
}

// mayBeAutoscaled looks for the workload's autoscaler in the declaration, and then on the cluster.
func (r *run) mayBeAutoscaled(ctx context.Context, t *task) (bool, error) {
	isDeclared := func(other *task) bool { return other.namespace == t.namespace && ssa.Scales(other.declared, t.id) }
	if slices.ContainsFunc(r.tasks, isDeclared) {
		return true, nil
	}
	resource, err := r.client.Resolve(ctx, hpaKind)
	if err != nil {
		return false, err
	}
	list, err := r.client.List(ctx, resource, kube.ListOptions{Namespace: t.namespace})
	if apierrors.IsForbidden(err) {
		r.warn(keptReplicasSummary, t.id.String())
		return true, nil
	}
	scalesIt := func(hpa *unstructured.Unstructured) bool { return ssa.Scales(hpa, t.id) }
	return slices.ContainsFunc(list.Items, scalesIt), err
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
	reply, err := r.apply(ctx, t, empty, kube.WriteOptions{FieldManager: manager})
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

// describeManagers replaces the provider's own field managers by the resources that they stand for.
func (r *run) describeManagers(live *unstructured.Unstructured, managers []string) []string {
	described := slices.Clone(managers)
	for i, manager := range managers {
		owner, isOurs := ownership.WriterOf(live, manager)
		release := ownership.ReleaseOf(live)
		switch {
		case !isOurs:
		case owner == r.inventory.Owner:
			described[i] = "an earlier apply of this resource"
		case !ownership.IsResource(owner):
			described[i] = "a Kubewright resource that no longer tracks it"
		case release != "" && owner == ownership.OwnerOf(live):
			described[i] = "the Kubewright resource with id " + owner + " (Helm release " + release + ")"
		default:
			described[i] = "the Kubewright resource with id " + owner
		}
	}
	return slices.Compact(described)
}
