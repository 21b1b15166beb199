package release

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// serveRegistry serves a snapshot over the provider registry protocol. Like the real Registry, it
// derives every response from the assets and the publisher's key. It returns a CLI configuration
// that redirects host to this server.
func serveRegistry(t *testing.T, host string, s snapshot, publisher key) string {
	t.Helper()
	var manifest struct {
		Metadata struct {
			Protocols []string `json:"protocol_versions"`
		}
	}
	require.NoError(t, json.Unmarshal(s.asset("manifest.json"), &manifest))
	archive := s.name(platform + ".zip")

	mux := http.NewServeMux()
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	type object = map[string]any
	serveJSON := func(path string, body object) {
		mux.HandleFunc("GET /v1/providers/kubewright/kubewright/"+path, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			assert.NoError(t, json.NewEncoder(w).Encode(body))
		})
	}
	serveJSON("versions", object{"versions": []object{{
		"version": s.version, "protocols": manifest.Metadata.Protocols,
		"platforms": []object{{"os": runtime.GOOS, "arch": runtime.GOARCH}},
	}}})
	serveJSON(s.version+"/download/"+runtime.GOOS+"/"+runtime.GOARCH, object{
		"protocols": manifest.Metadata.Protocols, "os": runtime.GOOS, "arch": runtime.GOARCH,
		"filename": archive, "shasum": s.checksums()[archive],
		"download_url":          server.URL + "/" + archive,
		"shasums_url":           server.URL + "/" + s.name("SHA256SUMS"),
		"shasums_signature_url": server.URL + "/" + s.name("SHA256SUMS.sig"),
		"signing_keys": object{
			"gpg_public_keys": []object{{"key_id": publisher.id(), "ascii_armor": publisher.public}},
		},
	})
	for name, content := range s.assets {
		mux.HandleFunc("GET /"+name, func(w http.ResponseWriter, r *http.Request) {
			http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
		})
	}
	return fmt.Sprintf("host %q {\n  services = { \"providers.v1\" = %q }\n}\n", host, server.URL+"/v1/providers/")
}

// checksums returns the checksums in SHA256SUMS by file name.
func (s snapshot) checksums() map[string]string {
	sums := map[string]string{}
	for line := range strings.Lines(string(s.asset("SHA256SUMS"))) {
		sum, name, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "  ")
		sums[name] = sum
	}
	return sums
}
