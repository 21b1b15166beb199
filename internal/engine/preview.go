package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/deletion"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/explain"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/immutable"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/journal"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ssa"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/stage"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/parallel"
)

// maxDryRuns limits the requests of a plan. A dry run costs as much as a write, and Terraform plans twice.
const maxDryRuns = 24

// Preview warns of the objects that an apply would recreate or adopt, and of the writes that the cluster would reject.
// It fails only if the engine itself would refuse the apply. Other problems are warnings, because an earlier resource
// may still fix them. If the engine is nil or the cluster does not answer, it uses only the plan.
func (e *Engine) Preview(ctx context.Context, plan *Plan) ([]Warning, error) {
	r := e.runFor(plan)
	previews := r.selectPreviews()
	if len(previews) > 0 && e.IsReachable(ctx) {
		slices.SortStableFunc(previews, func(a, b *preview) int { return r.priority(b) - r.priority(a) })
		count := min(len(previews), maxDryRuns)
		for count < len(previews) && r.priority(previews[count]) >= priorityUnrecorded {
			count++
		}
		r.dryRun(ctx, previews[:count])
	}
	var refusals []error
	for _, p := range previews {
		if p.refusal == nil && len(p.immutables) > 0 {
			p.refusal = r.checkRecreation(p.task, p.immutables)
		}
		refusals = append(refusals, p.refusal)
		r.warnOfRecreation(p)
	}
	if len(plan.pruned) > 0 && e.CanPreview(ctx) {
		refusals = append(refusals, r.previewPrune(ctx, plan.pruned, "delete"))
	}
	if err := errors.Join(refusals...); err != nil {
		return nil, err
	}
	return r.warnings.warnings(), nil
}

// preview is what a plan knows about the write of one object.
type preview struct {
	*task
	// immutables are the fields for which the object will be recreated, as far as is known.
	immutables []string
	// refusal fails the plan.
	refusal error
}

func (r *run) selectPreviews() (previews []*preview) {
	for _, t := range r.tasks {
		// An unchanged object is written too if a new if_exists changes its mode.
		leavesUse := t.hadMode(inventory.Used) && r.IfExists != ownership.IfExistsUse
		leavesPatch := t.hadMode(inventory.Patched) && r.IfExists != ownership.IfExistsPatch
		mayScaleDown := t.previous != nil && t.previous.Found != nil && len(t.previous.PVCTemplates) > 0
		if t.changed || mayScaleDown || (t.role == Own && (leavesUse || leavesPatch)) {
			previews = append(previews, &preview{task: t, immutables: t.changedImmutables(r.inventory.Owner)})
		}
	}
	if r.Engine != nil && r.applying.Load() { // Nobody reads this plan's warnings, so only refusals matter.
		previews = slices.DeleteFunc(previews, func(p *preview) bool { return r.priority(p) <= priorityOrdinary })
	}
	return previews
}

// The priorities of previews. Only a dry run can confirm a recreation, or say anything about an object whose record
// does not describe it. The latter is rare, so the limit does not apply from that priority up.
const (
	// priorityCRD is the lowest, because a CRD is seldom written by hand, and its dry run is by far the slowest.
	priorityCRD = iota - 1
	priorityOrdinary
	priorityRecreation
	priorityUnrecorded
	priorityDataLoss
)

// priority ranks a preview for the limited number of dry runs.
func (r *run) priority(p *preview) int {
	switch {
	case len(p.immutables) > 0 && r.DataKinds().HoldsData(p.declared), deletesPVCsWhenScaled(p.declared):
		return priorityDataLoss
	case p.previous != nil && (p.previous.Digest == "" || len(p.previous.UndoneRemovals) > 0):
		return priorityUnrecorded
	case len(p.immutables) > 0:
		return priorityRecreation
	case p.id.GroupKind() == object.CRD:
		return priorityCRD
	default:
		return priorityOrdinary
	}
}

func (r *run) warnOfRecreation(p *preview) {
	fields := strings.Join(p.immutables, ", ")
	switch {
	case immutable.KeepsPods(p.id.GroupKind(), p.immutables):
		r.warnAbout(p.id, keptPodsSummary, fmt.Sprintf("%s, because these fields are immutable: %s", p.id, fields))
	case len(p.immutables) > 0:
		line := fmt.Sprintf("%s will be deleted and recreated, because these fields are immutable: %s", p.id, fields)
		r.warnAbout(p.id, recreateSummary, line)
	}
}

