package download

import (
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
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

func TestRedirectKeepsCredentialsOnTheirOwnServer(t *testing.T) {
	echo := func(w http.ResponseWriter, r *http.Request) {
		if target := r.URL.Query().Get("to"); target != "" {
			http.Redirect(w, r, target, http.StatusFound)
			return
		}
		_, password, _ := r.BasicAuth()
		_, _ = io.WriteString(w, password+" "+r.Referer())
	}
	first := serve(t, echo)
	access := Access{Username: "me", Password: "hunter2"}
	data, err := access.Get(t.Context(), first+"?to=/next")
	require.NoError(t, err)
	require.Contains(t, string(data), "hunter2")

	data, err = access.Get(t.Context(), first+"?token=hunter2&to="+serve(t, echo))
	require.NoError(t, err)
	require.Equal(t, " ", string(data))
}

func TestIsSameServer(t *testing.T) {
	for redirect, want := range map[[2]string]bool{
		{"https://a.test", "https://A.test:443/next"}: true,
		{"http://a.test", "https://a.test"}:           true,
		{"https://a.test", "http://a.test"}:           false,
		{"https://a.test", "http://a.test:443"}:       false,
		{"https://a.test", "https://a.test:8443"}:     false,
		{"https://a.test", "https://files.a.test"}:    false,
	} {
		from, fromErr := url.Parse(redirect[0])
		to, toErr := url.Parse(redirect[1])
		require.NoError(t, errors.Join(fromErr, toErr))
		require.Equal(t, want, isSameServer(from, to), redirect)
	}
}
