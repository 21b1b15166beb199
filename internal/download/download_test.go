package download

import (
	"crypto/x509"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func TestGetSendsCredentialsAndTrustsTheGivenCA(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		username, password, _ := r.BasicAuth()
		_, _ = fmt.Fprintf(w, "%s:%s", username, password)
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()

	_, err := Access{}.Get(t.Context(), server.URL)
	require.ErrorAs(t, err, new(x509.UnknownAuthorityError))

	access := Access{Username: "me", Password: "hunter2", RootCAs: x509.NewCertPool()}
	access.RootCAs.AddCert(server.Certificate())
	data, err := access.Get(t.Context(), server.URL)
	require.NoError(t, err)
	require.Equal(t, "me:hunter2", string(data))
}

func TestGetRetriesATransientError(t *testing.T) {
	var requests atomic.Int32
	address := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		if requests.Add(1) == 1 {
			w.Header().Set("Retry-After", "0")
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		_, _ = io.WriteString(w, "content")
	})
	data, err := Access{}.Get(t.Context(), address)
	require.NoError(t, err)
	require.Equal(t, "content", string(data))
}

func TestGetDoesNotRetryTLSWithAPlainServer(t *testing.T) {
	var connections atomic.Int32
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			connections.Add(1)
		}
	}
	server.Start()
	defer server.Close()
	_, err := Access{}.Get(t.Context(), "https://"+server.Listener.Addr().String())
	require.ErrorIs(t, err, http.ErrSchemeMismatch)
	require.EqualValues(t, 1, connections.Load())
}

func TestGetErrorsOmitTheURL(t *testing.T) {
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/large" {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Length", strconv.Itoa(object.MaxBytes+1))
	})
	for path, want := range map[string]string{
		"/absent": "the server answered 404 Not Found",
		"/large":  "its size is over the limit of 64 MiB",
		"/%zz":    "it is not a valid URL",
	} {
		_, err := Access{}.Get(t.Context(), address+path+"?token=hunter2")
		require.EqualError(t, err, want)
	}
}
