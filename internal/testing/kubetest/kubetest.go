// Package kubetest has objects and canned API responses for table tests.
package kubetest

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/rest"

	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// Responses is a transport that answers each request with the first of these that it has: the response for
// the path and query, the response for the path, or a 404. A response is a status code or a JSON body.
type Responses map[string]any

// RoundTrip implements http.RoundTripper.
func (r Responses) RoundTrip(request *http.Request) (*http.Response, error) {
	uri, _ := url.QueryUnescape(request.URL.RequestURI())
	body := cmp.Or[any](r[uri], r[request.URL.Path], http.StatusNotFound)
	recorder := httptest.NewRecorder()
	recorder.Header().Set("Content-Type", "application/json")
	if code, isFailure := body.(int); isFailure {
		recorder.WriteHeader(code)
		body = map[string]any{"apiVersion": "v1", "kind": "Status", "status": "Failure", "code": code}
	}
	err := json.NewEncoder(recorder).Encode(body)
	return recorder.Result(), err
}

// Client returns a client that gets these responses.
func (r Responses) Client(t *testing.T) *kube.Client {
	t.Helper()
	client, err := kube.NewClient(&rest.Config{Host: "http://cluster.test", Transport: r})
	require.NoError(t, err)
	return client
}

// Discovery returns a discovery response for namespaced kinds.
func Discovery(kinds ...string) (list metav1.APIResourceList) {
	for _, kind := range kinds {
		resource := metav1.APIResource{Kind: kind, Namespaced: true, Verbs: []string{"list"}}
		resource.Name = strings.ToLower(kind) + "s"
		list.APIResources = append(list.APIResources, resource)
	}
	return list
}

// ListOf returns a list response.
func ListOf(items ...*unstructured.Unstructured) map[string]any {
	return map[string]any{"items": items}
}

// Object builds an object from its ID and its other fields in YAML, such as "ConfigMap/n/a data: {k: v}".
func Object(t *testing.T, text string) *unstructured.Unstructured {
	t.Helper()
	name, fields, _ := strings.Cut(text, " ")
	id, err := object.ParseID(name)
	require.NoError(t, err)
	u := FromYAML(t, "{"+fields+"}")
	u.SetGroupVersionKind(id.GroupKind().WithVersion("v1"))
	u.SetNamespace(id.Namespace)
	u.SetName(id.Name)
	return u
}

// FromYAML parses a whole object, or any part of one.
func FromYAML(t *testing.T, text string) *unstructured.Unstructured {
	t.Helper()
	u := &unstructured.Unstructured{}
	require.NoError(t, yaml.Unmarshal([]byte(text), &u.Object))
	return u
}
