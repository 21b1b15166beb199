// Package tunneltest fakes control planes for the code that reaches a cluster through SSH. Each has an SSH server that
// gives out an admin.conf, and an HTTPS server with a certificate from the cluster's CA.
package tunneltest

import (
	"cmp"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/sshtest"
)

// Cluster is a CA, and the API that its control planes serve.
type Cluster struct {
	t   *testing.T
	api http.Handler
	ca  tls.Certificate
}

// NewCluster returns a cluster with a CA of its own. If handler is nil, every request succeeds with no body.
func NewCluster(t *testing.T, handler http.Handler) *Cluster {
	c := &Cluster{t: t, api: handler}
	c.ca = c.issue(x509.Certificate{
		Subject:               pkix.Name{CommonName: "kubernetes"},
		IsCA:                  true,
		BasicConstraintsValid: true,
	}, time.Hour)
	return c
}

// issue signs a certificate with the cluster's CA, or with its own key if there is no CA yet.
func (c *Cluster) issue(template x509.Certificate, remaining time.Duration) tls.Certificate {
	public, private, err := ed25519.GenerateKey(nil)
	require.NoError(c.t, err)
	template.NotBefore = time.Now().Add(-24 * time.Hour)
	template.NotAfter = time.Now().Add(remaining)
	signer := c.ca
	if signer.Leaf == nil {
		signer = tls.Certificate{Leaf: &template, PrivateKey: private}
	}
	der, err := x509.CreateCertificate(rand.Reader, &template, signer.Leaf, public, signer.PrivateKey)
	require.NoError(c.t, err)
	leaf, err := x509.ParseCertificate(der)
	require.NoError(c.t, err)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: private, Leaf: leaf}
}

// ControlPlane is a fake host. Its API server puts the host's name in the Server header.
type ControlPlane struct {
	*remote.Host
	settings remote.Settings

	mutex   sync.Mutex
	cluster *Cluster
	server  *httptest.Server
	// endpoint is the server in admin.conf, if that is not the host's own.
	endpoint string
	admin    *tls.Certificate
	reads    int
	hanging  chan struct{}
	failPath string
	failCode int
}

// ControlPlane starts a healthy control plane.
func (c *Cluster) ControlPlane(name string) *ControlPlane {
	p := &ControlPlane{}
	p.settings = sshtest.Serve(c.t, sshtest.Fake(p.answer))
	p.Host = remote.NewHost(name, p.settings, nil)
	p.Join(c)
	c.t.Cleanup(p.StopServer)
	return p
}

// Entry returns the host's entry for the provider's hosts.
func (p *ControlPlane) Entry() string {
	return fmt.Sprintf("%s = { address = %q, user = %q, private_key = %q, host_key = %q }",
		p.Name, p.settings.Address, p.settings.User, p.settings.PrivateKey, p.settings.HostKey)
}

func (p *ControlPlane) locked(f func()) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	f()
}

// Join makes the host a healthy control plane of a cluster, with new certificates.
func (p *ControlPlane) Join(c *Cluster) {
	p.locked(func() {
		p.cluster = c
		p.admin = new(c.issue(x509.Certificate{}, time.Hour))
		p.failCode = 0
	})
	p.serve(net.IPv4(127, 0, 0, 1), time.Hour)
}

func (p *ControlPlane) serve(certified net.IP, remaining time.Duration) {
	p.StopServer()
	server := httptest.NewUnstartedServer(http.HandlerFunc(p.handle))
	server.EnableHTTP2 = true
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	certificate := p.cluster.issue(x509.Certificate{IPAddresses: []net.IP{certified}}, remaining)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}, ClientAuth: tls.RequireAnyClientCert}
	server.StartTLS()
	p.locked(func() { p.server = server })
}

func (p *ControlPlane) handle(w http.ResponseWriter, r *http.Request) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	w.Header().Set("Server", p.Name)
	switch {
	case p.failCode != 0 && strings.HasPrefix(r.URL.Path, p.failPath):
		w.WriteHeader(p.failCode)
	case p.cluster.api != nil && r.URL.Path != "/readyz":
		p.cluster.api.ServeHTTP(w, r)
	}
}

func (p *ControlPlane) answer(script string) sshtest.Reply {
	var hanging chan struct{}
	p.locked(func() { hanging = p.hanging })
	if hanging != nil {
		<-hanging
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	switch {
	case p.admin == nil:
		return sshtest.Reply{}
	case strings.Contains(script, "kube-apiserver.yaml"):
		return sshtest.Reply{Output: p.server.Listener.Addr().String() + "\n"}
	default:
		p.reads++
		return sshtest.Reply{Output: p.adminConf()}
	}
}

func (p *ControlPlane) adminConf() string {
	encode := func(kind string, der []byte) []byte { return pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}) }
	key, _ := x509.MarshalPKCS8PrivateKey(p.admin.PrivateKey)
	text, _ := clientcmd.Write(api.Config{
		Clusters: map[string]*api.Cluster{"a": {
			Server:                   cmp.Or(p.endpoint, p.server.URL),
			CertificateAuthorityData: encode("CERTIFICATE", p.cluster.ca.Leaf.Raw),
		}},
		AuthInfos: map[string]*api.AuthInfo{"a": {
			ClientCertificateData: encode("CERTIFICATE", p.admin.Leaf.Raw),
			ClientKeyData:         encode("PRIVATE KEY", key),
		}},
		Contexts:       map[string]*api.Context{"a": {Cluster: "a", AuthInfo: "a"}},
		CurrentContext: "a",
	})
	return string(text)
}

// Reads returns how often admin.conf was read.
func (p *ControlPlane) Reads() (count int) {
	p.locked(func() { count = p.reads })
	return count
}

// StopServer stops the API server.
func (p *ControlPlane) StopServer() {
	if p.server != nil {
		p.server.CloseClientConnections()
		p.server.Close()
	}
}

// Reset stops the API server and removes admin.conf.
func (p *ControlPlane) Reset() {
	p.StopServer()
	p.locked(func() { p.admin = nil })
}

// Fail makes the API server answer with a status for all paths that start with a prefix.
func (p *ControlPlane) Fail(prefix string, status int) {
	p.locked(func() { p.failPath, p.failCode = prefix, status })
}

// Hang blocks the host's commands until resume is called.
func (p *ControlPlane) Hang() (resume func()) {
	hanging := make(chan struct{})
	p.locked(func() { p.hanging = hanging })
	return func() { close(hanging) }
}

// SetEndpoint points admin.conf at another control plane.
func (p *ControlPlane) SetEndpoint(other *ControlPlane) {
	p.locked(func() { p.endpoint = other.server.URL })
}

// ExpireAdmin puts an expired certificate in admin.conf.
func (p *ControlPlane) ExpireAdmin() {
	p.locked(func() { p.admin = new(p.cluster.issue(x509.Certificate{}, -time.Hour)) })
}

// ExpireServer gives the API server an expired certificate.
func (p *ControlPlane) ExpireServer() { p.serve(net.IPv4(127, 0, 0, 1), -time.Hour) }

// ServeWithoutOwnAddress gives the API server a certificate for another address.
func (p *ControlPlane) ServeWithoutOwnAddress() { p.serve(net.IPv4(192, 0, 2, 1), time.Hour) }
