package deletion

import (
	"context"
	"fmt"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/parallel"
)

// Contents is the metadata of the objects in a Namespace, or of a CRD's kind.
type Contents struct {
	Objects []*unstructured.Unstructured
	// Unlisted is true if there may be more objects, of kinds that the credentials may not list.
	Unlisted bool
}

// ContentsOf lists the objects in each given Namespace, and of each given CRD's kind. The result is keyed by the UID of
// the Namespace or CRD.
func ContentsOf(ctx context.Context, client *kube.Client, containers []*unstructured.Unstructured) (
	map[types.UID]Contents, error,
) {
	if len(containers) == 0 {
		return nil, nil
	}
	resources, err := client.ListableResources(ctx)
	if err != nil {
		return nil, err
	}
	var mutex sync.Mutex
	contents := map[types.UID]Contents{}
	err = parallel.Each(resources, func(resource kube.Resource) error {
		scopes := scopesOf(containers, resource)
		var namespaces []string
		for _, namespace := range scopes {
			namespaces = append(namespaces, namespace)
		}
		found, denied, err := client.ListInNamespaces(ctx, resource, namespaces, kube.ListOptions{MetadataOnly: true})
		if err != nil {
			return fmt.Errorf("listing %s: %w", resource.GroupKind(), err)
		}
		mutex.Lock()
		defer mutex.Unlock()
		for uid, namespace := range scopes {
			inside := contents[uid]
			inside.Unlisted = inside.Unlisted || slices.Contains(denied, namespace)
			for _, live := range found {
				isStored := live.GetUID() != "" // Computed objects, such as pod metrics, have no UID.
				if isStored && (namespace == metav1.NamespaceAll || namespace == live.GetNamespace()) {
					inside.Objects = append(inside.Objects, live)
				}
			}
			contents[uid] = inside
		}
		return nil
	})
	return contents, err
}

// scopesOf returns where each container may hold objects of a kind: in one namespace, or in all.
func scopesOf(containers []*unstructured.Unstructured, resource kube.Resource) map[types.UID]string {
	isEvent := resource.Kind == "Event" && object.IsBuiltInGroup(resource.Group)
	scopes := map[types.UID]string{}
	for _, container := range containers {
		switch definition, isCRD := object.ParseCRD(container); {
		case isCRD && definition.Kind == resource.GroupKind():
			scopes[container.GetUID()] = metav1.NamespaceAll
		case !isCRD && resource.Namespaced && !isEvent:
			scopes[container.GetUID()] = container.GetName()
		}
	}
	return scopes
}

// containedIn returns a function that reports whether an object is in the Namespace, or of the CRD's kind.
func containedIn(container *unstructured.Unstructured) func(object.ID) bool {
	if definition, ok := object.ParseCRD(container); ok {
		return func(id object.ID) bool { return id.GroupKind() == definition.Kind }
	}
	return func(id object.ID) bool { return id.Namespace == container.GetName() }
}
