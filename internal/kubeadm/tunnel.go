package kubeadm

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"

	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

const (
	// slowHostGrace is how long the other hosts still have to answer once one has. A dead host costs only this.
	slowHostGrace = 2 * time.Second
	// upstreamTimeout limits a connection to an API server, and a check of its readiness.
	upstreamTimeout = 10 * time.Second
	// hostProbeTimeout limits all the work on one host, in case it accepts a login and then hangs.
	hostProbeTimeout = time.Minute
)

// ErrAdminExpired says that no control plane can be used, and that at least one has an expired certificate.
var ErrAdminExpired = errors.New("the cluster's certificates have expired")

// Tunnel returns a client configuration that reaches a cluster through the SSH connection to one of its control
// planes, and moves to another if that one fails. It connects only at the first request, because the same apply may
// still have to create the cluster.
//
// Two causes of failure are ones that an apply of the nodes can mend. A request fails with ErrNoCluster only if every
// host answered that it has no admin.conf, and with ErrAdminExpired if the certificates must be renewed.
func Tunnel(hosts ...*remote.Host) *rest.Config {
	return &rest.Config{
		Host:      "https://kubernetes", // RoundTrip replaces it.
		Transport: &tunnel{hosts: hosts, authorities: make([][]*x509.Certificate, len(hosts))},
	}
}

type tunnel struct {
	hosts []*remote.Host
	// choosing lets concurrent requests share one search for an upstream.
	choosing singleflight.Group

	mutex   sync.Mutex
	current *upstream
	// authorities has the CAs that each host's admin.conf held when it was last read.
	authorities [][]*x509.Certificate
}

func (t *tunnel) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx := request.Context()
	mayRepeat := request.Method == http.MethodGet && request.Body == nil
	for {
		upstream, err := t.upstream(ctx)
		if err != nil {
			if request.Body != nil {
				_ = request.Body.Close()
			}
			return nil, err
		}
		response, err := upstream.send(request)
		switch {
		case err != nil && ctx.Err() == nil:
			t.drop(upstream)
			if mayRepeat { // Only the caller knows whether a write is safe to repeat.
				mayRepeat = false
				continue
			}
		case err != nil:
			if errors.Is(ctx.Err(), context.DeadlineExceeded) {
				upstream.suspect.Store(true)
			}
		case response.StatusCode == http.StatusUnauthorized:
			t.drop(upstream) // The cluster may have been rebuilt, or its certificates renewed.
		case response.StatusCode == http.StatusTooManyRequests, response.StatusCode >= http.StatusInternalServerError:
			upstream.suspect.Store(true) // It may be shutting down or lack its etcd, or only a webhook may be down.
		}
		return response, err
	}
}

func (t *tunnel) load() *upstream {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return t.current
}

// drop makes the next request read admin.conf again, unless another request has already replaced the upstream.
func (t *tunnel) drop(failed *upstream) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.current == failed {
		t.current = nil
	}
	utilnet.CloseIdleConnectionsFor(failed.transport)
}

// upstream returns the API server for the next request.
func (t *tunnel) upstream(ctx context.Context) (*upstream, error) {
	if current := t.load(); current != nil && !current.suspect.Load() {
		return current, nil
	}
	search := t.choosing.DoChan("", func() (any, error) {
		ctx := context.WithoutCancel(ctx)
		if current := t.load(); current != nil {
			if !current.suspect.Load() || current.checkReady(ctx) == nil {
				current.suspect.Store(false)
				return current, nil
			}
			t.drop(current)
		}
		return t.choose(ctx)
	})
	select {
	case result := <-search:
		chosen, _ := result.Val.(*upstream)
		return chosen, result.Err
	case <-ctx.Done():
		return nil, fmt.Errorf("looking for a control plane that answers: %w", ctx.Err())
	}
}

// choose makes the best upstream of any host the current one. Among equals, the earlier host wins.
func (t *tunnel) choose(ctx context.Context) (*upstream, error) {
	found, failures := t.probeAll(ctx)
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if err := t.checkOneCluster(); err != nil {
		return nil, err
	}
	if len(found) == 0 {
		return nil, explainNoUpstream(failures)
	}
	best := slices.MinFunc(found, func(a, b *upstream) int { return cmp.Compare(a.rank, b.rank) })
	if best.rank == unreadyServer && slices.ContainsFunc(failures, isExpiry) {
		return nil, explainNoUpstream(failures) // A renewal stopped halfway, and etcd has no quorum.
	}
	t.current = best
	return best, nil
}

