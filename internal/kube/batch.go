package kube

import (
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubewright/terraform-provider-kubewright/internal/parallel"
)

// minNamespacesForClusterWideList is the number of namespaces from which one cluster-wide list is
// cheaper than a list in each namespace.
const minNamespacesForClusterWideList = 4

// Target is an object to read or watch.
type Target struct {
	Ref
	// Selector is an optional label selector that is expected to match the object.
	// Targets with the same selector can share one list or watch.
	Selector string
}

// batch is a set of targets that one list request can cover.
type batch struct {
	resource  Resource
	namespace string
	selector  string
	targets   []Target
	// hasFallback means that the batch spans several namespaces, and will be split by namespace if
	// the cluster-wide list is denied.
	hasFallback bool
}

func newBatch(targets []Target) batch {
	first := targets[0]
	return batch{resource: first.Resource, namespace: first.Namespace, selector: first.Selector, targets: targets}
}

// forEachBatch groups targets by resource, selector and namespace, and visits the batches in parallel.
// If a group spans many namespaces, it first tries the whole group as one cluster-wide batch.
func forEachBatch(targets []Target, visit func(batch) error) error {
	type key struct {
		resource Resource
		selector string
	}
	groups := parallel.GroupBy(targets, func(t Target) key { return key{t.Resource, t.Selector} })
	return parallel.Each(groups, func(group []Target) error {
		byNamespace := parallel.GroupBy(group, func(t Target) string { return t.Namespace })
		if len(byNamespace) >= minNamespacesForClusterWideList {
			clusterWide := newBatch(group)
			clusterWide.namespace = metav1.NamespaceAll
			clusterWide.hasFallback = true
			if err := visit(clusterWide); !isListDenied(err) {
				return err
			}
		}
		return parallel.Each(byNamespace, func(targets []Target) error { return visit(newBatch(targets)) })
	})
}

func isListDenied(err error) bool {
	return apierrors.IsForbidden(err) || apierrors.IsMethodNotSupported(err)
}
