package golden

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
)

// apiServer stores objects and serves them back. It has no defaults, validation, field managers or watches.
type apiServer struct {
	url string
	// kinds are listed by the path of their group and version.
	kinds map[string][]metav1.APIResource

	mutex sync.Mutex
	// objects are stored by their paths.
	objects map[string]fields
	// writes holds each object as it was after each write.
	writes []fields
}

// newAPIServer serves the built-in kinds that the tests use, and those of the CRDs among the objects.
func newAPIServer(t *testing.T, objects []fields) *apiServer {
	s := &apiServer{kinds: map[string][]metav1.APIResource{}, objects: map[string]fields{}}
	s.serve("v1", false, "Namespace", "Node", "PersistentVolume")
	s.serve("v1", true, "ConfigMap", "Secret", "Service", "ServiceAccount", "Pod", "PersistentVolumeClaim")
	s.serve("apps/v1", true, "Deployment", "StatefulSet", "ReplicaSet", "DaemonSet")
	s.serve("storage.k8s.io/v1", false, "StorageClass")
	s.serve("apiextensions.k8s.io/v1", false, "CustomResourceDefinition")
	for _, object := range objects {
		if object["kind"] == "CustomResourceDefinition" {
			s.define(at(object, "spec"))
		}
	}
	for _, name := range []string{"default", "kube-system"} {
		s.add(fields{"apiVersion": "v1", "kind": "Namespace", "metadata": fields{"name": name}})
	}
	for _, object := range objects {
		s.add(runtime.DeepCopyJSON(object))
	}
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	s.url = server.URL
	return s
}

// providerBlock names the server as the default cluster. No test connects to the host.
func (s *apiServer) providerBlock() fields {
	return fields{
		"kubernetes": fields{"host": s.url},
		"hosts":      fields{"h": fields{"address": "host.invalid", "user": "root"}},
	}
}

func apiPath(apiVersion string) string {
	if apiVersion == "v1" {
		return "/api/v1"
	}
	return "/apis/" + apiVersion
}

func plural(kind string) string {
	return strings.NewReplacer("classs", "classes", "policys", "policies").Replace(strings.ToLower(kind) + "s")
}

func (s *apiServer) serve(apiVersion string, namespaced bool, kinds ...string) {
	for _, kind := range kinds {
		s.kinds[apiPath(apiVersion)] = append(s.kinds[apiPath(apiVersion)], metav1.APIResource{
			Name:       plural(kind),
			Kind:       kind,
			Namespaced: namespaced,
			Verbs:      []string{"create", "get", "list", "patch", "update"},
		})
	}
}

func (s *apiServer) define(crd fields) {
	for _, version := range crd["versions"].([]any) {
		apiVersion := fmt.Sprint(crd["group"], "/", version.(fields)["name"])
		s.serve(apiVersion, crd["scope"] != "Cluster", at(crd, "names")["kind"].(string))
	}
}

func (s *apiServer) add(object fields) {
	u := unstructured.Unstructured{Object: object}
	scope := ""
	if u.GetNamespace() != "" {
		scope = "namespaces/" + u.GetNamespace()
	}
	key := path.Join(apiPath(u.GetAPIVersion()), scope, plural(u.GetKind()), u.GetName())
	if u.GetUID() == "" {
		u.SetUID(types.UID(fmt.Sprintf("00000000-0000-4000-8000-%012d", len(s.objects))))
		u.SetResourceVersion("1")
	}
	s.objects[key] = object
}

// target is what the path of a request names. The name is empty for a collection.
type target struct{ api, namespace, plural, name string }

func targetOf(urlPath string) target {
	parts := strings.Split(urlPath, "/")
	length := min(len(parts), 4)
	if parts[1] == "api" {
		length = min(len(parts), 3)
	}
	found := target{api: strings.Join(parts[:length], "/")}
	parts = parts[length:]
	if len(parts) > 2 && parts[0] == "namespaces" {
		found.namespace = parts[1]
		parts = parts[2:]
	}
	found.plural, found.name, _ = strings.Cut(strings.Join(parts, "/"), "/")
	return found
}

