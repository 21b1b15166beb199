package kubeadm

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync/atomic"

	"golang.org/x/sync/semaphore"
	"k8s.io/client-go/rest"

	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

// Tunnel returns a client configuration that reaches a cluster through the SSH connection to a control plane. It
// reads admin.conf only at the first request, because the same apply may still have to create the cluster.
func Tunnel(h *remote.Host) *rest.Config {
	return &rest.Config{
		Host:      "https://kubernetes", // RoundTrip replaces it.
		Transport: &tunnel{host: h, loading: semaphore.NewWeighted(1)},
	}
}

type tunnel struct {
	host *remote.Host
	// loading lets one request at a time read admin.conf.
	loading *semaphore.Weighted
	cached  atomic.Pointer[upstream]
}

// upstream is an API server's host:port, with a transport that has the credentials for it.
type upstream struct {
	address   string
	transport http.RoundTripper
}

func (t *tunnel) RoundTrip(request *http.Request) (*http.Response, error) {
	upstream, err := t.upstream(request.Context())
	if err != nil {
		return nil, err
	}
	request = request.Clone(request.Context())
	request.URL.Host = upstream.address
	request.Host = ""
	response, err := upstream.transport.RoundTrip(request)
	failed := err != nil && request.Context().Err() == nil
	unauthorized := err == nil && response.StatusCode == http.StatusUnauthorized
	if failed || unauthorized {
		// The cluster may have been rebuilt, or its certificates renewed, so the next request reads admin.conf again.
		t.cached.CompareAndSwap(upstream, nil)
	}
	return response, err
}

func (t *tunnel) upstream(ctx context.Context) (*upstream, error) {
	if err := t.loading.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer t.loading.Release(1)
	cached := t.cached.Load()
	if cached != nil {
		return cached, nil
	}
	loaded, err := loadUpstream(ctx, t.host)
	if err != nil {
		return nil, err
	}
	t.cached.Store(loaded)
	return loaded, nil
}

func loadUpstream(ctx context.Context, h *remote.Host) (*upstream, error) {
	admin, err := ReadAdmin(remote.WithShortConnectTimeout(ctx), h)
	if errors.Is(err, ErrNoCluster) {
		return nil, fmt.Errorf("%w. If the cluster is new, add depends_on for its kubewright_kubeadm_node.\n\n"+
			"If the host was reset or rebuilt, its cluster is still running on any other control plane. %s\n\n"+
			"If there is no other control plane, the cluster is lost. Run the same command with init in place to "+
			"create a new, empty cluster", err, rejoinAdvice("RUNNING_CONTROL_PLANE"))
	}
	if err != nil {
		return nil, err
	}
	server, err := url.Parse(admin.Server)
	if err != nil {
		return nil, fmt.Errorf("parsing the server in %s on %s: %w", adminConfPath, h.Name, err)
	}
	transport, err := rest.TransportFor(&rest.Config{
		TLSClientConfig: rest.TLSClientConfig{
			CAData:   admin.CACertificate,
			CertData: admin.ClientCertificate,
			KeyData:  admin.ClientKey,
		},
		Dial:  h.Dial,
		Proxy: http.ProxyURL(nil), // HTTPS_PROXY describes this machine's network, not the host's.
	})
	if err != nil {
		return nil, fmt.Errorf("loading the certificates in %s on %s: %w", adminConfPath, h.Name, err)
	}
	return &upstream{address: server.Host, transport: transport}, nil
}
