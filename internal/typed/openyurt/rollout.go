package openyurt

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// expectedPools returns the pools that should get a workload.
func (w *Workload) expectedPools(ctx context.Context, scope *typed.Scope) ([]string, error) {
	if w.PoolSelector == nil {
		return w.poolNames(), nil
	}
	pools, err := livePools(ctx, scope, w.PoolSelector)
	if err == nil && len(pools) == 0 {
		scope.Warn("No pool matches", "%s has no workloads until a NodePool has the labels in pool_selector.", w.Main())
	}
	return pools, err
}

func livePools(ctx context.Context, scope *typed.Scope, selector labels.Set) ([]string, error) {
	if _, err := eraOf(ctx, scope); err != nil && !typed.IsNotYet(err) {
		return nil, err
	}
	pools, err := scope.List(ctx, poolKind, kube.Query{LabelSelector: selector.String(), MetadataOnly: true})
	return namesOf(pools), err
}

// awaitRollout goes by the children: the parent's counts are stale, or equal at zero.
func (w *Workload) awaitRollout(ctx context.Context, scope *typed.Scope) error {
	if !scope.Wait {
		return nil
	}
	pools, err := w.expectedPools(ctx, scope)
	if err != nil {
		return err
	}
	var children []*unstructured.Unstructured
	err = scope.Await(ctx, func(parent *unstructured.Unstructured) readiness.Verdict {
		if children, err = childrenOf(ctx, scope, parent); err != nil {
			return readiness.Waiting("%v", err)
		}
		return isDispatched(parent, children, pools)
	}, w.Main())
	if err != nil {
		return err
	}
	return scope.Await(ctx, readiness.Of, typed.IDsOf(children)...)
}

// isDispatched says that the controller has written the current spec to a workload for each pool.
func isDispatched(parent *unstructured.Unstructured, children []*unstructured.Unstructured, pools []string) readiness.Verdict {
	for _, condition := range object.Maps(parent.Object, "status", "conditions") {
		if kind := object.Text(condition, "type"); condition["status"] == "False" && (strings.HasSuffix(kind, "Provisioned") || kind == "PoolUpdated" || kind == "WorkLoadUpdated") {
			return readiness.Waiting("condition %s is False: %s", kind, object.Text(condition, "message"))
		}
	}
	if object.Integer(parent.Object, "status", "observedGeneration") < parent.GetGeneration() {
		return readiness.Waiting("%s: it is not running, or cannot write a pool's workload", readiness.NotObserved(parent).Reason)
	}
	for _, pool := range pools {
		if !slices.ContainsFunc(children, func(child *unstructured.Unstructured) bool { return poolOf(child) == pool }) {
			return readiness.Waiting("the pool %s has no workload yet", pool)
		}
	}
	revision := object.Text(parent.Object, "status", "currentRevision") // In the old shape, it never advances.
	for _, child := range children {
		if !slices.Contains(pools, poolOf(child)) && child.GetDeletionTimestamp() == nil {
			return readiness.Waiting("%s is yet to be deleted", child.GetName())
		}
		if has := child.GetLabels()[revisionLabel]; has == staleRevision || (parent.GroupVersionKind().Version == newShape && revision != "" && has != revision) {
			return readiness.Waiting("%s is yet to be updated", child.GetName())
		}
	}
	return readiness.Done
}

// dropChangedPools takes out the pools that cannot be edited, so that the apply adds them anew.
func (w *Workload) dropChangedPools(ctx context.Context, scope *typed.Scope, live, declared *unstructured.Unstructured) error {
	changed := changedPools(live, declared)
	if len(changed) == 0 || scope.Shares(live) {
		return nil
	}
	children, err := childrenOf(ctx, scope, live)
	if err != nil {
		return err
	}
	err = scope.Edit(ctx, w.Main(), func(live *unstructured.Unstructured) typed.Fields {
		pools := slices.DeleteFunc(object.Maps(live.Object, "spec", "topology", "pools"), func(pool typed.Fields) bool {
			return slices.Contains(changed, object.Text(pool, "name"))
		})
		return typed.Fields{"spec": typed.Fields{"topology": typed.Fields{"pools": pools}}}
	})
	if err != nil {
		return err
	}
	doomed := slices.DeleteFunc(children, func(child *unstructured.Unstructured) bool { return !slices.Contains(changed, poolOf(child)) })
	return scope.AwaitGone(ctx, typed.IDsOf(doomed)...)
}
