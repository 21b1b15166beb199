package journal

import (
	"context"
	"fmt"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/parallel"
)

// Find returns the live objects that journal entries stand for. It skips the kinds that are not served,
// and those that the credentials may not read.
func Find(ctx context.Context, client *kube.Client, entries ...object.ID) ([]*unstructured.Unstructured, error) {
	var mutex sync.Mutex
	var found []*unstructured.Unstructured
	err := parallel.Each(entries, func(entry object.ID) error {
		objects, err := findOne(ctx, client, entry)
		if err != nil && !kube.IsNotServed(err) && !apierrors.IsForbidden(err) {
			return fmt.Errorf("looking for %s, which an earlier apply may have left: %w", entry, err)
		}
		mutex.Lock()
		defer mutex.Unlock()
		found = append(found, objects...)
		return nil
	})
	return found, err
}

func findOne(ctx context.Context, client *kube.Client, entry object.ID) ([]*unstructured.Unstructured, error) {
	resource, err := client.ResolveAnyVersion(ctx, entry.GroupKind().WithVersion(""))
	if err != nil {
		return nil, err
	}
	if entry.Name != Wildcard {
		live, err := client.Get(ctx, resource.At(entry.Namespace, entry.Name))
		if live == nil {
			return nil, err
		}
		return []*unstructured.Unstructured{live}, nil
	}
	query := kube.ListOptions{LabelSelector: ownership.Label}
	if entry.Namespace != Wildcard {
		query.Namespace = entry.Namespace
	}
	list, err := client.List(ctx, resource, query)
	return list.Items, err
}
