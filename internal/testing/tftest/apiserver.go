package tftest

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

const coreResources = `{kind: APIResourceList, groupVersion: v1, resources: [
	{name: namespaces, kind: Namespace, verbs: [get, list]},
	{name: configmaps, kind: ConfigMap, namespaced: true, verbs: [get, list]},
	{name: secrets, kind: Secret, namespaced: true, verbs: [get, list]}]}`

// APIServer is a stub of a cluster that gives the same response to every request for a path.
type APIServer struct{ URL string }

// NewAPIServer starts a stub with responses in YAML, by path. Other paths are not found. The UID identifies the
// cluster. If it is empty, reading it is forbidden.
func NewAPIServer(t *testing.T, uid string, responses map[string]string) APIServer {
	t.Helper()
	mux := http.NewServeMux()
	respond := func(path string, code int, document string) {
		body, err := yaml.YAMLToJSON([]byte(document))
		require.NoError(t, err)
		mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(code)
			_, _ = w.Write(body)
		})
	}
	const failure = "{apiVersion: v1, kind: Status, status: Failure, code: %d, reason: %s, details: {name: any}}"
	respond("/", http.StatusNotFound, fmt.Sprintf(failure, http.StatusNotFound, "NotFound"))
	respond("/api", http.StatusOK, "{kind: APIVersions, versions: [v1]}")
	respond("/api/v1", http.StatusOK, coreResources)
	const kubeSystem = "/api/v1/namespaces/kube-system"
	if uid == "" {
		respond(kubeSystem, http.StatusForbidden, fmt.Sprintf(failure, http.StatusForbidden, "Forbidden"))
	} else {
		respond(kubeSystem, http.StatusOK, "{apiVersion: v1, kind: Namespace, metadata: {uid: "+uid+"}}")
	}
	for path, document := range responses {
		respond(path, http.StatusOK, document)
	}
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return APIServer{server.URL}
}

// Provider returns the body of a provider block whose default cluster is the stub.
func (s APIServer) Provider() string { return fmt.Sprintf("kubernetes = { host = %q }", s.URL) }

// Kubeconfig returns a kubeconfig whose current context has the given name and leads to the stub.
func (s APIServer) Kubeconfig(context string) string {
	return fmt.Sprintf(`{current-context: %[1]s, contexts: [{name: %[1]s, context: {cluster: stub}}],
		clusters: [{name: stub, cluster: {server: %[2]q}}]}`, context, s.URL)
}
