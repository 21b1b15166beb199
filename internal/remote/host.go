package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"net"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/sync/singleflight"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/kubewright/terraform-provider-kubewright/internal/remote/sshconfig"
)

const (
	// maxSessions stays below sshd's default MaxSessions of ten. If a server allows fewer, openSession waits.
	maxSessions = 8
	// defaultConnectTimeout is long enough for a machine to boot.
	defaultConnectTimeout = 3 * time.Minute
	shortConnectTimeout   = 10 * time.Second
	dialTimeout           = 10 * time.Second
	handshakeTimeout      = 30 * time.Second
)

// These errors say why a host in the provider's configuration cannot be used.
var (
	ErrGone    = errors.New("is marked as gone, so its resources can only be removed")
	ErrUnknown = errors.New("its settings are not known until apply")
)

// UnreachableError says that the connection to a host failed, so no command was started.
type UnreachableError struct{ error }

func (e *UnreachableError) Unwrap() error { return e.error }

// permanentError wraps a connection failure that a retry cannot fix.
type permanentError struct{ error }

// Host is a machine that is reached over SSH. It connects on first use, and is safe for concurrent use.
type Host struct {
	// Name is the host's key in the provider's configuration. It appears in errors and logs.
	Name string

	settings Settings
	jumpHost *Host
	// jumpDepth is 0 for a host of the provider block, 1 for a host in its ProxyJump, and so on.
	jumpDepth int
	keepAlive keepAlive
	// sessions has an element for each open session.
	sessions chan struct{}
	sudo     *sudo

	// connecting allows one connection attempt at a time, and so guards the fields below it.
	connecting singleflight.Group
	conn       *connection
	password   passwordAuth
	// lastJump is the host for the last entry of proxyJump, which comes from ssh_config.
	proxyJump []sshconfig.Jump
	lastJump  *Host
}

// NewHost returns a host that is not connected yet. jumpHost is nil for a direct connection.
func NewHost(name string, settings Settings, jumpHost *Host) *Host {
	return &Host{
		Name:      name,
		settings:  settings,
		jumpHost:  jumpHost,
		keepAlive: keepAlive{interval: 5 * time.Second, timeout: 20 * time.Second},
		sessions:  make(chan struct{}, maxSessions),
		sudo:      newSudo(trimLineEnding(settings.SudoPassword)),
		password:  passwordAuth{password: trimLineEnding(settings.Password), retryDelay: 15 * time.Second},
	}
}

type shortTimeoutKey struct{}

// WithShortConnectTimeout returns a context in which commands wait at most ten seconds for a connection. Use it
// for a refresh or a plan, where the host is not expected to be booting.
func WithShortConnectTimeout(ctx context.Context) context.Context {
	return context.WithValue(ctx, shortTimeoutKey{}, true)
}

func (h *Host) connectTimeout(ctx context.Context) time.Duration {
	timeout := cmp.Or(h.settings.ConnectTimeout, defaultConnectTimeout)
	if ctx.Value(shortTimeoutKey{}) != nil {
		return min(timeout, shortConnectTimeout)
	}
	return timeout
}

// connect retries until the connect timeout, even after a rejected login: a booting machine opens its port before
// cloud-init has installed the user's key.
func (h *Host) connect(ctx context.Context) (*connection, error) {
	// The timeout ends the retries, but does not interrupt a slow login.
	retrying, cancel := context.WithTimeout(ctx, h.connectTimeout(ctx))
	defer cancel()
	backoff := wait.Backoff{Duration: 200 * time.Millisecond, Factor: 1.6, Steps: math.MaxInt, Cap: 6 * time.Second}
	var cause error
	for {
		conn, err := h.connectOnce(ctx)
		if err == nil {
			return conn, nil
		}
		// If the context ended this attempt, keep the previous attempt's error, which is more useful.
		if cause == nil || ctx.Err() == nil {
			cause = err
		}
		_, permanent := errors.AsType[permanentError](err)
		if permanent || retrying.Err() != nil {
			return nil, &UnreachableError{fmt.Errorf("cannot connect to %s: %w", h.Name, cause)}
		}
		slog.InfoContext(ctx, "waiting for a host", "host", h.Name, "reason", err.Error())
		select {
		case <-retrying.Done():
		case <-time.After(backoff.Step()):
		}
	}
}

