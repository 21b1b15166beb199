package openyurt

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// The kinds of parent. A parent is the object from which OpenYurt creates a Deployment or StatefulSet, called a
// child, in each pool.
const (
	UnitedDeployment = "UnitedDeployment"
	YurtAppSet       = "YurtAppSet"
	YurtAppDaemon    = "YurtAppDaemon"
)

// The API versions of parents.
const (
	// workloadV1alpha1 has all three kinds. Its YurtAppSet has the same fields as UnitedDeployment.
	workloadV1alpha1 = "v1alpha1"
	// workloadV1beta1 has only YurtAppSet, which OpenYurt 1.5 redesigned.
	workloadV1beta1 = "v1beta1"
)

func parentKind(kind, version string) schema.GroupVersionKind {
	return schema.GroupVersionKind{Group: group, Version: version, Kind: kind}
}

// Workload is the spec of a Deployment or StatefulSet in each of several pools. It implements typed.Reconciler.
type Workload struct {
	typed.Meta
	// Kind is the kind of the parent. If it is empty, Preflight chooses a kind.
	Kind     string
	Selector map[string]string
	Template Template
	// Pools holds the settings for each pool, by its name. It is nil if PoolSelector is set.
	Pools map[string]Placement
	// PoolSelector selects NodePools by their labels.
	PoolSelector         map[string]string
	RevisionHistoryLimit *int64
}

// Placement is how the workload runs in one pool.
type Placement struct {
	// Replicas defaults to the template's replicas.
	Replicas    *int64
	Tolerations []corev1.Toleration
	// NodeSelectorTerm defaults to the nodes of the pool.
	NodeSelectorTerm []corev1.NodeSelectorRequirement
	// Images overrides the template's images, by container name.
	Images map[string]string
	// Patch is a strategic merge patch for the pool's child.
	Patch typed.Fields
}

// WorkloadFacts is the result of a Workload's Preflight.
type WorkloadFacts struct {
	// kind is a kind of parent for which the installed OpenYurt has a controller.
	kind schema.GroupVersionKind
	// expectedSpec is the spec that the API server must store in full. It is set only for v1alpha1,
	// whose CRDs and webhooks silently drop fields.
	expectedSpec typed.Fields
	// recreatedPools names the pools whose tolerations or node selector term change. Both are immutable in
	// v1alpha1.
	recreatedPools []string
}

// WorkloadStatus describes the parent and its children.
type WorkloadStatus struct {
	Kind          string
	ReadyReplicas int64
	// Children holds the name of each child, by the name of its pool.
	Children map[string]string
}

var (
	_ typed.Reconciler[WorkloadFacts, WorkloadStatus] = (*Workload)(nil)
	_ typed.PreApplier[WorkloadFacts]                 = (*Workload)(nil)
)

// Main implements typed.Reconciler.
func (w *Workload) Main() object.ID { return w.parentID(w.Kind) }

func (w *Workload) parentID(kind string) object.ID {
	return w.ID(schema.GroupKind{Group: group, Kind: kind}, w.Name)
}

func (w *Workload) poolNames() []string { return slices.Sorted(maps.Keys(w.Pools)) }

func (w *Workload) replicasIn(pool string) int64 {
	if replicas := w.Pools[pool].Replicas; replicas != nil {
		return *replicas
	}
	return w.Template.replicas()
}

// CanUseKind reports whether a kind of parent can choose pools as the spec does, by name or by selector.
func (w *Workload) CanUseKind(kind string) bool {
	switch kind {
	case YurtAppSet:
		return true
	case YurtAppDaemon:
		return w.PoolSelector != nil
	default:
		return w.PoolSelector == nil
	}
}

// ValidatePoolChange fails if changing from w to the given pools or pool selector may delete a StatefulSet with
// PVCs. The PVCs would be stranded, because a later StatefulSet in the same pool gets another name.
func (w *Workload) ValidatePoolChange(pools []string, selector map[string]string) error {
	const consequence = "whose StatefulSet would be deleted. If the pool is added again, it starts with empty PVCs"
	if !w.Template.createsPVCs() {
		return nil
	}
	if w.PoolSelector != nil && !maps.Equal(w.PoolSelector, selector) {
		return typed.LosesData("pool_selector", "this change may remove a pool, %s", consequence)
	}
	for _, name := range w.poolNames() {
		if !slices.Contains(pools, name) {
			return typed.LosesData("pools", "this change removes the pool %s, %s", name, consequence)
		}
	}
	return nil
}

// poolError attributes an error to one entry of the pools argument.
func poolError(pool string, err error) error {
	return typed.InvalidArgument("pools", "%s: %w", pool, err)
}
