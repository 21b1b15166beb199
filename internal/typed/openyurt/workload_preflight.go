package openyurt

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// Preflight chooses the kind of parent, and checks that the installed OpenYurt would carry out the spec.
func (w *Workload) Preflight(ctx context.Context, scope *typed.Scope) (WorkloadFacts, error) {
	kind, err := w.detectKind(ctx, scope)
	if err != nil {
		return WorkloadFacts{}, err
	}
	if err := checkHasController(ctx, scope, kind.Kind); err != nil {
		return WorkloadFacts{}, err
	}
	facts := WorkloadFacts{kind: kind}
	if kind.Version == workloadV1beta1 {
		err = w.preflightV1beta1(ctx, scope)
	} else {
		facts, err = w.preflightV1alpha1(ctx, scope, kind)
	}
	if err != nil || !scope.Wait {
		return facts, err
	}
	return facts, w.checkPoolsExist(ctx, scope, kind.Version)
}

// detectKind returns the first candidate kind that the cluster serves.
func (w *Workload) detectKind(ctx context.Context, scope *typed.Scope) (none schema.GroupVersionKind, _ error) {
	managers, err := typed.IgnoreForbidden(listManagers(ctx, scope))
	if err != nil {
		return none, err
	}
	for _, kind := range w.candidateKinds(len(managers) > 0) {
		served, err := scope.Serves(ctx, kind)
		if err != nil {
			return none, err
		}
		if served {
			scope.PreferVersion(kind)
			return kind, nil
		}
	}
	installed, err := scope.Serves(ctx, poolV1alpha1.kind()) // Every version of OpenYurt serves this.
	switch {
	case err != nil:
		return none, err
	case installed && w.Kind != "":
		return none, typed.NotYet("this version of OpenYurt has no %s that supports these arguments. "+
			"Set kind to another value. If you omit kind, it keeps its last value", w.Kind)
	default:
		return none, typed.NotInstalled("OpenYurt", "UnitedDeployment or YurtAppSet")
	}
}

// candidateKinds returns the kinds that can express the spec, in order of preference.
func (w *Workload) candidateKinds(hasYurtManager bool) []schema.GroupVersionKind {
	kinds := []schema.GroupVersionKind{parentKind(YurtAppSet, workloadV1beta1)}
	switch {
	case w.PoolSelector != nil:
		kinds = append(kinds, parentKind(YurtAppDaemon, workloadV1alpha1))
	case hasYurtManager:
		// Only yurt-app-manager has a controller for UnitedDeployment, but an upgrade leaves its CRD behind.
		kinds = append(kinds, parentKind(YurtAppSet, workloadV1alpha1))
	default:
		kinds = append(kinds, parentKind(UnitedDeployment, workloadV1alpha1), parentKind(YurtAppSet, workloadV1alpha1))
	}
	return filter(kinds, func(kind schema.GroupVersionKind) bool { return w.Kind == "" || w.Kind == kind.Kind })
}

// checkHasController rejects the kinds that OpenYurt 1.7 may serve, but has no controller for.
func checkHasController(ctx context.Context, scope *typed.Scope, kind string) error {
	isOpenYurt17, err := scope.Serves(ctx, poolV1beta2.kind())
	if isOpenYurt17 && kind != YurtAppSet {
		return fmt.Errorf(`OpenYurt 1.7 has no controller for %s. Set kind = "YurtAppSet"`, kind)
	}
	return err
}

func (w *Workload) preflightV1beta1(ctx context.Context, scope *typed.Scope) error {
	if err := w.checkPatchesTakeEffect(); err != nil {
		return err
	}
	if w.Template.isStatefulSet() {
		return checkStatefulSetSupport(ctx, scope)
	}
	return nil
}

// checkPatchesTakeEffect rejects a patch that a v1beta1 YurtAppSet would apply only in part. Build cannot
// do this, because a plan assumes v1beta1 even if the cluster has v1alpha1, where the patch works.
func (w *Workload) checkPatchesTakeEffect() error {
	template, err := w.Template.withSelector(w.Selector)
	if err != nil {
		return err
	}
	for _, name := range w.poolNames() {
		change, err := template.changeFor(name, w.Pools[name])
		if err != nil {
			return poolError(name, err)
		}
		if !change.takesEffect() {
			return poolError(name, errors.New("the patch removes a field or a list item, which a YurtAppSet would "+
				"silently keep. Remove it from the template instead, and add it in the pools that need it"))
		}
	}
	return nil
}