// connectOnce returns the open connection, or tries once to open it. Concurrent callers share the attempt.
func (h *Host) connectOnce(ctx context.Context) (*connection, error) {
	attempt := h.connecting.DoChan("", func() (any, error) {
		if h.conn != nil && h.conn.err() == nil {
			return h.conn, nil
		}
		client, err := h.handshake(context.WithoutCancel(ctx))
		if err != nil {
			return nil, err
		}
		h.conn = newConnection(client, h.keepAlive)
		h.password.attempts = 0
		return h.conn, nil
	})
	select {
	case result := <-attempt:
		conn, _ := result.Val.(*connection)
		return conn, result.Err
	case <-ctx.Done():
		return nil, errors.New("it does not answer")
	}
}

// handshake reads the host's files on every attempt, because the same apply may have written them.
func (h *Host) handshake(ctx context.Context) (*ssh.Client, error) {
	route, err := h.findRoute()
	if err != nil {
		return nil, permanentError{err}
	}
	endpoint, err := route.endpoint()
	if err != nil {
		return nil, permanentError{err}
	}
	methods, agentConn, err := route.authMethods(&h.password)
	if agentConn != nil {
		defer agentConn.Close()
	}
	if err != nil {
		return nil, permanentError{err}
	}
	policy, err := route.hostKeyPolicy(endpoint)
	if err != nil {
		return nil, permanentError{err}
	}
	return route.logIn(ctx, endpoint, &ssh.ClientConfig{
		User:              route.User,
		Auth:              methods,
		HostKeyAlgorithms: policy.algorithms,
		HostKeyCallback:   policy.callback,
	})
}

func (r route) logIn(ctx context.Context, endpoint string, config *ssh.ClientConfig) (*ssh.Client, error) {
	ctx, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	conn, err := r.dial(ctx, endpoint)
	if err != nil {
		return nil, err
	}
	stopTimeout := context.AfterFunc(ctx, func() { _ = conn.Close() })
	client, channels, requests, err := ssh.NewClientConn(conn, endpoint, config)
	switch {
	case !stopTimeout():
		err = fmt.Errorf("%s does not answer as an SSH server. Check the address and port", endpoint)
	case err != nil:
		err = explainLoginError(err, endpoint, config.User)
	default:
		return ssh.NewClient(client, channels, requests), nil
	}
	if proxy, ok := conn.(*proxyConn); ok {
		return nil, proxy.explain(err)
	}
	return nil, err
}

func explainLoginError(err error, endpoint, user string) error {
	if mismatch, ok := errors.AsType[*ssh.AlgorithmNegotiationError](err); ok {
		return permanentError{fmt.Errorf("it offers no %s that is pinned, known or supported. "+
			"For a host key, put a key that the host has in host_key or known_hosts. "+
			"Otherwise, enable one of the provider's algorithms in the host's sshd_config: %w", mismatch.What, err)}
	}
	if strings.Contains(err.Error(), "unable to authenticate") {
		return fmt.Errorf("%s does not accept the user %s with that key. Check user and the host's authorized_keys: %w",
			endpoint, user, err)
	}
	return fmt.Errorf("logging in as %s at %s: %w", user, endpoint, err)
}

func (r route) dial(ctx context.Context, endpoint string) (net.Conn, error) {
	if r.proxyCommand != "" {
		return startProxyCommand(r.proxyCommand)
	}
	if r.jumpHost == nil {
		dialer := net.Dialer{Timeout: dialTimeout}
		return dialer.DialContext(ctx, "tcp", endpoint)
	}
	conn, err := r.jumpHost.connectOnce(ctx)
	if err != nil {
		return nil, fmt.Errorf("its jump host %s: %w", r.jumpHost.Name, err)
	}
	return r.jumpHost.forward(ctx, conn, "tcp", endpoint)
}

// Dial opens a connection from the host to an address, using SSH port forwarding.
func (h *Host) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := h.connect(ctx)
	if err != nil {
		return nil, err
	}
	return h.forward(ctx, conn, network, address)
}

func (h *Host) forward(ctx context.Context, conn *connection, network, address string) (net.Conn, error) {
	forwarded, err := conn.DialContext(ctx, network, address)
	if err == nil {
		return forwarded, nil
	}
	rejection, rejected := errors.AsType[*ssh.OpenChannelError](err)
	if rejected && rejection.Reason == ssh.Prohibited {
		return nil, permanentError{fmt.Errorf(
			"sshd on %s does not forward to %s. Check its AllowTcpForwarding and PermitOpen settings", h.Name, address)}
	}
	// Kubernetes clients retry a net.OpError, as they would for a direct connection.
	return nil, &net.OpError{Op: "dial", Net: network, Err: fmt.Errorf("%s from %s: %w", address, h.Name, err)}
}
