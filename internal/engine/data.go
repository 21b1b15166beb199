package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/deletion"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// The guards here refuse a loss of data in the plan, or before the first write. Each goes by the
// inventory, which needs no cluster, and then asks the deletion gate if the cluster answers.

func (r *run) wouldLoseData(u *unstructured.Unstructured) bool {
	return (r.holdsData || deletion.HoldsData(u)) && !r.isKeptByPartner(u)
}

func (p *Plan) guardPrune() error {
	isAllNew := !slices.ContainsFunc(p.items, func(it *item) bool { return it.previous != nil })
	for _, id := range p.pruned {
		if p.prior.Records[id].Imported && isAllNew && !p.declaration.Keep {
			return fmt.Errorf("%s was imported or moved, but the configuration declares only %s, so the apply would delete it. "+
				"Check its name and namespace", id, object.Enumerate(p.IDs()))
		}
	}
	doomed := p.prior.holdingData(p.pruned)
	if len(doomed) == 0 || p.declaration.Keep || p.declaration.AllowDataLoss || p.declaration.SpareData {
		return nil
	}
	advice := `To let go of it instead, set on_destroy = "keep" for this apply.`
	return &deletion.DataLossError{Change: "delete", Objects: doomed, Advice: advice}
}

// reviewPrune reads the objects that are to be pruned, and returns the gate's refusals.
func (r *run) reviewPrune(ctx context.Context, pruned []*task, verb string) error {
	if err := r.survey(ctx, pruned); err != nil || r.AllowDataLoss || r.SpareData {
		return err
	}
	m := r.newRemoval(pruned, deletion.Prune)
	if err := m.review(ctx, pruned); err != nil {
		return err
	}
	return m.refusals(pruned, verb)
}

// MayAsk reports whether a plan can have the cluster's opinion, and it is still of use. The engine may be nil.
func (e *Engine) MayAsk(ctx context.Context) bool {
	return e != nil && !e.applying.Load() && e.client.Reachable(ctx)
}

// forPlan is the context for requests that a plan can do without.
func forPlan(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(kube.WithPatience(ctx, kube.None), previewTimeout)
}

// onlyRefusal drops any other error: the apply meets it again if it lasts.
func onlyRefusal(err error) error {
	if isRefusal(err) {
		return err
	}
	return nil
}

// GuardMove refuses to replace a resource, so as to move or rename it, if it holds data. The engine may be nil.
func (e *Engine) GuardMove(ctx context.Context, inventory Inventory) error {
	const verb = "replace the resource by deleting"
	if doomed := inventory.holdingData(inventory.IDs()); len(doomed) > 0 {
		return &deletion.DataLossError{Change: verb, Objects: doomed, Advice: `To leave it behind, first apply on_destroy = "keep".`}
	}
	if e == nil || !e.client.Reachable(ctx) {
		return nil
	}
	ctx, cancel := forPlan(ctx)
	defer cancel()
	r := e.newRun(inventory, Policy{Partner: keepsMarked{}})
	return onlyRefusal(r.reviewPrune(ctx, r.tasksFor(inventory.IDs()), verb))
}

func (i Inventory) holdingData(ids []object.ID) []object.ID {
	return slices.DeleteFunc(slices.Clone(ids), func(id object.ID) bool {
		return !i.Records[id].HoldsData || i.Records[id].Mode != Owned
	})
}

// PreviewDestroy names the data that a destroy deletes, and the Namespaces and CRDs that it may leave. The engine may be nil.
func (e *Engine) PreviewDestroy(ctx context.Context, inventory Inventory, policy Policy) (warnings []Warning) {
	if policy.Keep {
		return nil
	}
	data := inventory.holdingData(inventory.IDs())
	var held []string
	if e.MayAsk(ctx) {
		limited, cancel := forPlan(ctx)
		defer cancel()
		if found, others, err := e.reviewDestroy(limited, inventory, policy); err == nil {
			data, held = found, others
		}
	}
	// Each summary has a name in it, as Terraform folds the warnings that have the same.
	if len(data) > 0 {
		slices.SortFunc(data, object.ID.Compare)
		warnings = append(warnings, Warning{
			Summary: "The destroy deletes data, such as " + data[0].String(),
			Detail: fmt.Sprintf(`It deletes %s. To keep them, first apply on_destroy = "keep".`,
				object.Enumerate(slices.Compact(data))),
		})
	}
	for _, line := range held {
		name, _, _ := strings.Cut(line, " ")
		warnings = append(warnings, Warning{name + " stays, unless this destroy also removes what it holds", line + "."})
	}
	return warnings
}

// DestroysData reports whether a destroy would delete volumes.
func (e *Engine) DestroysData(ctx context.Context, inventory Inventory, policy Policy) (bool, error) {
	data, _, err := e.reviewDestroy(ctx, inventory, policy)
	return len(data) > 0, err
}

func (e *Engine) reviewDestroy(ctx context.Context, inventory Inventory, policy Policy) (data []object.ID, held []string, _ error) {
	policy.Partner = keepsMarked{}
	r := e.newRun(inventory, policy)
	tasks := r.tasksFor(inventory.IDs())
	if err := r.survey(ctx, tasks); err != nil {
		return nil, nil, err
	}
	m := r.newRemoval(tasks, deletion.Destroy)
	if err := m.review(ctx, tasks); err != nil {
		return nil, nil, err
	}
	for _, t := range filter(tasks, m.deletes) {
		review := m.reviews[t.live.GetUID()]
		data = append(data, review.Data...)
		if review.Verdict() == deletion.Spare {
			held = append(held, describeSpared(t.id, review.Cascade, deletion.Destroy))
		} else {
			data = append(data, review.Foreign...)
		}
	}
	return data, held, nil
}

// keepsMarked stands in for a resource's Partner in a plan, by the label that the last apply set for it.
type keepsMarked struct{}

func (keepsMarked) Claims(*unstructured.Unstructured) bool  { return false }
func (keepsMarked) Keeps(u *unstructured.Unstructured) bool { return ownership.IsKept(u) }
func (keepsMarked) IsManager(string) bool                   { return false }
