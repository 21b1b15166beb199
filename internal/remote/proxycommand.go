package remote

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"runtime"
	"time"

	"github.com/kubewright/terraform-provider-kubewright/internal/remote/sshconfig"
)

// proxyConn is a connection over the standard input and output of a ProxyCommand. Closing it ends the command.
type proxyConn struct {
	net.Conn
	stderr tailBuffer
	// exited is closed once exitCode is set.
	exited   chan struct{}
	exitCode int
}

func startProxyCommand(commandLine string) (net.Conn, error) {
	arguments := []string{cmp.Or(os.Getenv("SHELL"), "/bin/sh"), "-c", "exec " + commandLine}
	if runtime.GOOS == "windows" {
		var err error
		if arguments, err = sshconfig.Split(commandLine); err != nil {
			return nil, permanentError{fmt.Errorf("its ProxyCommand %w", err)}
		}
	}
	near, far := net.Pipe()
	conn := &proxyConn{Conn: near, exited: make(chan struct{})}
	ctx, stop := context.WithCancel(context.Background())
	cmd := exec.CommandContext(ctx, arguments[0], arguments[1:]...)
	cmd.Stdout = far
	cmd.Stderr = &conn.stderr
	stdin, err := cmd.StdinPipe()
	if err == nil {
		// The command gets a moment to end by itself, and to stop its own children, before it is killed.
		cmd.Cancel = stdin.Close
		cmd.WaitDelay = 2 * time.Second
		err = cmd.Start()
	}
	if err != nil {
		stop()
		return nil, permanentError{fmt.Errorf("starting its ProxyCommand: %w", err)}
	}
	go func() {
		_, _ = io.Copy(stdin, far)
		stop()
	}()
	go func() {
		_ = cmd.Wait() // The exit code has the result.
		conn.exitCode = cmd.ProcessState.ExitCode()
		close(conn.exited)
		_ = far.Close()
	}()
	return conn, nil
}

// RemoteAddr returns an empty address, because the check of known_hosts needs one in the form of TCP.
func (*proxyConn) RemoteAddr() net.Addr { return &net.TCPAddr{} }

// explain adds what the command printed to the error of a failed login, which has closed the connection.
func (c *proxyConn) explain(loginErr error) error {
	<-c.exited
	if c.exitCode <= 0 {
		return fmt.Errorf("%w%s", loginErr, outputExcerpt(c.stderr.String()))
	}
	err := fmt.Errorf("%w. Its ProxyCommand failed with exit code %d%s",
		loginErr, c.exitCode, outputExcerpt(c.stderr.String()))
	const cannotExecute, notFound = 126, 127
	if c.exitCode == cannotExecute || c.exitCode == notFound {
		return permanentError{err}
	}
	return err
}
