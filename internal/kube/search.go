package kube

import (
	"context"
	"fmt"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/parallel"
)

// The core kinds that are used without discovery.
var (
	Claims     = Resource{coreV1.WithKind("PersistentVolumeClaim"), "persistentvolumeclaims", true}
	Namespaces = Resource{coreV1.WithKind("Namespace"), "namespaces", false}
	Pods       = Resource{coreV1.WithKind("Pod"), "pods", true}
)

// ListIn lists a kind in some namespaces, of which "" stands for all. It also returns those in which listing is denied.
func (c *Client) ListIn(ctx context.Context, resource Resource, namespaces []string, query Query) (
	found []*unstructured.Unstructured, denied []string, _ error,
) {
	namespaces = slices.Compact(slices.Sorted(slices.Values(namespaces)))
	wantsAll := slices.Contains(namespaces, metav1.NamespaceAll)
	if !resource.Namespaced && !wantsAll {
		return nil, nil, nil
	}
	if !resource.Namespaced {
		namespaces = namespaces[:1]
	} else if !wantsAll && len(namespaces) >= worthClusterWide {
		namespaces = slices.Insert(namespaces, 0, metav1.NamespaceAll)
	}
	for _, namespace := range namespaces {
		query.Namespace = namespace
		list, err := c.List(ctx, resource, query)
		switch {
		case apierrors.IsForbidden(err):
			denied = append(denied, namespace)
		case err != nil && !IsRejection(err):
			return nil, nil, err
		case namespace == metav1.NamespaceAll:
			isElsewhere := func(u *unstructured.Unstructured) bool {
				return !wantsAll && !slices.Contains(namespaces, u.GetNamespace())
			}
			return slices.DeleteFunc(list.Items, isElsewhere), nil, nil
		}
		found = append(found, list.Items...)
	}
	return found, denied, nil
}

// ListEveryKind is ListIn for all the kinds that we may list. It costs a request for each.
func (c *Client) ListEveryKind(ctx context.Context, namespaces []string, query Query) ([]*unstructured.Unstructured, error) {
	if len(namespaces) == 0 {
		return nil, nil
	}
	resources, err := c.Listable(ctx)
	if err != nil {
		return nil, err
	}
	var mutex sync.Mutex
	var all []*unstructured.Unstructured
	err = parallel.Each(resources, func(resource Resource) error {
		found, _, err := c.ListIn(WithPatience(ctx, Brief), resource, namespaces, query)
		if err != nil && !IsWebhookDown(err) { // A broken CRD of others' must not block every resource.
			return fmt.Errorf("listing %s: %w", resource.GroupKind(), err)
		}
		mutex.Lock()
		defer mutex.Unlock()
		all = append(all, found...)
		return nil
	})
	return all, err
}
