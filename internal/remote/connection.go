package remote

import (
	"context"
	"errors"
	"time"

	"golang.org/x/crypto/ssh"
	"k8s.io/apimachinery/pkg/util/wait"
)

var (
	errConnectionLost   = errors.New("the connection was lost")
	errKeepAliveTimeout = errors.New("the host stopped answering keep-alives")
)

// keepAlive says how often a connection is probed, and how long the server has to answer.
type keepAlive struct {
	interval time.Duration
	timeout  time.Duration
}

// connection is an SSH client that closes itself when the server stops answering.
type connection struct {
	*ssh.Client
	ctx context.Context
	// abort closes the connection and records the reason.
	abort context.CancelCauseFunc
}

func newConnection(client *ssh.Client, keepAlive keepAlive) *connection {
	ctx, abort := context.WithCancelCause(context.Background())
	context.AfterFunc(ctx, func() { _ = client.Close() })
	go func() {
		_ = client.Wait()
		abort(errConnectionLost)
	}()
	probe := func(context.Context) {
		timer := time.AfterFunc(keepAlive.timeout, func() { abort(errKeepAliveTimeout) })
		defer timer.Stop()
		_, _, _ = client.SendRequest("keepalive@openssh.com", true, nil) // Even a rejection proves the server is alive.
	}
	go wait.UntilWithContext(ctx, probe, keepAlive.interval)
	return &connection{Client: client, ctx: ctx, abort: abort}
}

// err returns the reason why the connection closed, or nil while it is open.
func (c *connection) err() error { return context.Cause(c.ctx) }

// newSession is NewSession with cancellation.
func (c *connection) newSession(ctx context.Context) (*ssh.Session, error) {
	var session *ssh.Session
	opened := make(chan error, 1)
	go func() {
		var err error
		session, err = c.NewSession()
		opened <- err
	}()
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case err := <-opened:
		return session, err
	}
}
