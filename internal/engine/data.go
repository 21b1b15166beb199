package engine

import (
	"context"
	"fmt"
	"slices"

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

// keepsMarked stands in for a resource's Partner in a plan, by the label that the last apply set for it.
type keepsMarked struct{}

func (keepsMarked) Claims(*unstructured.Unstructured) bool  { return false }
func (keepsMarked) Keeps(u *unstructured.Unstructured) bool { return ownership.IsKept(u) }
func (keepsMarked) IsManager(string) bool                   { return false }
