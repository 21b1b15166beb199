package kube

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"

	"github.com/kubewright/terraform-provider-kubewright/internal/parallel"
)

const (
	pageSize       = 500
	acceptMetadata = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json"
)

// ListOptions selects the objects of one resource to list.
type ListOptions struct {
	// Namespace is empty for all namespaces.
	Namespace     string
	LabelSelector string
	FieldSelector string
	MetadataOnly  bool
	// Limit stops the list once it has this many objects. Zero means no limit.
	Limit int
}

// List is the result of a list request.
type List struct {
	Items []*unstructured.Unstructured
	// Truncated means that the limit was reached and more objects may exist.
	Truncated       bool
	ResourceVersion string
}

func (l List) byRef(resource Resource) map[Ref]*unstructured.Unstructured {
	items := make(map[Ref]*unstructured.Unstructured, len(l.Items))
	for _, item := range l.Items {
		items[resource.At(item.GetNamespace(), item.GetName())] = item
	}
	return items
}

// List reads all the pages of a list. The list is empty if the server no longer serves the kind.
func (c *Client) List(ctx context.Context, resource Resource, query ListOptions) (List, error) {
	var list List
	var continueToken string
	for {
		page, err := c.readPage(ctx, resource, query, continueToken)
		switch {
		case c.isConfirmedNotFound(ctx, resource, err):
			return List{}, nil
		case continueToken != "" && apierrors.IsResourceExpired(err):
			// The server compacted the resource version of the earlier pages, so start again.
			list = List{}
			continueToken = ""
			continue
		case err != nil:
			return List{}, err
		}
		for _, content := range page.Items {
			item := &unstructured.Unstructured{Object: content}
			item.SetGroupVersionKind(resource.GroupVersionKind) // Lists of built-in kinds omit it from their items.
			list.Items = append(list.Items, item)
		}
		list.ResourceVersion = page.Metadata.ResourceVersion
		continueToken = page.Metadata.Continue
		if continueToken == "" || (query.Limit > 0 && len(list.Items) >= query.Limit) {
			list.Truncated = continueToken != ""
			return list, nil
		}
	}
}

type listPage struct {
	Metadata metav1.ListMeta  `json:"metadata"`
	Items    []map[string]any `json:"items"`
}

func (c *Client) readPage(
	ctx context.Context, resource Resource, query ListOptions, continueToken string,
) (listPage, error) {
	var page listPage
	_, err := c.sendInto(ctx, &page, func() *rest.Request {
		request := c.listRequest(resource, query).Param("limit", strconv.Itoa(cmp.Or(query.Limit, pageSize)))
		if continueToken != "" {
			request = request.Param("continue", continueToken)
		}
		if query.MetadataOnly {
			request = request.SetHeader("Accept", acceptMetadata)
		}
		return request
	})
	return page, err
}

// listRequest returns the part of a request that lists and watches share.
func (c *Client) listRequest(resource Resource, query ListOptions) *rest.Request {
	request := resource.collectionRequest(c.rest.Get(), query.Namespace)
	if query.LabelSelector != "" {
		request = request.Param("labelSelector", query.LabelSelector)
	}
	if query.FieldSelector != "" {
		request = request.Param("fieldSelector", query.FieldSelector)
	}
	return request
}

// ListInNamespaces lists a resource in several namespaces, where "" means all namespaces and the cluster scope.
// It also returns the namespaces in which listing is forbidden. Any other rejection counts as an empty list.
func (c *Client) ListInNamespaces(
	ctx context.Context, resource Resource, namespaces []string, query ListOptions,
) (found []*unstructured.Unstructured, denied []string, _ error) {
	for _, namespace := range namespacesToList(resource, namespaces) {
		query.Namespace = namespace
		list, err := c.List(ctx, resource, query)
		switch {
		case apierrors.IsForbidden(err):
			denied = append(denied, namespace)
		case err != nil && !IsRejection(err):
			return nil, nil, err
		case namespace == metav1.NamespaceAll:
			return filterByNamespace(list.Items, namespaces), nil, nil
		default:
			found = append(found, list.Items...)
		}
	}
	return found, denied, nil
}

// namespacesToList returns the namespaces in the order to try them. A cluster-wide list comes first,
// because the other lists are unnecessary if it succeeds.
func namespacesToList(resource Resource, namespaces []string) []string {
	namespaces = slices.Compact(slices.Sorted(slices.Values(namespaces)))
	wantsAll := slices.Contains(namespaces, metav1.NamespaceAll)
	switch {
	case !resource.Namespaced && wantsAll:
		return []string{metav1.NamespaceAll}
	case !resource.Namespaced:
		return nil
	case !wantsAll && len(namespaces) >= minNamespacesForClusterWideList:
		return slices.Insert(namespaces, 0, metav1.NamespaceAll)
	default:
		return namespaces
	}
}

func filterByNamespace(items []*unstructured.Unstructured, namespaces []string) []*unstructured.Unstructured {
	if slices.Contains(namespaces, metav1.NamespaceAll) {
		return items
	}
	return slices.DeleteFunc(items, func(u *unstructured.Unstructured) bool {
		return !slices.Contains(namespaces, u.GetNamespace())
	})
}

// ListAllKinds lists the objects of every kind that the user may list in the namespaces.
// It is expensive: it sends at least one request for each kind.
func (c *Client) ListAllKinds(
	ctx context.Context, namespaces []string, query ListOptions,
) ([]*unstructured.Unstructured, error) {
	if len(namespaces) == 0 {
		return nil, nil
	}
	resources, err := c.ListableResources(ctx)
	if err != nil {
		return nil, err
	}
	ctx = WithRetryPolicy(ctx, ShortRetry)
	return parallel.FlatMap(resources, func(resource Resource) ([]*unstructured.Unstructured, error) {
		found, _, err := c.ListInNamespaces(ctx, resource, namespaces, query)
		// An unrelated CRD with a broken conversion webhook must not block every Terraform resource.
		if err != nil && !IsWebhookDown(err) {
			return nil, fmt.Errorf("listing %s: %w", resource.GroupKind(), err)
		}
		return found, nil
	})
}
