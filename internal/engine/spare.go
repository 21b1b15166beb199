package engine

import (
	"context"
	"fmt"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/parallel"
)

// spared returns the Namespaces and CRDs whose deletion would take along an object that is kept,
// still declared, or not ours, with the names of those objects.
func (r *run) spared(ctx context.Context, tasks []*task, staying []object.ID) (map[*task]string, error) {
	doomed := map[object.ID]bool{}
	var containers []*task
	for _, t := range filter(tasks, func(t *task) bool { return t.live != nil && !t.isTerminating() }) {
		if !r.owns(t) || r.keeps(t.live) {
			staying = append(staying, t.ref.ID())
			continue
		}
		doomed[t.ref.ID()] = true
		if stageOf(t.id.GroupKind()) == stageContainers {
			containers = append(containers, t)
		}
	}
	kept, err := r.contentsOf(ctx, containers, keepLabel)
	if err != nil {
		return nil, fmt.Errorf("looking for kept objects: %w", err)
	}
	for _, live := range kept {
		if id := object.IDOf(live); !doomed[id] && live.GetDeletionTimestamp() == nil && len(live.GetOwnerReferences()) == 0 {
			staying = append(staying, id)
		}
	}
	slices.SortFunc(staying, object.ID.Compare)
	staying = slices.Compact(staying)

	spared := map[*task]string{}
	for _, container := range containers {
		holds := container.holds()
		if held := slices.DeleteFunc(slices.Clone(staying), func(id object.ID) bool { return !holds(id) }); len(held) > 0 {
			spared[container] = object.Enumerate(held)
		}
	}
	return spared, nil
}

// holds returns the test for the objects in a Namespace, or of a CRD's kind.
func (t *task) holds() func(object.ID) bool {
	if definition, ok := object.DefinitionIn(t.live); ok {
		return func(id object.ID) bool { return id.GroupKind() == definition.Kind }
	}
	return func(id object.ID) bool { return id.Namespace == t.id.Name }
}

// contentsOf returns the metadata of at least the selected objects in some Namespaces and CRDs,
// as far as we may list them.
func (r *run) contentsOf(ctx context.Context, containers []*task, selector string) ([]*unstructured.Unstructured, error) {
	if len(containers) == 0 {
		return nil, nil
	}
	resources, err := r.client.Listable(ctx)
	if err != nil {
		return nil, err
	}
	var namespaces []string
	defined := map[string]bool{}
	for _, t := range containers {
		if definition, ok := object.DefinitionIn(t.live); ok {
			defined[definition.Kind.String()] = true
		} else {
			namespaces = append(namespaces, t.id.Name)
		}
	}

	var mutex sync.Mutex
	var contents []*unstructured.Unstructured
	err = parallel.Each(resources, func(resource kube.Resource) error {
		found, err := r.listWithin(ctx, resource, selector, namespaces, defined[resource.GroupKind().String()])
		mutex.Lock()
		defer mutex.Unlock()
		contents = append(contents, found...)
		return err
	})
	return contents, err
}

// listWithin lists a kind in some namespaces, or in all: one request for all is also cheaper than several, if it is allowed.
func (r *run) listWithin(ctx context.Context, resource kube.Resource, selector string, namespaces []string, all bool) (found []*unstructured.Unstructured, _ error) {
	if !resource.Namespaced {
		namespaces = nil
	}
	if all || len(namespaces) > 1 {
		namespaces = slices.Concat([]string{metav1.NamespaceAll}, namespaces)
	}
	for _, namespace := range namespaces {
		list, err := r.client.List(ctx, resource, kube.Query{Namespace: namespace, LabelSelector: selector, MetadataOnly: true})
		if err != nil && !kube.IsRejection(err) {
			return nil, fmt.Errorf("listing %s: %w", resource.GroupKind(), err)
		}
		if found = append(found, list.Items...); namespace == metav1.NamespaceAll && !apierrors.IsForbidden(err) {
			break
		}
	}
	return found, nil
}
