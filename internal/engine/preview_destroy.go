package engine

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/deletion"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// destroyPreview is what a destroy would do to data.
type destroyPreview struct {
	deleted []object.ID
	// warnings are about Namespaces and CRDs that hold others' objects.
	warnings []Warning
}

// PreviewDestroy names the data that a destroy deletes, and the Namespaces and CRDs that it may leave.
// Each summary has a name in it, as Terraform folds the warnings that have the same. The engine may be nil.
func (e *Engine) PreviewDestroy(ctx context.Context, inventory Inventory, policy Policy) []Warning {
	if policy.Keep {
		return nil
	}
	preview := destroyPreview{deleted: inventory.holdingData(inventory.IDs())}
	if e.MayAsk(ctx) {
		limited, cancel := forPlan(ctx)
		defer cancel()
		if reviewed, err := e.reviewDestroy(limited, inventory, policy); err == nil {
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
			object.Enumerate(slices.Compact(preview.deleted))),
	})
}

// DestroysData reports whether a destroy would delete volumes.
func (e *Engine) DestroysData(ctx context.Context, inventory Inventory, policy Policy) (bool, error) {
	preview, err := e.reviewDestroy(ctx, inventory, policy)
	return len(preview.deleted) > 0, err
}

func (e *Engine) reviewDestroy(ctx context.Context, inventory Inventory, policy Policy) (preview destroyPreview, _ error) {
	policy.Partner = keepsMarked{}
	r := e.newRun(inventory, policy)
	tasks := r.tasksFor(inventory.IDs())
	if err := r.survey(ctx, tasks); err != nil {
		return preview, err
	}
	m := r.newRemoval(tasks, deletion.Destroy)
	if err := m.review(ctx, tasks); err != nil {
		return preview, err
	}
	for _, t := range filter(tasks, m.deletes) {
		review := m.reviews[t.live.GetUID()]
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

// previewSpared reviews a Namespace or CRD again as if the other resources in it were destroyed too:
// a plan does not tell a provider which those are.
func (m *removal) previewSpared(ctx context.Context, container *task, own []*task) ([]Warning, error) {
	now := m.reviews[container.live.GetUID()]
	gate := m.gate
	gate.Owns = func(live *unstructured.Unstructured) bool { return ownership.IsResource(ownership.OwnerOf(live)) }
	isOtherKind := func(id object.ID) bool { return id.GroupKind() != object.StatefulSet }
	sets, err := m.lookUp(ctx, slices.DeleteFunc(slices.Concat(now.Foreign, idsOf(own)), isOtherKind))
	if err != nil {
		return nil, err
	}
	for _, set := range sets {
		if gate.Owns(set) {
			gate.Templates = append(gate.Templates, deletion.TemplatesOf(set)...)
		}
	}
	then, err := gate.ReviewOne(ctx, container.live)
	switch {
	case err != nil:
		return nil, err
	case then.Verdict() == deletion.Spare:
		return []Warning{{container.id.String() + " will stay", describeSpared(container.id, then.Cascade, deletion.Destroy) + "."}}, nil
	case len(then.Data) == 0:
		return nil, nil
	default:
		return []Warning{{
			Summary: "The destroy may delete data, such as " + then.Data[0].String(),
			Detail: fmt.Sprintf("%s holds objects of other resources. If those are destroyed too, it is deleted with %s. "+
				`Otherwise it stays. To keep it in any case, first apply on_destroy = "keep".`, container.id, object.Enumerate(then.Data)),
		}}, nil
	}
}