func (s *apiServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	var reply any
	switch to := targetOf(r.URL.Path); {
	case to.plural == "":
		reply = s.discover(to.api)
	case s.kinds[to.api] == nil:
	case r.Method != http.MethodGet:
		reply = s.write(to, r)
	case to.name == "":
		reply = s.list(to, r.URL.Query().Get("labelSelector"))
	case s.objects[r.URL.Path] != nil:
		reply = s.objects[r.URL.Path]
	}
	w.Header().Set("Content-Type", "application/json")
	if reply == nil {
		w.WriteHeader(http.StatusNotFound)
		reply = fields{"apiVersion": "v1", "kind": "Status", "status": "Failure", "reason": "NotFound", "code": 404}
	}
	_ = json.NewEncoder(w).Encode(reply) // It fails only if the client has left.
}

func (s *apiServer) discover(page string) any {
	groups := map[string]metav1.APIGroup{}
	for _, api := range slices.Sorted(maps.Keys(s.kinds)) {
		if apiVersion, ok := strings.CutPrefix(api, "/apis/"); ok {
			name, version, _ := strings.Cut(apiVersion, "/")
			served := metav1.GroupVersionForDiscovery{GroupVersion: apiVersion, Version: version}
			group := groups["/apis/"+name]
			group.Name = name
			group.Versions = append(group.Versions, served)
			group.PreferredVersion = group.Versions[0]
			groups["/apis/"+name] = group
		}
	}
	switch {
	case page == "/version":
		return fields{"major": "1", "minor": "34", "gitVersion": "v1.34.0"}
	case page == "/api":
		return metav1.APIVersions{Versions: []string{"v1"}}
	case page == "/apis":
		return metav1.APIGroupList{Groups: slices.Collect(maps.Values(groups))}
	case groups[page].Name != "":
		return groups[page]
	case s.kinds[page] != nil:
		return metav1.APIResourceList{GroupVersion: strings.SplitN(page, "/", 3)[2], APIResources: s.kinds[page]}
	default:
		return nil
	}
}

func (s *apiServer) list(to target, labelSelector string) any {
	selector, err := labels.Parse(labelSelector)
	if err != nil {
		return nil
	}
	items := []fields{}
	for _, key := range slices.Sorted(maps.Keys(s.objects)) {
		stored := targetOf(key)
		u := unstructured.Unstructured{Object: s.objects[key]}
		inScope := to.namespace == "" || to.namespace == stored.namespace
		sameKind := stored.api == to.api && stored.plural == to.plural
		if sameKind && inScope && selector.Matches(labels.Set(u.GetLabels())) {
			items = append(items, u.Object)
		}
	}
	return fields{"metadata": fields{"resourceVersion": "1"}, "items": items}
}

// write takes server-side apply for a merge patch that may create.
func (s *apiServer) write(to target, r *http.Request) any {
	var body fields
	if r.Method == http.MethodDelete || json.NewDecoder(r.Body).Decode(&body) != nil {
		return nil
	}
	stored := s.objects[r.URL.Path]
	if stored == nil && r.Header.Get("Content-Type") == string(types.MergePatchType) {
		return nil
	}
	object := fields{}
	if r.Method == http.MethodPatch {
		merge(object, stored)
	}
	merge(object, body)
	u := unstructured.Unstructured{Object: object}
	u.SetNamespace(to.namespace)
	if r.URL.Query().Has("dryRun") {
		return object
	}
	u.SetResourceVersion(strconv.Itoa(len(s.writes) + 2))
	s.add(object)
	s.writes = append(s.writes, object)
	return object
}

// merge applies a JSON merge patch.
func merge(object, patch fields) {
	for key, value := range patch {
		switch value := value.(type) {
		case nil:
			delete(object, key)
		case fields:
			if at(object, key) == nil {
				object[key] = fields{}
			}
			merge(at(object, key), value)
		default:
			object[key] = value
		}
	}
}

// written returns copies of the writes so far, oldest first.
func (s *apiServer) written() []fields {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	copies := make([]fields, len(s.writes))
	for i, object := range s.writes {
		copies[i] = runtime.DeepCopyJSON(object)
	}
	return copies
}