// probeAll asks all hosts at once, and returns their answers in the order of the hosts. Once a server is ready it does
// not wait long for the rest. Those probes go on, so a slow host of another cluster still stops later requests.
func (t *tunnel) probeAll(ctx context.Context) (found []*upstream, failures []error) {
	type answer struct {
		index    int
		upstream *upstream
		err      error
	}
	start := time.Now()
	answers := make(chan answer, len(t.hosts))
	for i := range t.hosts {
		go func() {
			upstream, err := t.probe(ctx, i)
			answers <- answer{i, upstream, err}
		}()
	}
	found = make([]*upstream, len(t.hosts))
	failures = make([]error, len(t.hosts))
	var grace <-chan time.Time
	for waiting := len(t.hosts); waiting > 0; waiting-- {
		select {
		case a := <-answers:
			found[a.index], failures[a.index] = a.upstream, a.err
			if grace == nil && a.err == nil && a.upstream.rank != unreadyServer {
				grace = time.After(max(slowHostGrace, time.Since(start))) // On a slow link, all hosts are slow.
			}
		case <-grace:
			waiting = 0
		}
	}
	return slices.DeleteFunc(found, func(u *upstream) bool { return u == nil }),
		slices.DeleteFunc(failures, func(err error) bool { return err == nil })
}

// probe returns the best API server that a host leads to.
func (t *tunnel) probe(ctx context.Context, index int) (*upstream, error) {
	ctx, cancel := context.WithTimeout(remote.WithShortConnectTimeout(ctx), hostProbeTimeout)
	defer cancel()
	h := t.hosts[index]
	admin, err := ReadAdmin(ctx, h)
	if err == nil || errors.Is(err, ErrNoCluster) {
		t.recordAuthorities(index, admin.CACertificate)
	}
	if err != nil {
		return nil, err
	}
	clients, _ := cert.ParseCertsPEM(admin.ClientCertificate) // Building the transport reports a broken one.
	if len(clients) > 0 && time.Now().After(clients[0].NotAfter) {
		return nil, expiryError{"the certificate in " + adminConfPath + " on " + h.Name, clients[0].NotAfter}
	}
	return findUpstream(ctx, h, admin)
}

func (t *tunnel) recordAuthorities(index int, bundle []byte) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.authorities[index], _ = cert.ParseCertsPEM(bundle)
	if t.checkOneCluster() != nil {
		t.current = nil
	}
}

// checkOneCluster fails if two hosts share no CA. While a CA is being rotated, a host has both the old and the new one.
func (t *tunnel) checkOneCluster() error {
	for i, first := range t.authorities {
		isShared := func(a *x509.Certificate) bool {
			return slices.ContainsFunc(first, func(b *x509.Certificate) bool {
				return slices.Equal(a.RawSubjectPublicKeyInfo, b.RawSubjectPublicKeyInfo)
			})
		}
		for j, second := range t.authorities[:i] {
			if len(first) > 0 && len(second) > 0 && !slices.ContainsFunc(second, isShared) {
				return fmt.Errorf("%s and %s are control planes of different clusters: their %s files have "+
					"different CAs. Remove the wrong host from from_hosts", t.hosts[j].Name, t.hosts[i].Name,
					adminConfPath)
			}
		}
	}
	return nil
}

// expiryError names a certificate that has expired.
type expiryError struct {
	certificate string
	notAfter    time.Time
}

func (e expiryError) Error() string {
	return e.certificate + " expired on " + e.notAfter.UTC().Format(time.DateOnly)
}

func isExpiry(err error) bool {
	_, ok := errors.AsType[expiryError](err)
	return ok
}

// explainNoUpstream combines the hosts' errors.
func explainNoUpstream(failures []error) error {
	if !slices.ContainsFunc(failures, func(err error) bool { return !errors.Is(err, ErrNoCluster) }) {
		return fmt.Errorf("%w.\n\nIf the cluster is new, add depends_on for its kubewright_kubeadm_node.\n\n"+
			"If a control plane was reset or rebuilt while another still runs, an apply of its node joins it again. "+
			"List all control planes in from_hosts to reach the cluster meanwhile.\n\n"+
			"If all were wiped, an apply of the nodes builds the cluster again: from the backup in "+
			"init.restore_from, or else empty. If it is gone for good, set gone = true on it in the provider block",
			errors.Join(failures...))
	}
	for i, err := range failures {
		if errors.Is(err, ErrNoCluster) {
			failures[i] = errors.New(err.Error()) // The cluster may live on one of the other hosts.
		}
	}
	if slices.ContainsFunc(failures, isExpiry) {
		return fmt.Errorf("%w:\n%w\n\nAn apply of the control planes' kubewright_kubeadm_node renews them. Resources "+
			"on the cluster need depends_on for the nodes to wait for that", ErrAdminExpired, errors.Join(failures...))
	}
	return errors.Join(failures...)
}

