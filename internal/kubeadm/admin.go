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
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

const adminConf = "/etc/kubernetes/admin.conf"

// ErrNoCluster is wrapped by the error for a host that is not a control plane.
var ErrNoCluster = errors.New("has no " + adminConf)

// Admin is a cluster's administrator, as kubeadm made it.
type Admin struct {
	Server                      string
	Authority, Certificate, Key []byte
}

// ReadAdmin takes nothing but these fields from the file: a credential plugin or a path in it would
// let the host run or read something here.
func ReadAdmin(ctx context.Context, h *remote.Host) (Admin, error) {
	text, err := run(ctx, h, "reading "+adminConf, "if [ -e "+adminConf+" ]; then cat "+adminConf+"; fi")
	if err != nil {
		return Admin{}, err
	} else if text == "" {
		return Admin{}, fmt.Errorf("%s %w, so it is not a control plane", h.Name, ErrNoCluster)
	}
	if config, err := clientcmd.Load([]byte(text)); err == nil && config.Contexts[config.CurrentContext] != nil { // Its error may quote the key.
		current := config.Contexts[config.CurrentContext]
		if cluster, user := config.Clusters[current.Cluster], config.AuthInfos[current.AuthInfo]; cluster != nil && user != nil && len(user.ClientKeyData) > 0 {
			return Admin{cluster.Server, cluster.CertificateAuthorityData, user.ClientCertificateData, user.ClientKeyData}, nil
		}
	}
	return Admin{}, fmt.Errorf("%s of %s is not a kubeconfig with a client certificate in it", adminConf, h.Name)
}

// Kubeconfig returns the text of one with a single context.
func (a Admin) Kubeconfig(name string) ([]byte, error) {
	return clientcmd.Write(api.Config{
		Clusters:       map[string]*api.Cluster{name: {Server: a.Server, CertificateAuthorityData: a.Authority}},
		AuthInfos:      map[string]*api.AuthInfo{name: {ClientCertificateData: a.Certificate, ClientKeyData: a.Key}},
		Contexts:       map[string]*api.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	})
}

// Tunnel returns a configuration that reaches a control plane's cluster through its SSH connection.
// Nothing is read until the first request, as the same apply may be about to make the cluster.
func Tunnel(h *remote.Host) *rest.Config {
	return &rest.Config{Host: "https://kubernetes", Transport: &tunnel{host: h, opening: semaphore.NewWeighted(1)}}
}

type tunnel struct {
	host    *remote.Host
	opening *semaphore.Weighted
	current atomic.Pointer[route]
}

type route struct {
	server    string
	transport http.RoundTripper
}

func (t *tunnel) RoundTrip(request *http.Request) (*http.Response, error) {
	route, err := t.open(request.Context())
	if err != nil {
		return nil, err
	}
	request = request.Clone(request.Context())
	request.URL.Host, request.Host = route.server, ""
	response, err := route.transport.RoundTrip(request)
	if (err != nil && request.Context().Err() == nil) || (err == nil && response.StatusCode == http.StatusUnauthorized) {
		t.current.CompareAndSwap(route, nil) // The cluster may have been made anew, or its certificates renewed.
	}
	return response, err
}

func (t *tunnel) open(ctx context.Context) (*route, error) {
	if err := t.opening.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer t.opening.Release(1)
	if current := t.current.Load(); current != nil {
		return current, nil
	}
	admin, err := ReadAdmin(remote.Briefly(ctx), t.host)
	if errors.Is(err, ErrNoCluster) {
		return nil, fmt.Errorf("%w. A new resource needs depends_on for its kubewright_kubeadm_node.\n\n"+
			"If the host was reset or rebuilt, its cluster lives on in any other control plane. %s\n\n"+
			"If it was the only one, the cluster is lost, and the same apply with init makes a new, empty one",
			err, rejoinAdvice(""))
	} else if err != nil {
		return nil, err
	}
	server, err := url.Parse(admin.Server)
	if err != nil {
		return nil, err
	}
	transport, err := rest.TransportFor(&rest.Config{
		TLSClientConfig: rest.TLSClientConfig{CAData: admin.Authority, CertData: admin.Certificate, KeyData: admin.Key},
		Dial:            t.host.Dial, Proxy: http.ProxyURL(nil),
	})
	if err != nil {
		return nil, err
	}
	t.current.Store(&route{server.Host, transport})
	return t.current.Load(), nil
}
