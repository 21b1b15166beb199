package helm

import (
	"errors"
	"io"
	"net/http"
	"net/url"
	"time"

	helmkube "helm.sh/helm/v3/pkg/kube"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/cli-runtime/pkg/resource"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
)

// kubeClient passes the SDK's writes on to an operation. A whole manifest travels through the SDK
// as one resource, since the engine orders its objects and decides whose they are. The zero value
// serves a dry run.
type kubeClient struct {
	// apply and remove take the manifest of a release or of a hook.
	apply, remove func(manifest string) error
	// failure is the first error, whose text and type the SDK does not always pass on.
	failure error
}

var _ helmkube.Interface = (*kubeClient)(nil)

func (c *kubeClient) Build(reader io.Reader, _ bool) (helmkube.ResourceList, error) {
	manifest, err := io.ReadAll(reader)
	if err != nil {
		return nil, err
	}
	config := rest.ClientContentConfig{Negotiator: runtime.NewClientNegotiator(scheme.Codecs, corev1.SchemeGroupVersion)}
	client, err := rest.NewRESTClient(&url.URL{}, "", config, nil, &http.Client{Transport: notFound{}})
	return helmkube.ResourceList{{
		Name: "manifest", Source: string(manifest), Object: &unstructured.Unstructured{},
		Mapping: &meta.RESTMapping{Scope: meta.RESTScopeRoot}, Client: resource.RESTClient(client),
	}}, err
}

// notFound answers the SDK's own look for clashing objects, which it would do one by one.
type notFound struct{}

func (notFound) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusNotFound, Body: http.NoBody}, nil
}

func (c *kubeClient) pass(to func(string) error, resources helmkube.ResourceList) error {
	err := to(resources[0].Source)
	if err != nil && c.failure == nil {
		c.failure = err
	}
	return err
}

// Create leaves a hook to WatchUntilReady: only its errors make the SDK heed hook-failed.
func (c *kubeClient) Create(resources helmkube.ResourceList) (*helmkube.Result, error) {
	if isHook(resources[0].Source) {
		return &helmkube.Result{}, nil
	}
	return &helmkube.Result{}, c.pass(c.apply, resources)
}

func (c *kubeClient) WatchUntilReady(hook helmkube.ResourceList, _ time.Duration) error {
	return c.pass(c.apply, hook)
}

func (c *kubeClient) Update(_, target helmkube.ResourceList, _ bool) (*helmkube.Result, error) {
	return &helmkube.Result{}, c.pass(c.apply, target)
}

func (c *kubeClient) Delete(resources helmkube.ResourceList) (*helmkube.Result, []error) {
	if err := c.pass(c.remove, resources); err != nil {
		return nil, []error{err}
	}
	return &helmkube.Result{}, nil
}

// The engine has waited by the time that a write returns, and has read the history before that.
func (*kubeClient) Wait(helmkube.ResourceList, time.Duration) error         { return nil }
func (*kubeClient) WaitWithJobs(helmkube.ResourceList, time.Duration) error { return nil }
func (*kubeClient) IsReachable() error                                      { return nil }

func (*kubeClient) WaitAndGetCompletedPodPhase(string, time.Duration) (corev1.PodPhase, error) {
	return corev1.PodUnknown, errors.ErrUnsupported
}
