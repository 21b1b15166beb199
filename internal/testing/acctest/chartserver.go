package acctest

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/stretchr/testify/require"
	helmregistry "helm.sh/helm/v3/pkg/registry"
)

// ChartServer is a chart repository and an OCI registry on loopback.
type ChartServer struct {
	*httptest.Server
	// OCI is the oci:// URL under which the registry has the charts.
	OCI string
	// CA is the server's certificate in PEM format. It is empty unless the server uses TLS.
	CA string

	t        testing.TB
	registry http.Handler
	mutex    sync.Mutex
	password string
	archives map[string][]byte
	index    map[string][]indexEntry
}

// indexEntry is a chart version in a repository's index.yaml.
type indexEntry struct {
	Name    string   `json:"name"`
	URLs    []string `json:"urls"`
	Version string   `json:"version"`
}

// ChartUser is the user name that logs in to a ChartServer.
const ChartUser = "reader"

// NewChartServer starts a server for the rest of the test.
func NewChartServer(t testing.TB, useTLS bool) *ChartServer {
	quiet := log.New(io.Discard, "", 0)
	s := &ChartServer{
		t:        t,
		registry: registry.New(registry.Logger(quiet)),
		archives: map[string][]byte{},
		index:    map[string][]indexEntry{},
	}
	s.Server = httptest.NewUnstartedServer(s)
	s.Config.ErrorLog = quiet
	if useTLS {
		s.StartTLS()
		s.CA = string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.Certificate().Raw}))
	} else {
		s.Start()
	}
	t.Cleanup(s.Close)
	s.OCI = "oci://" + s.Listener.Addr().String() + "/charts"
	return s
}

// RequirePassword makes the server reject every request that lacks ChartUser and this password.
func (s *ChartServer) RequirePassword(password string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.password = password
}

func (s *ChartServer) registryClient() *helmregistry.Client {
	s.t.Helper()
	client, err := helmregistry.NewClient(
		helmregistry.ClientOptHTTPClient(&http.Client{Transport: handlerTransport{s.registry}}),
		helmregistry.ClientOptCredentialsFile(s.t.TempDir()+"/config.json"),
	)
	require.NoError(s.t, err)
	return client
}

// Publish adds charts to the repository, and pushes them to the registry as the helm CLI does.
func (s *ChartServer) Publish(charts ...Chart) {
	s.t.Helper()
	client := s.registryClient()
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, chart := range charts {
		file := "archives/" + chart.FileName()
		archive := chart.Archive(s.t)
		s.archives["/"+file] = archive
		entry := indexEntry{Name: chart.Name, Version: chart.Version, URLs: []string{file}}
		s.index[chart.Name] = append(s.index[chart.Name], entry)
		reference := fmt.Sprintf("%s/%s:%s", strings.TrimPrefix(s.OCI, "oci://"), chart.Name, chart.Version)
		_, err := client.Push(archive, reference)
		require.NoError(s.t, err)
	}
}

// handlerTransport calls a handler in process, which needs no network and no login.
type handlerTransport struct{ http.Handler }

func (h handlerTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	if r.Body == nil {
		r.Body = http.NoBody
	}
	recorder := httptest.NewRecorder()
	h.ServeHTTP(recorder, r)
	response := recorder.Result()
	response.Request = r
	return response, nil
}

func (s *ChartServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	user, password, _ := r.BasicAuth()
	switch {
	case s.password != "" && (user != ChartUser || password != s.password):
		w.Header().Set("WWW-Authenticate", `Basic realm="charts"`)
		w.WriteHeader(http.StatusUnauthorized)
	case strings.HasPrefix(r.URL.Path, "/v2/"):
		s.registry.ServeHTTP(w, r)
	case r.URL.Path == "/index.yaml":
		_ = json.NewEncoder(w).Encode(map[string]any{"apiVersion": "v1", "entries": s.index})
	case s.archives[r.URL.Path] != nil:
		_, _ = w.Write(s.archives[r.URL.Path])
	default:
		http.NotFound(w, r)
	}
}
