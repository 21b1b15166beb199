package openyurt

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// waitForRollout waits until every pool has a child with the current spec, and each child is ready. It
// ignores the counts in the parent's status, which lag during a rollout and look complete at 0 of 0.
func (w *Workload) waitForRollout(ctx context.Context, scope *typed.Scope, parentID object.ID) error {
	pools := w.poolNames()
	if w.PoolSelector != nil {
		var err error
		if pools, err = listPools(ctx, scope, w.PoolSelector); err != nil {
			return err
		}
		if len(pools) == 0 {
			scope.Warn("No pool matches",
				"%s has no workloads until a NodePool has the labels in pool_selector.", parentID)
		}
	}
	var children []*unstructured.Unstructured
	err := scope.Await(ctx, func(parent *unstructured.Unstructured) readiness.Result {
		var err error
		if children, err = listChildren(ctx, scope, parent); err != nil {
			return readiness.Waiting("%v", err)
		}
		return childrenAreCurrent(parent, children, pools)
	}, parentID)
	if err != nil {
		return err
	}
	return scope.Await(ctx, readiness.Evaluate, typed.IDsOf(children)...)
}

// childrenAreCurrent is ready once the controller has written the parent's spec to a child in each of the
// pools, and deleted any other children.
func childrenAreCurrent(
	parent *unstructured.Unstructured, children []*unstructured.Unstructured, pools []string,
) readiness.Result {
	for _, condition := range object.Maps(parent.Object, "status", "conditions") {
		if isFailure(condition) {
			message := object.String(condition, "message")
			return readiness.Waiting("condition %s is False: %s", condition["type"], message)
		}
	}
	if object.Int64(parent.Object, "status", "observedGeneration") < parent.GetGeneration() {
		return readiness.Waiting("%s: the controller is not running, or cannot write a pool's workload",
			readiness.NotObserved(parent).Reason)
	}
	for _, pool := range pools {
		isInPool := func(child *unstructured.Unstructured) bool { return poolOf(child) == pool }
		if !slices.ContainsFunc(children, isInPool) {
			return readiness.Waiting("the pool %s has no workload yet", pool)
		}
	}
	for _, child := range children {
		if !slices.Contains(pools, poolOf(child)) && !object.IsTerminating(child) {
			return readiness.Waiting("%s has not been deleted yet", child.GetName())
		}
		if isOutdated(child, parent) {
			return readiness.Waiting("%s has not been updated yet", child.GetName())
		}
	}
	return readiness.Done
}

// isFailure reports whether a parent's condition says that the controller could not create or update a child.
func isFailure(condition typed.Fields) bool {
	name := object.String(condition, "type")
	isAboutWrites := strings.HasSuffix(name, "Provisioned") || name == "PoolUpdated" || name == "WorkLoadUpdated"
	return isAboutWrites && condition["status"] == "False"
}

func isOutdated(child, parent *unstructured.Unstructured) bool {
	revision := child.GetLabels()[revisionLabel]
	if revision == staleRevision {
		return true
	}
	// In v1alpha1, currentRevision is set once and never advances.
	current := object.String(parent.Object, "status", "currentRevision")
	return parent.GroupVersionKind().Version == workloadV1beta1 && current != "" && revision != current
}
