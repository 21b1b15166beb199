package openyurt

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// Preflight implements typed.Reconciler.
func (w *Workload) Preflight(ctx context.Context, scope *typed.Scope) (WorkloadFacts, error) {
	facts, err := w.findKind(ctx, scope)
	if err != nil {
		return facts, err
	}
	return facts, w.resolve(facts).check(ctx, scope)
}

func (w *resolvedWorkload) check(ctx context.Context, scope *typed.Scope) error {
	if err := w.checkController(ctx, scope); err != nil {
		return err
	}
	document, flaw, err := w.document()
	if err := cmp.Or(err, flaw); err != nil {
		return err
	}
	if w.version == newShape {
		err = w.checkStatefulSets(ctx, scope)
	} else {
		err = w.checkOldShape(ctx, scope, document.Object)
	}
	if err != nil || !scope.Wait {
		return err
	}
	return w.checkPools(ctx, scope)
}

// checkPools keeps a misspelt name from costing the pool that was meant its workload. A YurtAppSet skips a pool that does not exist.
func (w *resolvedWorkload) checkPools(ctx context.Context, scope *typed.Scope) error {
	pools, err := livePools(ctx, scope, nil)
	if apierrors.IsForbidden(err) {
		return nil
	} else if err != nil {
		return err
	}
	for _, name := range w.poolNames() {
		if !slices.Contains(pools, name) && (w.version == newShape || len(w.Pools[name].Term) == 0) {
			return typed.NotYet("there is no NodePool %s. If another resource makes it, add depends_on", name)
		}
	}
	return nil
}

func (w *Workload) checkOldShape(ctx context.Context, scope *typed.Scope, declared *unstructured.Unstructured) error {
	live, err := scope.Get(ctx, w.Main())
	if err != nil || scope.Shares(live) {
		return err
	}
	changed := changedPools(live, declared)
	for _, name := range changed {
		reason := fmt.Sprintf("The tolerations and node selector term of %s cannot change in a %s, so its workload is deleted and made anew", name, w.Kind)
		if w.Template.makesClaims() && !scope.AllowDataLoss {
			return typed.LosesData("pools", "%s, with new and empty claims", reason)
		}
		scope.Warn("A pool's workload will be recreated", "%s.", reason)
	}
	return w.rehearse(ctx, scope, declared, len(changed) > 0)
}

// findKind goes by what has a controller. An upgrade leaves the older CRDs behind.
func (w *Workload) findKind(ctx context.Context, scope *typed.Scope) (none WorkloadFacts, _ error) {
	type versioned struct{ name, version string }
	kinds := []versioned{{YurtAppSet, newShape}, {UnitedDeployment, oldShape}, {YurtAppDaemon, oldShape}, {YurtAppSet, oldShape}}
	if found, err := manager(ctx, scope); err != nil {
		return none, err
	} else if found != nil { // Only its predecessor has a controller for UnitedDeployment.
		kinds = slices.DeleteFunc(kinds, func(kind versioned) bool { return kind.name == UnitedDeployment })
	}
	for _, kind := range kinds {
		if (w.Kind != "" && w.Kind != kind.name) || !w.Suits(kind.name) || (kind.name == YurtAppSet && kind.version == oldShape && w.PoolSelector != nil) {
			continue
		}
		candidate := schema.GroupVersionKind{Group: group, Version: kind.version, Kind: kind.name}
		if served, err := scope.Serves(ctx, candidate); err != nil {
			return none, err
		} else if served {
			scope.Prefer(candidate)
			return WorkloadFacts{kind.name, kind.version}, nil
		}
	}
	if installed, err := scope.Serves(ctx, poolKind.WithVersion(string(legacy))); installed && w.Kind != "" {
		return none, typed.NotYet("this release of OpenYurt has no %s for these settings. Name another in kind, which keeps its last value", w.Kind)
	} else if err != nil {
		return none, err
	}
	return none, typed.NotInstalled("OpenYurt", "UnitedDeployment or YurtAppSet")
}

func (w *Workload) checkController(ctx context.Context, scope *typed.Scope) error {
	newest, err := scope.Serves(ctx, poolKind.WithVersion(string(converting)))
	if newest && w.Kind != YurtAppSet {
		return fmt.Errorf(`OpenYurt 1.7 has no controller for %s. Set kind = "YurtAppSet"`, w.Kind)
	}
	return err
}

// changedPools names the pools whose immutable fields differ. The live object may be nil.
func changedPools(live, declared *unstructured.Unstructured) (names []string) {
	if live == nil {
		return nil
	}
	for _, old := range object.Maps(live.Object, "spec", "topology", "pools") {
		for _, pool := range object.Maps(declared.Object, "spec", "topology", "pools") {
			if pool["name"] == old["name"] && (!reflect.DeepEqual(pool["nodeSelectorTerm"], old["nodeSelectorTerm"]) || !reflect.DeepEqual(pool["tolerations"], old["tolerations"])) {
				names = append(names, object.Text(pool, "name"))
			}
		}
	}
	return names
}
