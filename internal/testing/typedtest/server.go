// Package typedtest lets table tests call a typed.Reconciler without a cluster. Its Server answers reads from a
// fixed set of objects. To test writes and waits, use enginetest.Typed on a real API server.
package typedtest

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

var (
	clusterScopedKinds = []schema.GroupVersionKind{
		object.Node.WithVersion("v1"),
		object.Namespace.WithVersion("v1"),
		object.CRD.WithVersion("v1"),
		typed.PVKind,
		{Group: "storage.k8s.io", Version: "v1", Kind: "StorageClass"},
	}
	namespacedKinds = []schema.GroupVersionKind{
		object.Deployment.WithVersion("v1"),
		object.StatefulSet.WithVersion("v1"),
		object.Pod.WithVersion("v1"),
		object.Secret.WithVersion("v1"),
		typed.PVCKind,
		{Version: "v1", Kind: "ConfigMap"},
		{Version: "v1", Kind: "Service"},
	}
)

// Server is an API server in the test's process. It serves the common built-in kinds, and never changes an object.
type Server struct {
	// CustomKinds are namespaced kinds that it also serves.
	CustomKinds []schema.GroupVersionKind
	// Objects are written as YAML.
	Objects []string
	// Forbidden names a kind for which every request is forbidden.
	Forbidden string
	// Patches records the JSON body of each patch that the server has received.
	Patches []string

	mutex sync.Mutex
	live  []*unstructured.Unstructured
}

// Scope returns the scope of a plan for a resource that owns the named objects.
func (s *Server) Scope(t *testing.T, owned ...object.ID) *typed.Scope {
	t.Helper()
	s.live = nil
	for _, text := range s.Objects {
		s.live = append(s.live, Object(t, text))
	}
	client, err := kube.NewClient(&rest.Config{Host: "http://cluster.test", Transport: s})
	require.NoError(t, err)
	inv := inventory.Inventory{Records: map[object.ID]inventory.Record{}}
	for _, id := range owned {
		inv.EnsureOwner()
		inv.Records[id] = inventory.Record{Namespaced: id.Namespace != ""}
	}
	return &typed.Scope{Engine: engine.New(client, engine.Operators{}), Prior: inv, Inventory: inv, Planning: true}
}

// RoundTrip answers a request without using the network.
func (s *Server) RoundTrip(r *http.Request) (*http.Response, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	response := httptest.NewRecorder()
	response.Header().Set("Content-Type", "application/json")
	body := s.respond(r)
	if failure, ok := body.(*apierrors.StatusError); ok {
		status := failure.Status()
		status.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
		response.WriteHeader(int(status.Code))
		body = status
	}
	err := json.NewEncoder(response).Encode(body)
	return response.Result(), err
}

var objectPath = regexp.MustCompile(`^/apis?/(.*?v\d\w*)(?:/namespaces/([^/]+))?/([^/]+)(?:/([^/]+))?$`)

func (s *Server) respond(r *http.Request) any {
	match := objectPath.FindStringSubmatch(r.URL.Path)
	if match == nil {
		return s.discover(strings.TrimPrefix(strings.TrimPrefix(r.URL.Path, "/apis/"), "/api/"))
	}
	namespace, plural, name := match[2], match[3], match[4]
	if s.Forbidden != "" && plural == pluralOf(s.Forbidden) {
		return apierrors.NewForbidden(schema.GroupResource{Resource: plural}, name, errors.New("the test forbids it"))
	}
	selector, err := labels.Parse(r.URL.Query().Get("labelSelector"))
	if err != nil {
		return apierrors.NewBadRequest(err.Error())
	}
	found := slices.DeleteFunc(slices.Clone(s.live), func(u *unstructured.Unstructured) bool {
		return pluralOf(u.GetKind()) != plural ||
			(namespace != "" && u.GetNamespace() != namespace) ||
			(name != "" && u.GetName() != name) ||
			!selector.Matches(labels.Set(u.GetLabels()))
	})
	switch {
	case name == "":
		return typed.Fields{"items": found}
	case len(found) == 0:
		return apierrors.NewNotFound(schema.GroupResource{Resource: plural}, name)
	case r.Method == http.MethodGet:
		return found[0]
	case r.Method == http.MethodPatch:
		return s.patch(found[0].DeepCopy(), r)
	default:
		return apierrors.NewMethodNotSupported(schema.GroupResource{Resource: plural}, r.Method)
	}
}

// patch returns the merged object, as a dry run would.
func (s *Server) patch(live *unstructured.Unstructured, r *http.Request) any {
	var patch typed.Fields
	body, _ := io.ReadAll(r.Body)
	if err := json.Unmarshal(body, &patch); err != nil {
		return apierrors.NewBadRequest(err.Error())
	}
	s.Patches = append(s.Patches, string(body))
	object.Merge(live.Object, patch)
	return live
}

// discover returns the discovery document of a group or a group version.
func (s *Server) discover(name string) typed.Fields {
	var versions []metav1.GroupVersionForDiscovery
	var resources []metav1.APIResource
	for _, kind := range slices.Concat(clusterScopedKinds, namespacedKinds, s.CustomKinds) {
		switch name {
		case kind.Group:
			versions = append(versions, metav1.GroupVersionForDiscovery{Version: kind.Version})
		case kind.GroupVersion().String():
			resources = append(resources, metav1.APIResource{
				Name:       pluralOf(kind.Kind),
				Kind:       kind.Kind,
				Namespaced: !slices.Contains(clusterScopedKinds, kind),
			})
		}
	}
	return typed.Fields{"versions": versions, "resources": resources}
}

func pluralOf(kind string) string {
	plural, _ := apimeta.UnsafeGuessKindToResource(schema.GroupVersionKind{Kind: kind})
	return plural.Resource
}
