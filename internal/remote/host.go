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
	"golang.org/x/sync/semaphore"
	"golang.org/x/sync/singleflight"
	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	// maxSessions stays under sshd's default of ten. A lower limit is waited out.
	maxSessions      = 8
	handshakeTimeout = 30 * time.Second
	briefTimeout     = 10 * time.Second
)

// The link counts as dead once a keep-alive has had no answer for keepAliveTimeout.
const keepAliveInterval, keepAliveTimeout = 5 * time.Second, 20 * time.Second

// Why a host of the configuration cannot be used.
var (
	ErrGone    = errors.New("is marked as gone, so its resources can only be removed")
	ErrUnknown = errors.New("its settings are not known until apply")
)

// Host is one machine. It is safe for concurrent use, and connects when it is first needed.
type Host struct {
	// Name is the user's, for messages.
	Name string

	settings Settings
	via      *Host
	sessions chan struct{}
	sudo     sudo

	// Only the attempt under way uses link and password.
	connecting singleflight.Group
	link       *link
	password   password
}

// NewHost takes a jump host, which may be nil.
func NewHost(name string, settings Settings, via *Host) *Host {
	return &Host{
		Name: name, settings: settings, via: via, sessions: make(chan struct{}, maxSessions), password: password{text: oneLine(settings.Password)},
		sudo: sudo{password: oneLine(settings.SudoPassword), first: semaphore.NewWeighted(1)},
	}
}

// link is a connection. Its context ends with it, and tells why.
type link struct {
	*ssh.Client
	alive context.Context
	end   context.CancelCauseFunc
}

func newLink(client *ssh.Client) *link {
	alive, end := context.WithCancelCause(context.Background())
	context.AfterFunc(alive, func() { _ = client.Close() })
	go func() {
		_ = client.Wait()
		end(errors.New("the connection was lost"))
	}()
	go wait.UntilWithContext(alive, func(context.Context) {
		silence := time.AfterFunc(keepAliveTimeout, func() { end(errors.New("the connection has gone silent")) })
		defer silence.Stop()
		_, _, _ = client.SendRequest("keepalive@openssh.com", true, nil) // Any answer will do.
	}, keepAliveInterval)
	return &link{client, alive, end}
}

type briefKey struct{}

// Briefly has commands give up soon on a host that does not answer, as suits a refresh.
func Briefly(ctx context.Context) context.Context { return context.WithValue(ctx, briefKey{}, true) }

// UnreachableError says that no command was started.
type UnreachableError struct{ error }

func (e *UnreachableError) Unwrap() error { return e.error }

// hopeless marks a fault that waiting does not mend.
type hopeless struct{ error }

// connect keeps trying, as a machine that boots opens its port late and accepts its key later still.
func (h *Host) connect(ctx context.Context) (*link, error) {
	timeout := cmp.Or(h.settings.ConnectTimeout, defaultConnectTimeout)
	if ctx.Value(briefKey{}) != nil {
		timeout = min(timeout, briefTimeout)
	}
	patience, cancel := context.WithTimeout(ctx, timeout) // It does not cut short a slow login.
	defer cancel()
	backoff := wait.Backoff{Duration: 200 * time.Millisecond, Factor: 1.6, Steps: math.MaxInt, Cap: 6 * time.Second}
	var cause error
	for {
		link, err := h.connectOnce(ctx)
		if err == nil {
			return link, nil
		}
		if cause == nil || ctx.Err() == nil {
			cause = err
		}
		if _, final := errors.AsType[hopeless](err); final || patience.Err() != nil {
			return nil, &UnreachableError{fmt.Errorf("cannot connect to %s: %w", h.Name, cause)}
		}
		slog.InfoContext(ctx, "waiting for a host", "host", h.Name, "reason", err.Error())
		select {
		case <-patience.Done():
		case <-time.After(backoff.Step()):
		}
	}
}

// connectOnce has all who ask at the same time share one attempt.
func (h *Host) connectOnce(ctx context.Context) (*link, error) {
	attempt := h.connecting.DoChan("", func() (any, error) {
		if h.link == nil || h.link.alive.Err() != nil {
			client, err := h.handshake(context.WithoutCancel(ctx))
			if err != nil {
				return nil, err
			}
			h.link, h.password.refusals = newLink(client), 0
		}
		return h.link, nil
	})
	select {
	case result := <-attempt:
		link, _ := result.Val.(*link)
		return link, result.Err
	case <-ctx.Done():
		return nil, errors.New("it does not answer")
	}
}

// handshake reads the key and known_hosts afresh, as the same apply may have written them.
func (h *Host) handshake(ctx context.Context) (*ssh.Client, error) {
	config := &ssh.ClientConfig{User: h.settings.User}
	endpoint, err := h.settings.endpoint()
	if err != nil {
		return nil, hopeless{err}
	}
	logins, agent, err := h.settings.logins(&h.password)
	if agent != nil {
		defer agent.Close()
	}
	if err := cmp.Or(err, h.settings.trust(endpoint, config)); err != nil {
		return nil, hopeless{err}
	}
	checkKey := config.HostKeyCallback
	config.Auth, config.HostKeyCallback = logins, func(name string, address net.Addr, key ssh.PublicKey) error {
		if err := checkKey(name, address, key); err != nil {
			return hopeless{err}
		}
		return nil
	}

	ctx, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	conn, err := h.dial(ctx, endpoint)
	if err != nil {
		return nil, err
	}
	keep := context.AfterFunc(ctx, func() { _ = conn.Close() })
	client, channels, requests, err := ssh.NewClientConn(conn, endpoint, config)
	if !keep() {
		return nil, fmt.Errorf("%s does not answer as an SSH server", endpoint)
	}
	if mismatch, ok := errors.AsType[*ssh.AlgorithmNegotiationError](err); ok {
		return nil, hopeless{fmt.Errorf("it offers no %s that is pinned, known or supported: %w", mismatch.What, err)}
	} else if err != nil && strings.Contains(err.Error(), "unable to authenticate") {
		return nil, fmt.Errorf("%s does not accept the user %s with that key: %w", endpoint, config.User, err)
	} else if err != nil {
		return nil, fmt.Errorf("as %s at %s: %w", config.User, endpoint, err)
	}
	return ssh.NewClient(client, channels, requests), nil
}

func (h *Host) dial(ctx context.Context, endpoint string) (net.Conn, error) {
	if h.via == nil {
		return (&net.Dialer{Timeout: briefTimeout}).DialContext(ctx, "tcp", endpoint)
	}
	jump, err := h.via.connectOnce(ctx)
	if err != nil {
		return nil, fmt.Errorf("its jump host %s: %w", h.via.Name, err)
	}
	return h.via.forward(ctx, jump, "tcp", endpoint)
}

// Dial opens a connection from the host.
func (h *Host) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	link, err := h.connect(ctx)
	if err != nil {
		return nil, err
	}
	return h.forward(ctx, link, network, address)
}

func (h *Host) forward(ctx context.Context, link *link, network, address string) (net.Conn, error) {
	conn, err := link.DialContext(ctx, network, address)
	if refusal, ok := errors.AsType[*ssh.OpenChannelError](err); ok && refusal.Reason == ssh.Prohibited {
		return nil, hopeless{fmt.Errorf("the sshd of %s does not forward to %s: see its AllowTcpForwarding and PermitOpen", h.Name, address)}
	} else if err != nil {
		return nil, &net.OpError{Op: "dial", Net: network, Err: fmt.Errorf("%s from %s: %w", address, h.Name, err)}
	}
	return conn, nil
}