// previewPrune returns the deletion gate's refusals. It drops other errors, because the apply repeats the check.
func (r *run) previewPrune(ctx context.Context, ids []object.ID, verb string) error {
	ctx, cancel := PreviewContext(ctx)
	defer cancel()
	if err := r.checkPrune(ctx, r.recordedTasks(ids), verb); explain.IsRefusal(err) {
		return err
	}
	return nil
}

// copyForPreview returns a task with a copy of the item. Reading a task may change its item's id, and a preview must
// not change the plan.
func copyForPreview(it *item) *task { return &task{item: new(*it)} }

func (r *run) dryRun(ctx context.Context, previews []*preview) {
	ctx, cancel := PreviewContext(ctx)
	defer cancel()
	tasks := make([]*task, len(previews))
	for i, p := range previews {
		p.task = copyForPreview(p.item)
		tasks[i] = p.task
	}
	if r.read(ctx, tasks) != nil {
		return
	}
	_ = parallel.Each(previews, func(p *preview) error {
		err := r.dryRunOne(ctx, p)
		if explain.IsRefusal(err) {
			p.refusal = err
		} else if err != nil {
			r.warnAbout(p.id, WouldFailSummary, r.objectError(p.task, err).Error())
		}
		return nil
	})
}

// dryRunOne returns the error that the apply would get if nothing changed until then.
func (r *run) dryRunOne(ctx context.Context, p *preview) (err error) {
	if !p.isResolved() {
		return r.checkBuiltInServed(ctx, p.task)
	}
	p.action, err = r.decide(p.task)
	if taken, ok := errors.AsType[*ownership.TakenError](err); ok && r.creating {
		r.previewTaken(ctx, p, taken.Owner)
		return nil
	}
	if err != nil {
		return err
	}
	r.previewOwnership(p)
	if err := r.checkScaleDown(p.task); err != nil {
		return err
	}
	if p.action == ownership.None || p.action == ownership.Use || p.isTerminating() || r.updatesCRDOf(p.task) {
		return nil
	}
	if p.hasImportedFields() {
		if r.OwnImported {
			return nil // A dry run would keep the fields that the apply removes.
		}
		r.warnAbout(p.id, firstWriteSummary, p.id.String())
	}
	return r.dryRunWrite(ctx, p)
}

func (r *run) previewOwnership(p *preview) {
	if p.live == nil {
		return
	}
	owner := ownership.OwnerOf(p.live)
	if r.creating && r.IfExists.Shares() && ownership.IsResource(owner) {
		p.refusal = r.siblings.PlanTakeover(owner, p.id.String())
	}
	switch {
	case p.action == ownership.Adopt:
		r.warnAbout(p.id, adoptSummary, p.id.String())
	case p.action == ownership.Resume && owner == r.inventory.Predecessor && !r.isAssigned(p.live):
		r.warnAbout(p.id, predecessorSummary, p.id.String()+" has the id "+owner)
	}
}

func (r *run) dryRunWrite(ctx context.Context, p *preview) error {
	reply, err := r.dryRunApply(ctx, p.task, r.unconditionalContent(p.task))
	if err == nil && r.isFirstApplyOf(p.task) {
		r.warnOfOverwrites(p.task, reply.Object)
	}
	// RBAC often denies a dry run, because a plan may run with read-only credentials.
	isInconclusive := err != nil && (!kube.IsRejection(err) || ssa.LacksDependency(err) || ssa.IsDeniedByRBAC(err))
	removals := r.removalsForcingRecreation(p.task)
	if (isInconclusive && len(removals) == 0) || kube.IsMissingVersion(err) { // The apply repairs managedFields.
		return nil
	}
	p.immutables = removals
	if len(removals) == 0 {
		p.immutables = r.fieldsForcingRecreation(p.task, err)
	}
	if len(p.immutables) > 0 {
		_, err := r.prepareRecreation(ctx, p.task, p.immutables)
		if apierrors.IsInvalid(err) || explain.IsRefusal(err) {
			return err
		}
		return nil
	}
	if patch := r.findConflictPatch(ctx, p.task, err); patch != nil {
		r.warnOfConflicts(p.task, patch)
		return nil
	}
	if r.willMakeRoom(ctx, p.task, err) {
		return nil
	}
	if ssa.HasWrongType(err) && object.IsBuiltInGroup(p.id.Group) { // No earlier resource can change such a schema.
		return explain.Refusal(r.objectError(p.task, err))
	}
	return err
}

