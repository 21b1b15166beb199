package kube

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/parallel"
)

// NotServedError means that discovery succeeded and the server does not have the kind.
type NotServedError struct {
	Kind schema.GroupVersionKind
}

func (e *NotServedError) Error() string {
	if e.Kind.Version == "" {
		return fmt.Sprintf("the cluster does not serve the kind %s", e.Kind.GroupKind())
	}
	return fmt.Sprintf("the cluster does not serve the kind %s in %s", e.Kind.Kind, e.Kind.GroupVersion())
}

// IsNotServed reports whether err is a NotServedError.
func IsNotServed(err error) bool {
	_, ok := errors.AsType[*NotServedError](err)
	return ok
}

var coreGroup = metav1.APIGroup{Versions: []metav1.GroupVersionForDiscovery{{Version: "v1"}}}

// Resolve returns the resource for a kind in exactly the given version.
func (c *Client) Resolve(ctx context.Context, kind schema.GroupVersionKind) (Resource, error) {
	matches := func(r metav1.APIResource) bool { return r.Kind == kind.Kind }
	resources, err := c.servedResources(ctx, kind.GroupVersion(), matches)
	if err != nil {
		return Resource{}, err
	}
	i := slices.IndexFunc(resources, matches)
	if i < 0 {
		return Resource{}, &NotServedError{kind}
	}
	return newResource(kind.GroupVersion(), resources[i]), nil
}

// ResolveAnyVersion returns the resource for a kind in the given version. If that version is empty
// or not served, it uses the server's most preferred version that has the kind.
func (c *Client) ResolveAnyVersion(ctx context.Context, kind schema.GroupVersionKind) (Resource, error) {
	if kind.Version != "" {
		resource, err := c.Resolve(ctx, kind)
		if !IsNotServed(err) {
			return resource, err
		}
	}
	group := coreGroup
	if kind.Group != "" {
		group = metav1.APIGroup{}
		if err := c.discover(ctx, "/apis/"+kind.Group, &group); err != nil {
			return Resource{}, err
		}
	}
	for _, version := range group.Versions { // The server lists them in order of preference.
		resource, err := c.Resolve(ctx, kind.GroupKind().WithVersion(version.Version))
		if !IsNotServed(err) {
			return resource, err
		}
	}
	return Resource{}, &NotServedError{kind.GroupKind().WithVersion("")}
}

// FindKind returns the resource for a kind that a user typed. The group may be omitted if the kind is
// built in or only one group has it.
func (c *Client) FindKind(ctx context.Context, kind schema.GroupKind) (Resource, error) {
	builtIn, ok := object.BuiltInKind(kind.Kind)
	if ok && (kind.Group == "" || kind.Group == builtIn.Group) {
		return c.ResolveAnyVersion(ctx, builtIn.WithVersion(""))
	}
	if kind.Group == "" {
		return c.findInAnyGroup(ctx, kind.Kind)
	}
	return c.ResolveAnyVersion(ctx, kind.WithVersion(""))
}

func (c *Client) findInAnyGroup(ctx context.Context, kind string) (Resource, error) {
	resources, err := c.ListableResources(ctx)
	if err != nil {
		return Resource{}, err
	}
	matches := slices.DeleteFunc(resources, func(r Resource) bool {
		return !strings.EqualFold(r.Kind, kind) && r.Plural != kind
	})
	switch len(matches) {
	case 0:
		return Resource{}, &NotServedError{schema.GroupVersionKind{Kind: kind}}
	case 1:
		return matches[0], nil
	default:
		return Resource{}, fmt.Errorf("the kind %s could be %s or %s: add its group",
			kind, matches[0].GroupKind(), matches[1].GroupKind())
	}
}

// ListableResources returns every resource that supports the list verb, each in its preferred version.
// It skips aggregated APIs that are unavailable.
func (c *Client) ListableResources(ctx context.Context) ([]Resource, error) {
	var list metav1.APIGroupList
	if err := c.discover(ctx, "/apis", &list); err != nil {
		return nil, err
	}
	ctx = WithRetryPolicy(ctx, ShortRetry)
	all, err := parallel.FlatMap(append(list.Groups, coreGroup), func(group metav1.APIGroup) ([]Resource, error) {
		return c.listableInGroup(ctx, group)
	})
	slices.SortFunc(all, func(a, b Resource) int { return strings.Compare(a.String(), b.String()) })
	return all, err
}

func (c *Client) listableInGroup(ctx context.Context, group metav1.APIGroup) ([]Resource, error) {
	var listable []Resource
	seen := map[string]bool{}
	for _, version := range group.Versions {
		gv := schema.GroupVersion{Group: group.Name, Version: version.Version}
		resources, err := c.servedResources(ctx, gv, noResource)
		if err != nil && !apierrors.IsServiceUnavailable(err) {
			return listable, err
		}
		for _, resource := range resources {
			if !seen[resource.Kind] && slices.Contains(resource.Verbs, "list") {
				seen[resource.Kind] = true
				listable = append(listable, newResource(gv, resource))
			}
		}
	}
	return listable, nil
}

func newResource(gv schema.GroupVersion, r metav1.APIResource) Resource {
	return Resource{GroupVersionKind: gv.WithKind(r.Kind), Plural: r.Name, Namespaced: r.Namespaced}
}

// discoveryEntry caches the resources of one group version. Only the groups in use are discovered, so
// the cost does not grow with the number of CRDs, and an unrelated broken aggregated API does no harm.
type discoveryEntry struct {
	sync.Mutex
	requestedAt time.Time
	resources   []metav1.APIResource
}

// servedResources returns the resources of a group version, without subresources. It uses the cached list if isWanted
// matches a resource in it, or if another goroutine refreshed the list after this call began.
func (c *Client) servedResources(
	ctx context.Context, gv schema.GroupVersion, isWanted func(metav1.APIResource) bool,
) ([]metav1.APIResource, error) {
	calledAt := time.Now()
	stored, _ := c.discovery.LoadOrStore(gv, &discoveryEntry{})
	entry := stored.(*discoveryEntry)
	entry.Lock()
	defer entry.Unlock()
	if entry.requestedAt.After(calledAt) || slices.ContainsFunc(entry.resources, isWanted) {
		return entry.resources, nil
	}
	requestedAt := time.Now()
	var list metav1.APIResourceList
	if err := c.discover(ctx, apiPath(gv), &list); err != nil {
		return nil, err
	}
	entry.requestedAt = requestedAt
	entry.resources = slices.DeleteFunc(list.APIResources, isSubresource)
	return entry.resources, nil
}

func anyResource(metav1.APIResource) bool { return true }

func noResource(metav1.APIResource) bool { return false }

func isSubresource(r metav1.APIResource) bool { return strings.Contains(r.Name, "/") }

// discover decodes a discovery document into the given value, and leaves the value unchanged after a 404. It trusts a
// 404 only from a server that has the core API. A wrong address returns 404 for every path, and every object would then
// appear to be deleted.
func (c *Client) discover(ctx context.Context, path string, into any) error {
	_, err := c.sendInto(ctx, into, func() *rest.Request { return c.rest.Get().AbsPath(path) })
	if !apierrors.IsNotFound(err) {
		return err
	}
	if path == apiPath(coreV1) {
		host := c.rest.Get().URL().Host
		return fmt.Errorf("%s is not a Kubernetes API server: it has no %s; %s", host, path, checkAddress)
	}
	_, err = c.servedResources(ctx, coreV1, anyResource)
	return err
}
