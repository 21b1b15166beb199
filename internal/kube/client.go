// Package kube talks to one API server about objects of any kind. It finds kinds by discovery,
// rides out passing faults, and reads and watches many objects in few requests. It holds no
// policy: what to write or delete is the engine's business.
package kube

import (
	"context"
	"encoding/json"
	"fmt"
	"path"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// Client is safe for concurrent use, and is meant to be shared: it caches discovery.
type Client struct {
	config    *rest.Config
	rest      *rest.RESTClient
	discovery discovery
	// answered is set once the server has replied to anything.
	answered atomic.Bool

	probe     sync.Once
	reachable bool
}

// NewClient opens no connection.
func NewClient(config *rest.Config) (*Client, error) {
	config = rest.CopyConfig(config)
	config.QPS = -1 // The server's priority and fairness sets the pace.
	config.WarningHandlerWithContext = rest.NoWarnings{}
	client, err := rest.UnversionedRESTClientFor(dynamic.ConfigFor(config))
	if err != nil {
		return nil, err
	}
	return &Client{config: config, rest: client}, nil
}

// Config returns the connection's settings, for libraries that make their own clients.
func (c *Client) Config() *rest.Config { return rest.CopyConfig(c.config) }

// Reachable asks once, briefly, whether the server answers: for work that a plan can do without.
func (c *Client) Reachable(ctx context.Context) bool {
	c.probe.Do(func() {
		ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
		defer cancel()
		c.reachable = c.answered.Load() || c.rest.Get().AbsPath("/api").MaxRetries(0).Do(ctx).Error() == nil
	})
	return c.reachable
}

// Resource is a kind as the server serves it in one version.
type Resource struct {
	schema.GroupVersionKind
	Plural     string
	Namespaced bool
}

// Ref is the address of one object.
type Ref struct {
	Resource
	Namespace, Name string
}

// At returns the address of an object, dropping the namespace if the kind has none.
func (r Resource) At(namespace, name string) Ref {
	if !r.Namespaced {
		namespace = ""
	}
	return Ref{Resource: r, Namespace: namespace, Name: name}
}

// ID returns the identity of the object.
func (r Ref) ID() object.ID {
	return object.ID{Group: r.Group, Kind: r.Kind, Namespace: r.Namespace, Name: r.Name}
}

func apiPath(gv schema.GroupVersion) string {
	if gv.Group == "" {
		return path.Join("/api", gv.Version)
	}
	return path.Join("/apis", gv.Group, gv.Version)
}

func (r Resource) collection(request *rest.Request, namespace string) *rest.Request {
	return request.AbsPath(apiPath(r.GroupVersion())).NamespaceIfScoped(namespace, r.Namespaced && namespace != "").Resource(r.Plural)
}

func (r Ref) address(request *rest.Request) *rest.Request {
	return r.collection(request, r.Namespace).Name(r.Name)
}

// Get returns nil, and no error, only if the object does not exist.
func (c *Client) Get(ctx context.Context, ref Ref) (*unstructured.Unstructured, error) {
	reply, err := c.send(ctx, func() *rest.Request { return ref.address(c.rest.Get()) })
	if c.isAbsence(ctx, ref.Resource, err) {
		return nil, nil
	}
	return reply.Object, err
}

// isAbsence tells the server's own "not found" from a 404 by a proxy or a server still starting.
func (c *Client) isAbsence(ctx context.Context, resource Resource, err error) bool {
	if !apierrors.IsNotFound(err) {
		return false
	}
	if !apierrors.IsUnexpectedServerError(err) {
		return true
	}
	c.discovery.forget(resource.GroupVersion())
	_, err = c.ResolveAnyVersion(ctx, resource.GroupKind().WithVersion(""))
	return IsNotServed(err)
}

// Reply is the server's answer to a write.
type Reply struct {
	Object   *unstructured.Unstructured
	Warnings []string
}

// WriteOptions are the parameters of a write.
type WriteOptions struct {
	Manager string
	DryRun  bool
}

func (o WriteOptions) on(request *rest.Request) *rest.Request {
	if o.DryRun {
		request = request.Param("dryRun", metav1.DryRunAll)
	}
	return request.Param("fieldManager", o.Manager).Param("fieldValidation", metav1.FieldValidationStrict)
}

// Apply is server-side apply, taking the fields in content from whoever owns them.
func (c *Client) Apply(ctx context.Context, ref Ref, content map[string]any, options WriteOptions) (Reply, error) {
	return c.write(ctx, content, func() *rest.Request {
		return options.on(ref.address(c.rest.Patch(types.ApplyYAMLPatchType))).Param("force", "true")
	})
}

// Create posts a new object.
func (c *Client) Create(ctx context.Context, ref Ref, content map[string]any, options WriteOptions) (Reply, error) {
	return c.write(ctx, content, func() *rest.Request { return options.on(ref.collection(c.rest.Post(), ref.Namespace)) })
}

// Merge sends a JSON merge patch.
func (c *Client) Merge(ctx context.Context, ref Ref, patch map[string]any, options WriteOptions) (Reply, error) {
	return c.write(ctx, patch, func() *rest.Request { return options.on(ref.address(c.rest.Patch(types.MergePatchType))) })
}

// Delete reports whether the object is gone already, rather than waiting for finalizers.
func (c *Client) Delete(ctx context.Context, ref Ref, options metav1.DeleteOptions) (gone bool, err error) {
	reply, err := c.write(ctx, options, func() *rest.Request { return ref.address(c.rest.Delete()) })
	if err != nil {
		if c.isAbsence(ctx, ref.Resource, err) {
			return true, nil
		}
		return false, err
	}
	return reply.Object.GetDeletionTimestamp() == nil, nil
}

func (c *Client) write(ctx context.Context, content any, build func() *rest.Request) (Reply, error) {
	body, err := json.Marshal(content)
	if err != nil {
		return Reply{}, err
	}
	body = escapeForYAML(body)
	return c.send(ctx, func() *rest.Request { return build().Body(body) })
}

// send makes a request, again if need be, and decodes the object in the reply.
func (c *Client) send(ctx context.Context, build func() *rest.Request) (Reply, error) {
	var content map[string]any
	warnings, err := c.sendInto(ctx, &content, build)
	if err != nil {
		return Reply{}, err
	}
	return Reply{Object: &unstructured.Unstructured{Object: content}, Warnings: warnings}, nil
}

func (c *Client) sendInto(ctx context.Context, into any, build func() *rest.Request) (warnings []string, err error) {
	var result rest.Result
	err = c.Persist(ctx, func(ctx context.Context) error {
		result = build().Do(ctx)
		return result.Error()
	})
	if err != nil {
		return nil, err
	}
	for _, warning := range result.Warnings() {
		warnings = append(warnings, warning.Text)
	}
	body, _ := result.Raw()
	if err := kjson.Unmarshal(body, into); err != nil {
		return nil, fmt.Errorf("the reply is not from a Kubernetes API server: %w", err)
	}
	return warnings, nil
}