// isFirstApplyOf reports whether an existing object is imported, moved or adopted. No record says what its fields were,
// so edits by hand and wrong values would not show as drift.
func (r *run) isFirstApplyOf(t *task) bool {
	isUnapplied := t.previous == nil || t.previous.Digest == ""
	isOthers := t.live != nil && ownership.OwnerOf(t.live) != r.inventory.Owner
	return isUnapplied && isOthers && !t.isShared() && (t.action == ownership.Update || t.action == ownership.Adopt)
}

func (r *run) warnOfOverwrites(t *task, applied *unstructured.Unstructured) {
	paths := map[string][]string{}
	for _, path := range object.DiffPaths("", withoutBookkeeping(t.live).Object, withoutBookkeeping(applied).Object) {
		summary := overwriteSummary
		if ssa.PodTemplate(applied) != nil && object.IsWithin(path, ".spec.template") {
			summary = restartSummary
		}
		paths[summary] = append(paths[summary], path)
	}
	for summary, paths := range paths {
		r.warnAbout(t.id, summary, t.id.String()+": "+firstFew(paths))
	}
}

// previewTaken warns that a new resource declares an object that another resource owns. It is not an error, because
// Terraform plans a replacement like a create, and deletes the old objects first.
func (r *run) previewTaken(ctx context.Context, p *preview, owner string) {
	p.refusal = r.siblings.PlanTakeover(owner, p.id.String())
	if p.refusal != nil {
		return
	}
	declared := idsOf(r.tasks)
	anchor := r.findAnchor(ctx, p.live)
	if !journal.IsAnchorOf(anchor, owner) || journal.OverlapWith(anchor, declared) == journal.Unrelated {
		r.warnAbout(p.id, TakenSummary, p.id.String()+" has the id "+owner)
		return
	}
	r.warnAbout(p.id, willResumeSummary, p.id.String())
	for _, entry := range journal.Declared(anchor) {
		if !journal.MatchesAny(entry, declared) {
			r.warnAbout(p.id, willResumeSummary, entry.String()+" is no longer declared, and may be deleted")
		}
	}
}

// findAnchor returns the anchor of the create that wrote the object, or nil if the anchor is missing or unreadable.
func (r *run) findAnchor(ctx context.Context, live *unstructured.Unstructured) *unstructured.Unstructured {
	id, err := object.ParseID(journal.AnchorOf(live))
	if err != nil {
		return nil
	}
	anchors, _ := journal.Find(ctx, r.client, id)
	return cmp.Or(anchors...)
}

// updatesCRDOf reports whether the apply changes the CRD of the task's kind first.
func (r *run) updatesCRDOf(t *task) bool {
	return t.stage() == stage.Custom && slices.ContainsFunc(r.tasks, func(other *task) bool {
		crd, ok := object.ParseCRD(other.declared)
		return ok && crd.Kind == t.id.GroupKind() && other.changed
	})
}

// PreviewUndeclared warns of the fields that an apply removes if Policy.RemoveUndeclared is set. The engine may be nil.
func (e *Engine) PreviewUndeclared(ctx context.Context, inv inventory.Inventory, ignores []Ignore) []Warning {
	if !e.CanPreview(ctx) {
		return nil
	}
	ctx, cancel := PreviewContext(ctx)
	defer cancel()
	r := e.newRun(inv, Policy{})
	tasks := r.recordedTasks(inv.IDs())
	if r.read(ctx, tasks) != nil {
		return nil
	}
	for _, t := range filter(tasks, func(t *task) bool { return t.live != nil }) {
		for _, change := range r.undeclaredFields(t, slices.Concat(t.previous.Ignored, pathsFor(t.id, ignores))) {
			r.warnAbout(t.id, removeUndeclaredSummary, t.id.String()+": "+change.String())
		}
	}
	return r.warnings.warnings()
}

// CheckReplace refuses to replace a resource that holds data, as a change of its name or cluster would.
// The engine may be nil.
func (e *Engine) CheckReplace(ctx context.Context, inv inventory.Inventory) error {
	const verb = "replace the resource by deleting"
	if withData := inv.HoldingData(inv.IDs()); len(withData) > 0 {
		return &deletion.DataLossError{
			Change:  verb,
			Objects: withData,
			Advice:  `To leave it behind, first apply on_destroy = "keep".`,
		}
	}
	if !e.IsReachable(ctx) {
		return nil
	}
	return e.newRun(inv, Policy{CoManager: keepLabel{}}).previewPrune(ctx, inv.IDs(), verb)
}

