package kube

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
)

// fakeServer is a scripted API server. It is the client's transport instead of listening on a socket,
// so that tests can run on synctest's fake clock. An unknown path returns a 404 without a Status body.
type fakeServer struct {
	*http.ServeMux
	mutex sync.Mutex
	log   []string
}

// runWithServer runs a subtest on a fake clock, with a new server and a client for it.
func runWithServer(t *testing.T, name string, test func(*testing.T, *fakeServer, *Client)) {
	t.Helper()
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			server := &fakeServer{ServeMux: http.NewServeMux()}
			client, err := NewClient(&rest.Config{Host: "http://cluster.test", Transport: server})
			require.NoError(t, err)
			test(t, server, client)
		})
	})
}

func (s *fakeServer) RoundTrip(r *http.Request) (*http.Response, error) {
	uri, _ := url.QueryUnescape(r.URL.RequestURI())
	s.mutex.Lock()
	s.log = append(s.log, r.Method+" "+uri)
	s.mutex.Unlock()

	recorder := httptest.NewRecorder()
	s.ServeHTTP(recorder, r.Clone(r.Context()))
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	return recorder.Result(), nil
}

// requests returns the requests received since the last call.
func (s *fakeServer) requests() []string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	log := s.log
	s.log = nil
	return log
}

// on serves a pattern with each handler in turn, and repeats the last handler.
func (s *fakeServer) on(pattern string, handlers ...http.HandlerFunc) {
	s.HandleFunc(pattern, inTurn(handlers...))
}

func inTurn(handlers ...http.HandlerFunc) http.HandlerFunc {
	var mutex sync.Mutex
	return func(w http.ResponseWriter, r *http.Request) {
		mutex.Lock()
		handler := handlers[0]
		if len(handlers) > 1 {
			handlers = handlers[1:]
		}
		mutex.Unlock()
		handler(w, r)
	}
}

func respond(code int, body any) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(code)
		_ = json.NewEncoder(w).Encode(body)
	}
}

func respondOK(body any) http.HandlerFunc {
	return respond(http.StatusOK, body)
}

func status(code int, message string) metav1.Status {
	return metav1.Status{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"},
		Status:   metav1.StatusFailure,
		Code:     int32(code),
		Message:  message,
	}
}

func fail(code int) http.HandlerFunc {
	return respond(code, status(code, http.StatusText(code)))
}

// hang blocks until the client gives up.
func hang(_ http.ResponseWriter, r *http.Request) {
	<-r.Context().Done()
}

// pod returns the pod with a key of the form "namespace/name".
func pod(key string) *unstructured.Unstructured {
	namespace, name, _ := strings.Cut(key, "/")
	u := &unstructured.Unstructured{}
	u.SetGroupVersionKind(Pods.GroupVersionKind)
	u.SetNamespace(namespace)
	u.SetName(name)
	return u
}

func podPage(continueToken string, keys ...string) http.HandlerFunc {
	page := listPage{Metadata: metav1.ListMeta{Continue: continueToken, ResourceVersion: "7"}}
	for _, key := range keys {
		page.Items = append(page.Items, map[string]any{"metadata": pod(key).Object["metadata"]})
	}
	return respondOK(page)
}

func podList(keys ...string) http.HandlerFunc {
	return podPage("", keys...)
}

func podTargets(selector string, keys ...string) []Target {
	var targets []Target
	for _, key := range keys {
		namespace, name, _ := strings.Cut(key, "/")
		targets = append(targets, Target{Ref: Pods.At(namespace, name), Selector: selector})
	}
	return targets
}

func keysOf(objects []*unstructured.Unstructured) []string {
	var keys []string
	for _, u := range objects {
		keys = append(keys, u.GetNamespace()+"/"+u.GetName())
	}
	return keys
}

// numbered returns n keys that fill in a format such as "a/p%d".
func numbered(format string, n int) []string {
	keys := make([]string, n)
	for i := range keys {
		keys[i] = fmt.Sprintf(format, i)
	}
	return keys
}

// resourceList is a discovery document for namespaced, listable kinds, each with a status subresource.
func resourceList(kinds ...string) http.HandlerFunc {
	var list metav1.APIResourceList
	for _, kind := range kinds {
		plural := strings.ToLower(kind) + "s"
		list.APIResources = append(list.APIResources,
			metav1.APIResource{Name: plural + "/status", Kind: kind},
			metav1.APIResource{Name: plural, Kind: kind, Namespaced: true, Verbs: []string{"list"}},
		)
	}
	return respondOK(list)
}

func apiGroup(name string, versions ...string) metav1.APIGroup {
	group := metav1.APIGroup{Name: name}
	for _, version := range versions {
		group.Versions = append(group.Versions, metav1.GroupVersionForDiscovery{Version: version})
	}
	return group
}

// serveGroups serves discovery for the groups, and for a core API that has only pods.
func (s *fakeServer) serveGroups(groups ...metav1.APIGroup) {
	s.on("/api/v1", resourceList("Pod"))
	s.on("/apis", respondOK(metav1.APIGroupList{Groups: groups}))
	for _, group := range groups {
		s.on("/apis/"+group.Name, respondOK(group))
	}
}
