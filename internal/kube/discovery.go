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

// NotServedError says that the server answered, and has no such kind.
type NotServedError struct{ Kind schema.GroupVersionKind }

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

// discovery asks only about the API groups in use, so its cost does not grow with the cluster's
// CRDs, and a broken aggregated API elsewhere does no harm.
type discovery struct {
	pages sync.Map // schema.GroupVersion to *discoveryPage
}

type discoveryPage struct {
	sync.Mutex
	asked     time.Time
	resources []metav1.APIResource
}

func (d *discovery) forget(gv schema.GroupVersion) { d.pages.Delete(gv) }

// served returns the resources of a group version. It asks the server unless the cached answer
// satisfies the caller, or another caller has asked in the meantime.
func (c *Client) served(ctx context.Context, gv schema.GroupVersion, satisfies func(metav1.APIResource) bool) ([]metav1.APIResource, error) {
	wanted := time.Now()
	stored, _ := c.discovery.pages.LoadOrStore(gv, &discoveryPage{})
	page := stored.(*discoveryPage)
	page.Lock()
	defer page.Unlock()
	if page.asked.After(wanted) || slices.ContainsFunc(page.resources, satisfies) {
		return page.resources, nil
	}
	asked := time.Now()
	var list metav1.APIResourceList
	if err := c.discover(ctx, apiPath(gv), &list); err != nil {
		return nil, err
	}
	page.asked = asked
	page.resources = slices.DeleteFunc(list.APIResources, func(r metav1.APIResource) bool { return strings.Contains(r.Name, "/") })
	return page.resources, nil
}

var coreV1 = schema.GroupVersion{Version: "v1"}

// discover leaves into empty if there is no such page. It believes a 404 only from a server that
// has the core API: a wrong address answers 404 to everything, and all objects would seem gone.
func (c *Client) discover(ctx context.Context, path string, into any) error {
	_, err := c.sendInto(ctx, into, func() *rest.Request { return c.rest.Get().AbsPath(path) })
	switch {
	case err == nil:
		return nil
	case !apierrors.IsNotFound(err):
		return err
	case path == apiPath(coreV1):
		return fmt.Errorf("%s is not a Kubernetes API server: it has no %s", c.rest.Get().URL().Host, path)
	default:
		_, err := c.served(ctx, coreV1, anyResource)
		return err
	}
}

func anyResource(metav1.APIResource) bool { return true }

func resourceIn(gv schema.GroupVersion, r metav1.APIResource) Resource {
	return Resource{GroupVersionKind: gv.WithKind(r.Kind), Plural: r.Name, Namespaced: r.Namespaced}
}

// Resolve finds a kind in exactly the version given.
func (c *Client) Resolve(ctx context.Context, kind schema.GroupVersionKind) (Resource, error) {
	matches := func(r metav1.APIResource) bool { return r.Kind == kind.Kind }
	resources, err := c.served(ctx, kind.GroupVersion(), matches)
	if err != nil {
		return Resource{}, err
	}
	if i := slices.IndexFunc(resources, matches); i >= 0 {
		return resourceIn(kind.GroupVersion(), resources[i]), nil
	}
	return Resource{}, &NotServedError{kind}
}

// ResolveAnyVersion finds a kind in the version given, if any, or else in the best one served.
func (c *Client) ResolveAnyVersion(ctx context.Context, kind schema.GroupVersionKind) (Resource, error) {
	if kind.Version != "" {
		if resource, err := c.Resolve(ctx, kind); !IsNotServed(err) {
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
	for _, version := range group.Versions { // in order of preference
		if resource, err := c.Resolve(ctx, kind.GroupKind().WithVersion(version.Version)); !IsNotServed(err) {
			return resource, err
		}
	}
	return Resource{}, &NotServedError{kind.GroupKind().WithVersion("")}
}

var coreGroup = metav1.APIGroup{Versions: []metav1.GroupVersionForDiscovery{{Version: "v1"}}}

// Find finds a kind as a user names it: the group may be left out where that is unambiguous.
func (c *Client) Find(ctx context.Context, kind schema.GroupKind) (Resource, error) {
	if builtIn, ok := object.BuiltInKind(kind.Kind); ok && (kind.Group == "" || kind.Group == builtIn.Group) {
		kind = builtIn
	} else if kind.Group == "" {
		return c.findInAnyGroup(ctx, kind.Kind)
	}
	return c.ResolveAnyVersion(ctx, kind.WithVersion(""))
}

func (c *Client) findInAnyGroup(ctx context.Context, kind string) (Resource, error) {
	resources, err := c.Listable(ctx)
	if err != nil {
		return Resource{}, err
	}
	resources = slices.DeleteFunc(resources, func(r Resource) bool { return !strings.EqualFold(r.Kind, kind) && r.Plural != kind })
	switch len(resources) {
	case 0:
		return Resource{}, &NotServedError{schema.GroupVersionKind{Kind: kind}}
	case 1:
		return resources[0], nil
	default:
		return Resource{}, fmt.Errorf("the kind %s could be %s or %s: add its group", kind, resources[0].GroupKind(), resources[1].GroupKind())
	}
}

// Listable returns every kind that can be listed, each in its best version. It passes over
// aggregated APIs that are down.
func (c *Client) Listable(ctx context.Context) ([]Resource, error) {
	var list metav1.APIGroupList
	if err := c.discover(ctx, "/apis", &list); err != nil {
		return nil, err
	}
	var mutex sync.Mutex
	var found []Resource
	err := parallel.Each(append(list.Groups, coreGroup), func(group metav1.APIGroup) error {
		seen := map[string]bool{}
		for _, version := range group.Versions {
			gv := schema.GroupVersion{Group: group.Name, Version: version.Version}
			resources, err := c.served(WithPatience(ctx, Brief), gv, func(metav1.APIResource) bool { return false })
			if err != nil && !apierrors.IsServiceUnavailable(err) {
				return err
			}
			mutex.Lock()
			for _, r := range resources {
				if !seen[r.Kind] && slices.Contains(r.Verbs, "list") {
					seen[r.Kind], found = true, append(found, resourceIn(gv, r))
				}
			}
			mutex.Unlock()
		}
		return nil
	})
	slices.SortFunc(found, func(a, b Resource) int { return strings.Compare(a.String(), b.String()) })
	return found, err
}
