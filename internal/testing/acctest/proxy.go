package acctest

import (
	"context"
	"crypto/tls"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"
)

// Proxy forwards requests to the API server with an administrator's credentials. It records them,
// and can inject faults.
type Proxy struct {
	URL, CA string

	forward   *httputil.ReverseProxy
	mutex     sync.Mutex
	requests  []string
	intercept Interceptor
}

// Interceptor handles a request in the proxy's place, and may pass it on to next.
type Interceptor func(w http.ResponseWriter, r *http.Request, next http.Handler)

// NewProxy starts a proxy for the rest of the test.
func (c *Cluster) NewProxy() *Proxy {
	c.t.Helper()
	target, err := url.Parse(c.Config.Host)
	require.NoError(c.t, err)
	p := &Proxy{forward: &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(target)
			r.Out.Header.Del("Authorization")
		},
		FlushInterval: -1,
		ErrorLog:      log.New(io.Discard, "", 0),
	}}
	p.forward.Transport, err = rest.TransportFor(c.Config)
	require.NoError(c.t, err)

	server := httptest.NewUnstartedServer(p)
	server.EnableHTTP2 = true
	server.Config.ErrorLog = p.forward.ErrorLog
	server.Config.ConnContext = func(ctx context.Context, conn net.Conn) context.Context {
		return context.WithValue(ctx, connectionKey{}, conn.(*tls.Conn).NetConn())
	}
	server.StartTLS()
	c.t.Cleanup(server.Close)
	p.URL = server.URL
	p.CA = string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	return p
}

type connectionKey struct{}

// resetConnection breaks the request's TCP connection, and with it every request on that connection.
func resetConnection(r *http.Request) {
	conn := r.Context().Value(connectionKey{}).(*net.TCPConn)
	_ = conn.SetLinger(0)
	_ = conn.Close()
}

// ThroughProxy starts a proxy and configures the provider to use it.
func (w *Workspace) ThroughProxy() *Proxy {
	w.t.Helper()
	p := w.NewProxy()
	w.Provider("kubernetes = {\n" + p.Settings() + "\n}")
	return p
}

// Settings returns the arguments of a cluster that is reached through the proxy.
func (p *Proxy) Settings() string {
	return fmt.Sprintf("host = %q\ncluster_ca_certificate = %q", p.URL, p.CA)
}

func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	p.mutex.Lock()
	p.requests = append(p.requests, r.Method+" "+r.URL.RequestURI())
	intercept := p.intercept
	p.mutex.Unlock()
	if intercept == nil {
		p.forward.ServeHTTP(w, r)
	} else {
		intercept(w, r, p.forward)
	}
}

// Intercept sets the interceptor; nil removes it.
func (p *Proxy) Intercept(intercept Interceptor) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.intercept = intercept
}

// Requests returns the method and URI of each request since the previous call.
func (p *Proxy) Requests() []string {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	requests := p.requests
	p.requests = nil
	return requests
}

// Writes is Requests without reads and dry runs.
func (p *Proxy) Writes() []string {
	return slices.DeleteFunc(p.Requests(), func(request string) bool {
		return strings.HasPrefix(request, "GET ") || strings.Contains(request, "dryRun=")
	})
}

// IsWrite reports whether a request changes the cluster.
func IsWrite(r *http.Request) bool { return r.Method != http.MethodGet && !r.URL.Query().Has("dryRun") }
