// Package kube is a client for objects of any kind on one API server. It resolves kinds through
// discovery, retries transient errors, and reads and watches many objects in few requests.
// It has no policy of its own: the engine decides what to write or delete.
package kube

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

const probeTimeout = 5 * time.Second

// Client is safe for concurrent use. Share one for each cluster, because it caches discovery.
type Client struct {
	config *rest.Config
	rest   *rest.RESTClient
	// discovery maps each schema.GroupVersion to its *discoveryEntry.
	discovery sync.Map
	// connected is set once any request has succeeded.
	connected atomic.Bool

	probe     sync.Once
	reachable bool
}

// NewClient returns a client without connecting to the server.
func NewClient(config *rest.Config) (*Client, error) {
	config = rest.CopyConfig(config)
	config.QPS = -1 // Rate limiting is left to the server's API Priority and Fairness.
	config.WarningHandlerWithContext = rest.NoWarnings{}
	client, err := rest.UnversionedRESTClientFor(dynamic.ConfigFor(config))
	if err != nil {
		return nil, err
	}
	return &Client{config: config, rest: client}, nil
}

// Config returns a copy of the client's configuration, for libraries that build their own clients.
func (c *Client) Config() *rest.Config {
	return rest.CopyConfig(c.config)
}

// Reachable reports whether the server responds, so that a plan can skip optional work if it does not.
// It probes the server at most once, with a short timeout, and caches the result.
func (c *Client) Reachable(ctx context.Context) bool {
	c.probe.Do(func() {
		ctx, cancel := context.WithTimeout(ctx, probeTimeout)
		defer cancel()
		c.reachable = c.connected.Load() || c.rest.Get().AbsPath("/api").MaxRetries(0).Do(ctx).Error() == nil
	})
	return c.reachable
}

// Get reads an object. It returns nil without an error only if the object does not exist.
func (c *Client) Get(ctx context.Context, ref Ref) (*unstructured.Unstructured, error) {
	response, err := c.send(ctx, func() *rest.Request {
		return ref.objectRequest(c.rest.Get())
	})
	if c.isConfirmedNotFound(ctx, ref.Resource, err) {
		return nil, nil
	}
	return response.Object, err
}

// isConfirmedNotFound reports whether err proves that an object does not exist. A 404 without a Status
// body may come from a proxy or a server that is starting, so it counts only if the kind is gone too.
func (c *Client) isConfirmedNotFound(ctx context.Context, resource Resource, err error) bool {
	if !apierrors.IsNotFound(err) {
		return false
	}
	if !apierrors.IsUnexpectedServerError(err) {
		return true
	}
	c.discovery.Delete(resource.GroupVersion())
	_, err = c.ResolveAnyVersion(ctx, resource.GroupKind().WithVersion(""))
	return IsNotServed(err)
}

// Response holds the object and the warnings that the server returned for a write.
type Response struct {
	Object   *unstructured.Unstructured
	Warnings []string
}

// WriteOptions set the field manager of a write, and whether it is a dry run.
// Field validation is always strict.
type WriteOptions struct {
	FieldManager string
	DryRun       bool
}

func (o WriteOptions) addTo(request *rest.Request) *rest.Request {
	if o.DryRun {
		request = request.Param("dryRun", metav1.DryRunAll)
	}
	return request.Param("fieldManager", o.FieldManager).Param("fieldValidation", metav1.FieldValidationStrict)
}

// Apply sends a server-side apply. It forces conflicts, so it takes over fields from other field managers.
func (c *Client) Apply(ctx context.Context, ref Ref, content map[string]any, options WriteOptions) (Response, error) {
	return c.write(ctx, content, func() *rest.Request {
		request := ref.objectRequest(c.rest.Patch(types.ApplyYAMLPatchType))
		return options.addTo(request).Param("force", "true")
	})
}

// Create creates an object, and fails if it already exists.
func (c *Client) Create(ctx context.Context, ref Ref, content map[string]any, options WriteOptions) (Response, error) {
	return c.write(ctx, content, func() *rest.Request {
		return options.addTo(ref.collectionRequest(c.rest.Post(), ref.Namespace))
	})
}

// MergePatch sends a JSON merge patch.
func (c *Client) MergePatch(
	ctx context.Context, ref Ref, patch map[string]any, options WriteOptions,
) (Response, error) {
	return c.write(ctx, patch, func() *rest.Request {
		return options.addTo(ref.objectRequest(c.rest.Patch(types.MergePatchType)))
	})
}

// Delete requests the deletion of an object. It reports false if the object is still terminating.
func (c *Client) Delete(ctx context.Context, ref Ref, options metav1.DeleteOptions) (gone bool, err error) {
	response, err := c.write(ctx, options, func() *rest.Request {
		return ref.objectRequest(c.rest.Delete())
	})
	if c.isConfirmedNotFound(ctx, ref.Resource, err) {
		return true, nil
	}
	if err != nil {
		return false, err
	}
	return !object.IsTerminating(response.Object), nil
}

// requestBuilder returns a new request for each attempt.
type requestBuilder func() *rest.Request

func (c *Client) write(ctx context.Context, content any, build requestBuilder) (Response, error) {
	body, err := json.Marshal(content)
	if err != nil {
		return Response{}, fmt.Errorf("encoding the request: %w", err)
	}
	body = escapeForYAML(body)
	return c.send(ctx, func() *rest.Request { return build().Body(body) })
}

// send sends a request with retries, and decodes the response as an object.
func (c *Client) send(ctx context.Context, build requestBuilder) (Response, error) {
	var content map[string]any
	warnings, err := c.sendInto(ctx, &content, build)
	if err != nil {
		return Response{}, err
	}
	return Response{Object: &unstructured.Unstructured{Object: content}, Warnings: warnings}, nil
}

// sendInto sends a request with retries, and decodes the response into the given value.
func (c *Client) sendInto(ctx context.Context, into any, build requestBuilder) (warnings []string, err error) {
	var result rest.Result
	err = c.RetryRequest(ctx, func(ctx context.Context) error {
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
		return nil, fmt.Errorf("the response is not from a Kubernetes API server (%w): %s", err, checkAddress)
	}
	return warnings, nil
}

const checkAddress = "check the cluster's address and any proxy in front of it"