// upstreamRank orders API servers from the best to the worst.
type upstreamRank int

const (
	ownServer upstreamRank = iota
	// endpointServer is the server in admin.conf, which may be a dead host's address or a virtual IP in transit.
	endpointServer
	// unreadyServer answers, and may still serve most requests.
	unreadyServer
)

// upstream is an API server's host:port, with a transport that has the credentials for it.
type upstream struct {
	address   string
	transport http.RoundTripper
	rank      upstreamRank
	// suspect is set if the server must prove that it is ready before it gets another request.
	suspect atomic.Bool
}

const printOwnServer = `sed -n 's/.*advertise-address.endpoint: //p' /etc/kubernetes/manifests/kube-apiserver.yaml \
	2>/dev/null | tr -d "\"'"`

var errUnreadyServer = errors.New("the API server is not ready")

// findUpstream tries the host's own API server, and then the one in admin.conf. The first fails, for example, if its
// certificate lacks the host's address.
func findUpstream(ctx context.Context, h *remote.Host, admin Admin) (*upstream, error) {
	server, err := url.Parse(admin.Server)
	if err != nil {
		return nil, fmt.Errorf("parsing the server in %s on %s: %w", adminConfPath, h.Name, err)
	}
	own, err := runAsRoot(ctx, h, "reading the API server's address", printOwnServer)
	if err != nil {
		return nil, err
	}
	own = strings.TrimSpace(own)
	transport, err := transportThrough(h, admin)
	if err != nil {
		return nil, fmt.Errorf("loading the certificates in %s on %s: %w", adminConfPath, h.Name, err)
	}
	var unready *upstream
	var failures []error
	for _, address := range slices.Compact([]string{cmp.Or(own, server.Host), server.Host}) {
		candidate := &upstream{address: address, transport: transport, rank: endpointServer}
		if address == own {
			candidate.rank = ownServer
		}
		err := candidate.checkReady(ctx)
		if err == nil {
			return candidate, nil
		}
		if errors.Is(err, errUnreadyServer) {
			candidate.rank = unreadyServer
			unready = cmp.Or(unready, candidate)
		}
		invalid, ok := errors.AsType[x509.CertificateInvalidError](err)
		if ok && time.Now().After(invalid.Cert.NotAfter) {
			err = expiryError{"its certificate", invalid.Cert.NotAfter}
		}
		failures = append(failures, fmt.Errorf("the API server at %s, through %s: %w", address, h.Name, err))
	}
	if unready == nil {
		return nil, errors.Join(failures...)
	}
	return unready, nil
}

func transportThrough(h *remote.Host, admin Admin) (http.RoundTripper, error) {
	dial := func(ctx context.Context, network, address string) (net.Conn, error) {
		// Another host may answer, so this does not wait for a machine to boot.
		ctx, cancel := context.WithTimeout(ctx, upstreamTimeout)
		defer cancel()
		conn, err := h.Dial(ctx, network, address)
		if _, ok := errors.AsType[*remote.UnreachableError](err); ok {
			return nil, &net.OpError{Op: "dial", Net: network, Err: err} // Kubernetes clients retry this type.
		}
		return conn, err
	}
	return rest.TransportFor(&rest.Config{
		TLSClientConfig: rest.TLSClientConfig{
			CAData:   admin.CACertificate,
			CertData: admin.ClientCertificate,
			KeyData:  admin.ClientKey,
		},
		Dial:  dial,
		Proxy: http.ProxyURL(nil), // HTTPS_PROXY describes this machine's network, not the host's.
	})
}

func (u *upstream) send(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.URL.Host = u.address
	request.Host = ""
	return u.transport.RoundTrip(request)
}

// checkReady returns errUnreadyServer if the server answers, but is not ready or does not accept the credentials.
func (u *upstream) checkReady(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, upstreamTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "https://kubernetes/readyz", nil)
	if err != nil {
		return err
	}
	response, err := u.send(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return errUnreadyServer
	}
	return nil
}
