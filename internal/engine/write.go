package engine

import (
	"context"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/applier"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/immutable"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ssa"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/wait"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// write carries out the task's action, and records the outcome.
func (r *run) write(ctx context.Context, t *task) error {
	decidedOn := t.live
	if t.action == ownership.Create && t.isTerminating() {
		if err := r.waitUntilGone(ctx, []*task{t}); err != nil {
			return err
		}
	}
	err := r.retryOnConflict(ctx, t, func() error {
		if t.live != decidedOn {
			if err := r.decideAgain(t); err != nil {
				return err
			}
		}
		return r.act(ctx, t)
	})
	if err != nil || t.live == nil {
		return err
	}
	err = r.retryOnConflict(ctx, t, func() error { return r.syncFieldManagers(ctx, t) })
	if err != nil || t.live == nil {
		return err
	}
	r.updateRecord(t.id, func(record *inventory.Record) { record.Kept = r.isKept(t.live) })
	return r.replaceStalePods(ctx, t)
}

func (r *run) decideAgain(t *task) error {
	err := r.decideAndReserve(t)
	if err != nil && t.created && t.previous == nil { // Our create conflicted with someone else's new object.
		r.deleteRecord(t.id)
	}
	return err
}

func (r *run) act(ctx context.Context, t *task) error {
	switch t.action {
	case ownership.None:
		r.confirmUnchanged(t)
		return nil
	case ownership.Use:
		r.setRecord(t.id, r.appliedRecord(t))
		return nil
	case ownership.Resume:
		r.warn(resumedSummary, t.id.String())
	}
	if err := r.takeOverFormerManagers(ctx, t); err != nil {
		return err
	}
	if err := r.takeOverImportedFields(ctx, t); err != nil {
		return err
	}
	if err := r.reclaimDroppedFields(ctx, t); err != nil {
		return err
	}
	if err := r.reclaimUndeclaredFields(ctx, t); err != nil {
		return err
	}
	if err := r.handOverReplicas(ctx, t); err != nil {
		return err
	}
	if err := r.removeSecretCopies(ctx, t); err != nil {
		return err
	}
	if crd, ok := object.ParseCRD(t.declared); ok && t.live != nil {
		r.updatedCRDs.Store(crd.Kind, true)
	}
	err := r.createOrUpdate(ctx, t)
	if err == nil {
		r.setRecord(t.id, r.appliedRecord(t))
	} else if !r.isRecorded(t.id) && t.mayBeStored(err) {
		r.setRecord(t.id, r.unconfirmedRecord(t))
	}
	return err
}

// mayBeStored reports whether the server may have stored a write that failed. If the response to a create
// is lost, the retry conflicts with the object that the first attempt created.
func (t *task) mayBeStored(err error) bool {
	return (t.created && apierrors.IsConflict(err)) || (!kube.IsRejection(err) && !kube.IsWebhookDown(err))
}

func (r *run) createOrUpdate(ctx context.Context, t *task) error {
	t.created = t.created || t.live == nil
	if r.isFromFailedCreate(t) && immutable.NeedsRestart(t.live) {
		return r.recreate(ctx, t, nil)
	}
	if t.live == nil && t.previous != nil && t.id.GroupKind() == object.StatefulSet {
		return r.restoreStatefulSet(ctx, t)
	}
	if fields := r.removalsForcingRecreation(t); len(fields) > 0 {
		return r.recreate(ctx, t, fields)
	}
	err := r.send(ctx, t, r.content(t))
	fields := r.fieldsForcingRecreation(t, err)
	if len(fields) > 0 || r.mayRecreateRejected(t, err) {
		return r.recreate(ctx, t, fields)
	}
	if patch := r.findConflictPatch(ctx, t, err); patch != nil {
		return r.applyConflictPatch(ctx, t, patch)
	}
	return err
}

// send applies the content, and makes the response the task's live object.
func (r *run) send(ctx context.Context, t *task, content *unstructured.Unstructured) error {
	options := r.writeOptions(t)
	if t.live != nil {
		for _, injector := range r.operators.Injectors {
			injector.Carry(t.live, content, options.FieldManager)
		}
	}
	retryFor := func(err error) time.Duration { return r.retryTime(t, err) }
	return kube.Retry(ctx, retryFor, func() error {
		reply, err := r.apply(ctx, t, content, options)
		if err != nil {
			return err
		}
		t.live = reply.Object
		for _, warning := range reply.Warnings {
			r.warn(serverWarningSummary, t.id.String()+": "+r.redactor.Hide(t.subject(), warning))
		}
		return nil
	})
}

func (r *run) apply(
	ctx context.Context, t *task, content *unstructured.Unstructured, options kube.WriteOptions,
) (kube.Response, error) {
	return applier.Apply(ctx, r.client, applier.Request{Ref: t.ref, Live: t.live, Content: content, Options: options})
}

func (r *run) dryRunApply(ctx context.Context, t *task, content *unstructured.Unstructured) (kube.Response, error) {
	options := r.writeOptions(t)
	options.DryRun = true
	return r.apply(ctx, t, content, options)
}

// retryTime returns how long to retry a write that the server may accept a little later.
func (r *run) retryTime(t *task, err error) time.Duration {
	_, crdWasUpdated := r.updatedCRDs.Load(t.id.GroupKind())
	switch {
	case ssa.LacksDependency(err):
		return wait.DependencyTimeout
	case crdWasUpdated && kube.IsRejection(err) && !apierrors.IsConflict(err):
		return 3 * time.Second // The server takes a moment to start using a new schema.
	default:
		return 0
	}
}

// createOnlyVersion is a resourceVersion that makes an apply create-only. The server ignores it for a new
// object, and any existing object has a later version, so the apply conflicts.
const createOnlyVersion = "1"

// content returns what an apply sends: the manifest, adapted to the live object, and our labels and
// annotations. Its resourceVersion makes the apply fail if the object has changed since it was read.
func (r *run) content(t *task) *unstructured.Unstructured {
	content := r.manifestToWrite(t)
	content.SetNamespace(t.ref.Namespace)
	if t.live == nil {
		content.SetResourceVersion(createOnlyVersion)
	} else {
		r.keepFilledFields(t, content)
		for _, field := range r.droppedStickyFields(t) {
			field.Unset(content)
		}
		if !r.isTakeover(t) && !t.staysOutdated() {
			ssa.EnforceAlias(t.live, content)
		}
		ssa.KeepExplicitDefaults(t.live, content)
		content.SetResourceVersion(t.live.GetResourceVersion())
	}
	switch {
	case t.action == ownership.Patch:
		content.SetUID(t.live.GetUID()) // Without the UID, a patch of a deleted object would create it.
	case t.isShared():
		ownership.SetAnnotation(content, ownership.LastWriterAnnotation, r.inventory.Owner)
	default:
		r.setOwner(content)
		r.setAnchor(t, content)
	}
	return content
}

// unconditionalContent is like content, but without the resourceVersion precondition.
func (r *run) unconditionalContent(t *task) *unstructured.Unstructured {
	content := r.content(t)
	content.SetResourceVersion("")
	return content
}

// manifestToWrite returns a copy of the manifest, with the live values of the fields that an update leaves alone.
func (r *run) manifestToWrite(t *task) *unstructured.Unstructured {
	manifest := t.declared
	if t.former != nil && t.staysOutdated() {
		manifest = t.former
	}
	manifest = manifest.DeepCopy()
	if paths := applier.ResolveDirectives(manifest, t.live); len(paths) > 0 {
		r.warn(directivesSummary, t.id.String()+": "+firstFew(paths))
	}
	if t.live != nil {
		r.keepIgnoredFields(t, manifest)
	}
	return manifest
}

// keepFilledFields stops an apply from emptying a field that the manifest leaves for the cluster to fill.
func (r *run) keepFilledFields(t *task, content *unstructured.Unstructured) {
	var previous inventory.Record
	if t.hasRecordedUID() {
		previous = *t.previous
	}
	r.tracker(previous).OmitFilled(previous.Baseline, t.live, content)
	if previous.Digest != "" && previous.Mode == inventory.Owned && len(t.changedImmutables(r.inventory.Owner)) == 0 {
		immutable.KeepFilled(t.live, content)
	}
}

// isTakeover reports whether another tool wrote the object last. The server may have undone one of that tool's changes
// long ago, and taking an object over must not restart its pods to make up for that.
func (r *run) isTakeover(t *task) bool {
	return t.previous == nil || t.previous.Digest == "" || (t.previous.Imported && !r.OwnImported)
}

// droppedStickyFields returns the fields that this resource no longer declares, but that an apply would not remove.
func (r *run) droppedStickyFields(t *task) []ssa.StickyField {
	if t.live == nil || r.isTakeover(t) || len(ssa.StickyFields(t.live)) == 0 {
		return nil
	}
	ours := r.writeOptions(t).FieldManager
	isOthers := func(manager string) bool { return manager != ours && !r.isCoManager(manager) }
	return slices.DeleteFunc(ssa.DroppedStickyFields(t.live, r.manifestToWrite(t)), func(f ssa.StickyField) bool {
		if owners := f.Owners(t.live); len(owners) > 0 {
			return slices.ContainsFunc(owners, isOthers)
		}
		return !t.changed || !slices.Contains(t.previous.UndoneRemovals, f.Path())
	})
}

func (r *run) setOwner(u *unstructured.Unstructured) {
	ownership.RemoveTracking(u)
	ownership.SetLabel(u, ownership.Label, r.inventory.Owner)
	ownership.SetAnnotation(u, ownership.NamesAnnotation, r.namesDigest)
	if r.keeps(u) {
		ownership.SetLabel(u, ownership.KeepLabel, "true")
	}
}

// findConflictPatch returns a patch that resolves a rejection, if a dry run confirms one.
func (r *run) findConflictPatch(ctx context.Context, t *task, rejection error) *ssa.ConflictPatch {
	isOwnBuiltIn := t.live != nil && t.action != ownership.Patch && !t.isShared() && object.IsBuiltInGroup(t.id.Group)
	if !isOwnBuiltIn || !apierrors.IsInvalid(rejection) {
		return nil
	}
	for _, patch := range ssa.ConflictPatches(rejection, t.live, r.content(t)) {
		if _, err := r.client.MergePatch(ctx, t.ref, patch.Patch, dryRunAsOwner); err == nil {
			return &patch
		}
	}
	return nil
}

func (r *run) warnOfConflicts(t *task, patch *ssa.ConflictPatch) {
	r.warn(conflictsSummary, t.id.String()+": "+strings.Join(patch.Paths, ", "))
}

func (r *run) applyConflictPatch(ctx context.Context, t *task, patch *ssa.ConflictPatch) error {
	// The patch replaces whole lists, so it must not apply to a newer version. The dry run had no such
	// precondition, because a controller's status update would have looked like a rejection.
	patch.Patch["metadata"] = map[string]any{"resourceVersion": t.live.GetResourceVersion()}
	reply, err := r.client.MergePatch(ctx, t.ref, patch.Patch, asOwner)
	if err != nil {
		return err
	}
	r.warnOfConflicts(t, patch)
	t.live = reply.Object
	t.hasUpdateEntry = true
	return r.send(ctx, t, r.content(t))
}

// removeSecretCopies removes the annotations in which other tools keep a copy of a Secret's values.
func (r *run) removeSecretCopies(ctx context.Context, t *task) error {
	if t.live == nil || (t.id.GroupKind() != object.Secret && t.writeOnlyVersion == nil) {
		return nil
	}
	replaced := ssa.ReplacedValues(t.live, t.tracked)
	if t.action == ownership.Patch && len(replaced) == 0 { // The copy is still current, and its owner needs it.
		return nil
	}
	removals := map[string]any{}
	for _, key := range ssa.SecretCopies(t.live, t.declared, replaced) {
		removals[key] = nil
	}
	if len(removals) == 0 {
		return nil
	}
	return r.patchMetadata(ctx, t, map[string]any{"annotations": removals})
}
