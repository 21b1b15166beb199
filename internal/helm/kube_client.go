package helm

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"net/http"
	"net/url"
	"time"

	"helm.sh/helm/v3/pkg/action"
	"helm.sh/helm/v3/pkg/chartutil"
	helmkube "helm.sh/helm/v3/pkg/kube"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/cli-runtime/pkg/resource"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
)

// kubeClient is the Kubernetes client of one SDK action. It hands the SDK's writes to the engine. A whole
// manifest passes through the SDK as one resource, because the engine orders the objects and checks who owns
// them. The zero value is enough for a dry run.
type kubeClient struct {
	// ctx is stored because the SDK's interface passes none.
	ctx       context.Context
	operation *operation
	hooks     *hookRunner
	checked   checkedPlan
	// uninstalling allows the SDK to delete the release's objects. Other actions delete only hooks.
	uninstalling bool

	// applied is the release's manifest, once it has been applied.
	applied string
	// driftBeforeHooks is read before the first hook that follows the manifest and runs a pod. It is nil until then.
	driftBeforeHooks *[]drift.Finding
	// startedDeleting is true once the SDK has asked to delete the release's objects.
	startedDeleting bool
	// firstErr is kept because the SDK does not always return an error's text and type.
	firstErr error
}

var _ helmkube.Interface = (*kubeClient)(nil)

func (o *operation) newKubeClient(ctx context.Context) *kubeClient {
	return &kubeClient{ctx: ctx, operation: o, hooks: &hookRunner{operation: o, nonce: rand.Text()}}
}

// sdkConfig returns the configuration for an action that writes through this client, and renders no template. Pass the
// action's error to finish.
func (c *kubeClient) sdkConfig() *action.Configuration {
	return &action.Configuration{
		Capabilities: chartutil.DefaultCapabilities,
		Releases:     new(*c.operation.store.Storage), // A copy, so that the action may wrap its driver.
		KubeClient:   c,
		Log:          func(string, ...any) {},
	}
}

// finish stops the heartbeat of the action's revision, and returns the error to report.
func (c *kubeClient) finish(actionErr error) error {
	c.operation.store.secrets.lock.stop()
	if actionErr == nil && c.driftBeforeHooks != nil {
		return c.record(c.operation.keepHookEdits(c.ctx, c.applied, *c.driftBeforeHooks))
	}
	return cmp.Or(c.firstErr, c.operation.redactValues(actionErr))
}

// Build wraps the unparsed manifest in a single resource.
func (c *kubeClient) Build(reader io.Reader, _ bool) (helmkube.ResourceList, error) {
	manifest, err := io.ReadAll(reader)
	if err != nil {
		return nil, err
	}
	negotiator := runtime.NewClientNegotiator(scheme.Codecs, corev1.SchemeGroupVersion)
	config := rest.ClientContentConfig{Negotiator: negotiator}
	client, err := rest.NewRESTClient(&url.URL{}, "", config, nil, &http.Client{Transport: notFoundTransport{}})
	return helmkube.ResourceList{{
		Name:    "manifest",
		Source:  string(manifest),
		Object:  &unstructured.Unstructured{},
		Mapping: &meta.RESTMapping{Scope: meta.RESTScopeRoot},
		Client:  resource.RESTClient(client),
	}}, err
}

// notFoundTransport turns off the SDK's check for existing objects. The engine does that check in batches.
type notFoundTransport struct{}

func (notFoundTransport) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusNotFound, Body: http.NoBody}, nil
}

// Create applies a release's manifest. It leaves hooks to WatchUntilReady, because the SDK follows the hook-failed
// delete policy only after an error from WatchUntilReady.
func (c *kubeClient) Create(resources helmkube.ResourceList) (*helmkube.Result, error) {
	if isHook(resources[0].Source) {
		return &helmkube.Result{}, nil
	}
	return c.Update(nil, resources, false)
}

// WatchUntilReady applies a hook and waits for it.
func (c *kubeClient) WatchUntilReady(hook helmkube.ResourceList, _ time.Duration) error {
	return c.record(c.apply(hook[0].Source))
}

func (c *kubeClient) Update(_, target helmkube.ResourceList, _ bool) (*helmkube.Result, error) {
	return &helmkube.Result{}, c.record(c.apply(target[0].Source))
}

func (c *kubeClient) Delete(resources helmkube.ResourceList) (*helmkube.Result, []error) {
	if err := c.record(c.delete(resources[0].Source)); err != nil {
		return nil, []error{err}
	}
	return &helmkube.Result{}, nil
}

func (c *kubeClient) apply(manifest string) error {
	if !isHook(manifest) {
		c.applied = manifest
		c.hooks.keepPostponed()
		return c.operation.applyRevision(c.ctx, manifest, c.checked)
	}
	if c.applied != "" && c.driftBeforeHooks == nil && isPodHook(manifest) {
		findings, err := c.operation.findDrift(c.ctx)
		if err != nil {
			return err
		}
		c.driftBeforeHooks = &findings
	}
	return c.hooks.run(c.ctx, manifest)
}

func (c *kubeClient) delete(manifest string) error {
	switch {
	case isHook(manifest):
		return c.hooks.delete(c.ctx, manifest)
	case c.uninstalling:
		c.startedDeleting = true
		return c.operation.destroyObjects(c.ctx)
	default:
		return errors.New("a hook's manifest cannot be parsed. Check the chart's hooks with `helm template`")
	}
}

// record remembers the first error. It redacts the error, which the SDK stores as the revision's description.
func (c *kubeClient) record(err error) error {
	err = c.operation.redactSecrets(err)
	c.firstErr = cmp.Or(c.firstErr, err)
	return err
}

// Wait has nothing to do, because the engine already waits as part of each write.
func (*kubeClient) Wait(helmkube.ResourceList, time.Duration) error { return nil }

func (*kubeClient) WaitWithJobs(helmkube.ResourceList, time.Duration) error { return nil }

// IsReachable has nothing to check, because the history has just been read.
func (*kubeClient) IsReachable() error { return nil }

func (*kubeClient) WaitAndGetCompletedPodPhase(string, time.Duration) (corev1.PodPhase, error) {
	return corev1.PodUnknown, errors.ErrUnsupported
}