// preflightV1alpha1 finds the pools that must be recreated, and dry-runs the parent.
func (w *Workload) preflightV1alpha1(
	ctx context.Context, scope *typed.Scope, kind schema.GroupVersionKind,
) (WorkloadFacts, error) {
	facts := WorkloadFacts{kind: kind}
	document, err := w.buildParent(kind)
	if err != nil {
		return facts, err
	}
	parent := document.Object
	object.Normalize(parent)
	facts.expectedSpec = object.Map(parent.Object, "spec")

	live, err := scope.Get(ctx, w.parentID(kind.Kind))
	if err != nil || scope.IsBorrowed(live) {
		return facts, err
	}
	facts.recreatedPools = poolsToRecreate(live, parent)
	if err := w.checkRecreation(scope, facts); err != nil {
		return facts, err
	}
	return facts, w.dryRun(ctx, scope, parent, len(facts.recreatedPools) > 0)
}

// poolsToRecreate names the pools whose immutable fields differ. The live parent may be nil.
func poolsToRecreate(live, declared *unstructured.Unstructured) (names []string) {
	if live == nil {
		return nil
	}
	for _, before := range topologyOf(live) {
		for _, after := range topologyOf(declared) {
			differs := func(field string) bool { return !reflect.DeepEqual(before[field], after[field]) }
			if !differs("name") && (differs("nodeSelectorTerm") || differs("tolerations")) {
				names = append(names, object.String(after, "name"))
			}
		}
	}
	return names
}

// topologyOf returns the pools of a v1alpha1 parent.
func topologyOf(parent *unstructured.Unstructured) []typed.Fields {
	return object.Maps(parent.Object, "spec", "topology", "pools")
}

// checkRecreation warns about each pool that must be recreated, or fails if that would lose data.
func (w *Workload) checkRecreation(scope *typed.Scope, facts WorkloadFacts) error {
	for _, name := range facts.recreatedPools {
		reason := fmt.Sprintf("%s does not allow the tolerations or node selector term of the pool %s to change, "+
			"so that pool's workload must be deleted and recreated", facts.kind.Kind, name)
		if w.Template.createsPVCs() && !scope.AllowDataLoss {
			return typed.LosesData("pools", "%s, with empty PVCs", reason)
		}
		scope.Warn("A pool's workload will be recreated", "%s.", reason)
	}
	return nil
}

// checkPoolsExist fails if a pool does not exist. With a misspelt pool name, the apply would delete the Deployment
// or StatefulSet in the intended pool.
func (w *Workload) checkPoolsExist(ctx context.Context, scope *typed.Scope, version string) error {
	existing, err := listPools(ctx, scope, nil)
	if apierrors.IsForbidden(err) {
		return nil
	}
	if err != nil {
		return err
	}
	for _, name := range w.poolNames() {
		// A v1beta1 YurtAppSet skips a pool that does not exist. In v1alpha1, only the node selector term selects
		// the nodes.
		needsPool := version == workloadV1beta1 || len(w.Pools[name].NodeSelectorTerm) == 0
		if needsPool && !slices.Contains(existing, name) {
			return typed.NotYet("there is no NodePool %s. Check the name. "+
				"If another resource creates the pool, add depends_on", name)
		}
	}
	return nil
}

// listPools returns the names of the NodePools that have the labels.
func listPools(ctx context.Context, scope *typed.Scope, selector labels.Set) ([]string, error) {
	// This makes the scope list pools in their storage version, which needs no conversion webhook.
	if _, err := detectPoolAPIVersion(ctx, scope); err != nil && !typed.IsNotYet(err) {
		return nil, err
	}
	pools, err := scope.List(ctx, poolKind, kube.ListOptions{LabelSelector: selector.String(), MetadataOnly: true})
	return namesOf(pools), err
}
