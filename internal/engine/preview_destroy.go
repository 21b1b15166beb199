package engine

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/deletion"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/journal"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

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
