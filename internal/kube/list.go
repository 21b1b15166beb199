package kube

import (
	"cmp"
	"context"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
)

const pageSize = 500

// Query selects objects of one kind.
type Query struct {
	// Namespace is empty for all namespaces.
	Namespace     string
	LabelSelector string
	FieldSelector string
	MetadataOnly  bool
	// Limit, unless zero, is the most that are worth reading.
	Limit int
}

// List is the answer to a Query.
type List struct {
	Items []*unstructured.Unstructured
	// Truncated says that the limit cut the list short.
	Truncated       bool
	ResourceVersion string
}

func (q Query) on(request *rest.Request) *rest.Request {
	if q.LabelSelector != "" {
		request = request.Param("labelSelector", q.LabelSelector)
	}
	if q.FieldSelector != "" {
		request = request.Param("fieldSelector", q.FieldSelector)
	}
	return request
}

// List reads page by page.
func (c *Client) List(ctx context.Context, resource Resource, query Query) (List, error) {
	var list List
	for next := ""; ; {
		var page struct {
			Metadata metav1.ListMeta  `json:"metadata"`
			Items    []map[string]any `json:"items"`
		}
		_, err := c.sendInto(ctx, &page, func() *rest.Request {
			request := query.on(resource.collection(c.rest.Get(), query.Namespace)).Param("limit", strconv.Itoa(cmp.Or(query.Limit, pageSize)))
			if next != "" {
				request = request.Param("continue", next)
			}
			if query.MetadataOnly {
				request = request.SetHeader("Accept", "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json")
			}
			return request
		})
		switch {
		case c.isAbsence(ctx, resource, err):
			return List{}, nil
		case next != "" && apierrors.IsResourceExpired(err): // The server has compacted the version that we were reading.
			list, next = List{}, ""
			continue
		case err != nil:
			return List{}, err
		}
		for _, content := range page.Items {
			item := &unstructured.Unstructured{Object: content}
			item.SetGroupVersionKind(resource.GroupVersionKind) // Items of built-in kinds leave it out.
			list.Items = append(list.Items, item)
		}
		next, list.ResourceVersion = page.Metadata.Continue, page.Metadata.ResourceVersion
		if next == "" || (query.Limit > 0 && len(list.Items) >= query.Limit) {
			list.Truncated = next != ""
			return list, nil
		}
	}
}
