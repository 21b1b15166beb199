package engine

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// CheckIgnores warns of each path that matches no field, declared or live: a misspelt one protects nothing.
// The engine may be nil.
func (e *Engine) CheckIgnores(ctx context.Context, plan *Plan, ignores []Ignore) (warnings []Warning) {
	ctx, cancel := forPlan(ctx)
	defer cancel()
	for _, ignore := range ignores {
		var tasks []*task
		for _, it := range plan.itemsFor(ignore) {
			tasks = append(tasks, &task{item: new(*it)}) // Discovery must not rename the plan's own item.
		}
		matches := func(u *unstructured.Unstructured) bool {
			return u != nil && len(ignore.Path.InKind(u.GroupVersionKind().GroupKind()).Values(u.Object)) > 0
		}
		if len(tasks) == 0 || slices.ContainsFunc(tasks, func(t *task) bool { return matches(t.declared) }) {
			continue
		}
		if !e.MayAsk(ctx) || e.newRun(plan.prior, Policy{}).survey(ctx, tasks) != nil {
			continue
		}
		isMatched := slices.ContainsFunc(tasks, func(t *task) bool { return matches(t.live) })
		if !isMatched && ignore.Path.String() != ".metadata.annotations" && ignore.Path.String() != ".metadata.labels" {
			warnings = append(warnings, Warning{
				Summary: fmt.Sprintf("The path %s in ignore_fields matches nothing", ignore.Path),
				Detail: fmt.Sprintf("There is no such field, declared or live, in %s. Check its spelling: "+
					"the apply resets each declared field that is not ignored.", object.Enumerate(idsOf(tasks))),
			})
		}
	}
	return warnings
}

// itemsFor returns nothing if the ignore names an object that is not declared.
func (p *Plan) itemsFor(ignore Ignore) []*item {
	if ignore.Object == nil {
		return p.items
	}
	if id, err := p.Pick(ignore.Object); err == nil {
		return []*item{p.byID[id]}
	}
	return nil
}
