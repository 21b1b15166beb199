package openyurt

import (
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// PreApply removes the pools whose immutable fields change, and waits until their children are gone.
// The write then adds those pools again.
func (w *Workload) PreApply(ctx context.Context, scope *typed.Scope, facts WorkloadFacts, live engine.Snapshot) error {
	id := w.parentID(facts.kind.Kind)
	if len(facts.recreatedPools) == 0 || live[id] == nil {
		return nil
	}
	children, err := listChildren(ctx, scope, live[id])
	if err != nil {
		return err
	}
	err = scope.Patch(ctx, id, func(parent *unstructured.Unstructured) typed.Fields {
		kept := filter(topologyOf(parent), func(pool typed.Fields) bool {
			return !slices.Contains(facts.recreatedPools, object.String(pool, "name"))
		})
		return typed.Fields{"spec": typed.Fields{"topology": typed.Fields{"pools": kept}}}
	})
	if err != nil {
		return err
	}
	deleted := filter(children, func(child *unstructured.Unstructured) bool {
		return slices.Contains(facts.recreatedPools, poolOf(child))
	})
	return scope.AwaitGone(ctx, typed.IDsOf(deleted)...)
}

// PostApply checks that the whole spec was stored, reverts direct edits of the children, and waits for the rollout.
func (w *Workload) PostApply(ctx context.Context, scope *typed.Scope, facts WorkloadFacts, live engine.Snapshot) error {
	id := w.parentID(facts.kind.Kind)
	parent := live[id]
	if !scope.IsBorrowed(parent) {
		err := errors.Join(checkNothingDropped(facts.expectedSpec, parent), w.revertEdits(ctx, scope, parent))
		if err != nil {
			return err
		}
	}
	if !scope.Wait {
		return nil
	}
	return w.waitForRollout(ctx, scope, id)
}
