// Package openyurt manages OpenYurt's node pools, and workloads that run in several pools. It supports
// yurt-app-manager 0.6 and OpenYurt up to 1.7.
//
// Pool is the reconciler for a NodePool and the membership of its nodes. Workload is the reconciler for a
// UnitedDeployment, YurtAppSet or YurtAppDaemon. That object is called the parent, and the Deployment or
// StatefulSet that OpenYurt creates from it in each pool is called a child.
package openyurt

import (
	"context"
	"encoding/json"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

const group = "apps.openyurt.io"

var poolKind = schema.GroupKind{Group: group, Kind: "NodePool"}

// The labels on nodes.
const (
	// poolLabel names the pool that a node is in, in every version of OpenYurt.
	poolLabel = "apps.openyurt.io/nodepool"
	// desiredPoolLabel asks the v1alpha1 controller to put a node in a pool. The controller then sets poolLabel.
	desiredPoolLabel = "apps.openyurt.io/desired-nodepool"
	edgeWorkerLabel  = "openyurt.io/is-edge-worker"
)

// poolAPIVersion is the storage version of NodePool, which identifies the installed version of OpenYurt.
// Pools must be read and written in that version, because a conversion loses fields.
type poolAPIVersion string

const (
	// poolV1alpha1 is yurt-app-manager and OpenYurt 1.3, where a node joins a pool with desiredPoolLabel.
	poolV1alpha1 poolAPIVersion = "v1alpha1"
	// poolV1beta1 is OpenYurt 1.4 to 1.6, whose webhook never lets a node leave its pool.
	poolV1beta1 poolAPIVersion = "v1beta1"
	// poolV1beta2 is OpenYurt 1.7, which reconfigures the host when a node joins or leaves an Edge pool.
	poolV1beta2 poolAPIVersion = "v1beta2"
)

// detectPoolAPIVersion reads the version from the CRD, and makes the scope read pools in that version.
func detectPoolAPIVersion(ctx context.Context, scope *typed.Scope) (poolAPIVersion, error) {
	versions, err := scope.CRDVersions(ctx, "nodepools."+group)
	if err != nil {
		return "", err
	}
	for _, version := range versions {
		if version["storage"] == true {
			storage := poolAPIVersion(object.String(version, "name"))
			scope.PreferVersion(storage.kind())
			return storage, nil
		}
	}
	return "", typed.NotYet("OpenYurt is not installed, or these credentials may not read the NodePool CRD. " +
		"If another resource installs OpenYurt, add depends_on")
}

func (v poolAPIVersion) kind() schema.GroupVersionKind { return poolKind.WithVersion(string(v)) }

// joinLabel returns the label to set on a node so that it joins a pool.
func (v poolAPIVersion) joinLabel() string {
	if v == poolV1alpha1 {
		return desiredPoolLabel
	}
	return poolLabel
}

// inPool returns a predicate for the nodes that are in the pool, or have been labelled to join it.
func (v poolAPIVersion) inPool(pool string) nodePredicate {
	return func(node *unstructured.Unstructured) bool {
		return node.GetLabels()[poolLabel] == pool || node.GetLabels()[v.joinLabel()] == pool
	}
}

// memberSelector returns the label selector for the nodes that have been labelled to join the pool.
func (v poolAPIVersion) memberSelector(pool string) string { return v.joinLabel() + "=" + pool }

func namesOf(objects []*unstructured.Unstructured) (names []string) {
	for _, live := range objects {
		names = append(names, live.GetName())
	}
	return names
}

// filter returns a new slice with the items that match.
func filter[T any](items []T, matches func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !matches(item) })
}

// encode marshals a value that came from JSON, which cannot fail.
func encode(value any) []byte {
	data, _ := json.Marshal(value)
	return data
}