// destroyPreview lists the objects with data that a destroy would delete.
type destroyPreview struct {
	deleted []object.ID
	// warnings are about Namespaces and CRDs that hold the objects of other resources.
	warnings []Warning
}

// PreviewDestroy warns of the data that a destroy deletes, and of the Namespaces and CRDs that it may leave.
// Each summary names an object, because Terraform folds warnings with the same summary. The engine may be nil.
func (e *Engine) PreviewDestroy(ctx context.Context, inv inventory.Inventory, policy Policy) []Warning {
	if policy.Keep {
		return nil
	}
	preview := destroyPreview{deleted: inv.HoldingData(inv.IDs())}
	if e.CanPreview(ctx) {
		ctx, cancel := PreviewContext(ctx)
		defer cancel()
		if reviewed, err := e.reviewDestroy(ctx, inv, policy); err == nil {
			preview = reviewed
		}
	}
	if len(preview.deleted) == 0 {
		return preview.warnings
	}
	slices.SortFunc(preview.deleted, object.ID.Compare)
	return append(preview.warnings, Warning{
		Summary: "The destroy deletes data, such as " + preview.deleted[0].String(),
		Detail: fmt.Sprintf(`It deletes %s. To keep them, first apply on_destroy = "keep".`,
			object.JoinIDs(slices.Compact(preview.deleted))),
	})
}

// DestroysData reports whether a destroy would delete volumes.
func (e *Engine) DestroysData(ctx context.Context, inv inventory.Inventory, policy Policy) (bool, error) {
	preview, err := e.reviewDestroy(ctx, inv, policy)
	return len(preview.deleted) > 0, err
}

func (e *Engine) reviewDestroy(ctx context.Context, inv inventory.Inventory, policy Policy) (destroyPreview, error) {
	// A Helm release must keep its name here, or its objects would seem to belong to another release.
	policy.CoManager = keepLabel{helmRelease: policy.helmRelease()}
	r := e.newRun(inv, policy)
	tasks := r.recordedTasks(inv.IDs())
	var preview destroyPreview
	if err := r.read(ctx, tasks); err != nil {
		return preview, err
	}
	m := r.newRemoval(tasks, deletion.Destroy)
	if err := m.review(ctx, tasks); err != nil {
		return preview, err
	}
	for _, t := range filter(tasks, m.wantsDeleted) {
		review := m.reviewOf(t)
		if review.Verdict() != deletion.Spare {
			preview.deleted = slices.Concat(preview.deleted, review.Data, review.Foreign)
			continue
		}
		warnings, err := m.previewSpared(ctx, t, tasks)
		if err != nil {
			return preview, err
		}
		preview.warnings = append(preview.warnings, warnings...)
	}
	return preview, nil
}

// previewSpared reviews a Namespace or CRD again, as if the other resources in it were destroyed too.
// Terraform does not tell a provider which other resources a plan destroys.
func (m *removal) previewSpared(ctx context.Context, container *task, own []*task) ([]Warning, error) {
	gate := m.gate
	gate.Owns = func(live *unstructured.Unstructured) bool { return ownership.IsResource(ownership.OwnerOf(live)) }
	ids := slices.DeleteFunc(slices.Concat(m.reviewOf(container).Foreign, idsOf(own)), func(id object.ID) bool {
		return id.GroupKind() != object.StatefulSet
	})
	statefulSets, err := journal.Find(ctx, m.client, ids...)
	if err != nil {
		return nil, err
	}
	for _, set := range statefulSets {
		if gate.Owns(set) {
			gate.Templates = append(gate.Templates, deletion.PVCTemplatesOf(set)...)
		}
	}
	review, err := gate.ReviewOne(ctx, container.live)
	switch {
	case err != nil:
		return nil, err
	case review.Verdict() == deletion.Spare:
		return []Warning{{Summary: container.id.String() + " will stay", Detail: review.WhySpared() + "."}}, nil
	case len(review.Data) == 0:
		return nil, nil
	}
	return []Warning{{
		Summary: "The destroy may delete data, such as " + review.Data[0].String(),
		Detail: fmt.Sprintf("%s holds objects of other resources. If those are destroyed too, it is deleted with %s. "+
			`Otherwise it stays. To keep it in any case, first apply on_destroy = "keep".`,
			container.id, object.JoinIDs(review.Data)),
	}}, nil
}
