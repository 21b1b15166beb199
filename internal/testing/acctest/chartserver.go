package acctest

import (
	"bytes"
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
	// OCI is the address above the charts in the registry. CA is empty unless it speaks TLS.
	OCI, CA string

	t        testing.TB
	registry http.Handler
	mutex    sync.Mutex
	password string
	archives map[string][]byte
	index    map[string][]map[string]any
}

// ChartUser is who may log in to a ChartServer.
const ChartUser = "reader"

// NewChartServer starts a server for the rest of the test.
func NewChartServer(t testing.TB, useTLS bool) *ChartServer {
	quiet := log.New(io.Discard, "", 0)
	s := &ChartServer{t: t, registry: registry.New(registry.Logger(quiet)), archives: map[string][]byte{}, index: map[string][]map[string]any{}}
	s.Server = httptest.NewUnstartedServer(s)
	if s.Config.ErrorLog = quiet; useTLS {
		s.StartTLS()
		s.CA = string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.Certificate().Raw}))
	} else {
		s.Start()
	}
	t.Cleanup(s.Close)
	s.OCI = "oci://" + s.Listener.Addr().String() + "/charts"
	return s
}

// RequirePassword sets ChartUser's password, without which nothing is served from then on.
func (s *ChartServer) RequirePassword(password string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.password = password
}

// Publish adds charts to the repository, and pushes them to the registry as the helm CLI does.
func (s *ChartServer) Publish(charts ...Chart) {
	s.t.Helper()
	client, err := helmregistry.NewClient(helmregistry.ClientOptHTTPClient(&http.Client{Transport: direct{s.registry}}),
		helmregistry.ClientOptCredentialsFile(s.t.TempDir()+"/config.json"))
	require.NoError(s.t, err)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, chart := range charts {
		file := fmt.Sprintf("archives/%s-%s.tgz", chart.Name, chart.Version)
		s.archives["/"+file] = chart.Archive(s.t)
		s.index[chart.Name] = append(s.index[chart.Name], map[string]any{"name": chart.Name, "version": chart.Version, "urls": []string{file}})
		_, err := client.Push(s.archives["/"+file], fmt.Sprintf("%s/%s:%s", strings.TrimPrefix(s.OCI, "oci://"), chart.Name, chart.Version))
		require.NoError(s.t, err)
	}
}

// direct reaches a handler without the network, and so without a login.
type direct struct{ http.Handler }

func (d direct) RoundTrip(r *http.Request) (*http.Response, error) {
	if r = r.Clone(r.Context()); r.Body == nil {
		r.Body = http.NoBody
	}
	recorder := httptest.NewRecorder()
	d.ServeHTTP(recorder, r)
	response := recorder.Result()
	response.Request = r
	return response, nil
}

func (s *ChartServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	switch user, password, _ := r.BasicAuth(); {
	case s.password != "" && (user != ChartUser || password != s.password):
		w.Header().Set("WWW-Authenticate", `Basic realm="charts"`)
		w.WriteHeader(http.StatusUnauthorized)
	case strings.HasPrefix(r.URL.Path, "/v2/"):
		s.registry.ServeHTTP(w, r)
	case r.URL.Path == "/index.yaml":
		_ = json.NewEncoder(w).Encode(map[string]any{"apiVersion": "v1", "entries": s.index})
	case s.archives[r.URL.Path] != nil:
		_, _ = io.Copy(w, bytes.NewReader(s.archives[r.URL.Path]))
	default:
		http.NotFound(w, r)
	}
}
