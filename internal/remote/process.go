package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"
)

const (
	// loader reads the script from standard input, so the login shell, sudo's log and the process list never see it.
	loader = `sh -c 'echo kubewright-start; echo kubewright-start >&2; eval "$(cat)"'`
	// startMarker is the loader's first output. Anything before it is a login banner or sudo's prompt.
	startMarker = "kubewright-start\n"

	progressInterval = 10 * time.Second
)

// loaderInput wraps a script in braces, so that none of it runs if the connection drops while it is being sent.
func loaderInput(script string) string { return Script("{ set -e; eval %s; }", script) }

// process is a command that runs in an SSH session.
type process struct {
	command Command
	streams streams
	host    *Host
	conn    *connection
	session *ssh.Session

	stdout   tailBuffer
	combined tailBuffer
	stderr   *preambleFilter

	// done is closed once the session has ended with sessionErr.
	done       chan struct{}
	sessionErr error
}

// start returns a process that the caller must close.
func (h *Host) start(ctx context.Context, command Command, streams streams) (*process, error) {
	if strings.ContainsRune(command.Script, 0) {
		return nil, errors.New("the script contains a NUL character, which a shell would silently drop. Remove it")
	}
	select {
	case h.sessions <- struct{}{}:
	case <-ctx.Done():
		return nil, errors.New(stopReason(ctx) + " while waiting for other commands")
	}
	p := &process{command: command, streams: streams, host: h, done: make(chan struct{})}
	if err := p.start(ctx); err != nil {
		p.close()
		return nil, err
	}
	return p, nil
}

func (p *process) start(ctx context.Context) (err error) {
	p.conn, p.session, err = p.host.openSession(ctx)
	if err != nil {
		return err
	}
	p.stderr = newPreambleFilter(&p.combined)
	p.session.Stderr = p.stderr
	p.session.Stdout = newPreambleFilter(cmp.Or(p.streams.stdout, io.MultiWriter(&p.stdout, &p.combined)))
	stdin, err := p.session.StdinPipe()
	if err != nil {
		return err
	}
	if p.command.Sudo && p.conn.User() != "root" {
		if err := p.host.sudo.startLoader(ctx, p, stdin); err != nil {
			return err
		}
	} else {
		p.exec(p.loader())
	}
	go func() {
		// A failed write also ends the session, so process.wait reports the failure.
		_, _ = io.WriteString(stdin, loaderInput(p.command.Script))
		if p.streams.stdin != nil {
			_, _ = io.Copy(stdin, p.streams.stdin)
		}
		_ = stdin.Close()
	}()
	return nil
}

// openSession waits if the server is at its session limit, and reconnects if the connection has died unnoticed.
func (h *Host) openSession(ctx context.Context) (*connection, *ssh.Session, error) {
	const maxRetries = 20
	for retries := 0; ; retries++ {
		conn, err := h.connect(ctx)
		if err != nil {
			return nil, nil, err
		}
		session, err := conn.newSession(ctx)
		if err == nil {
			return conn, session, nil
		}
		if ctx.Err() != nil {
			return nil, nil, errors.New(stopReason(ctx) + " while opening a session")
		}
		_, rejected := errors.AsType[*ssh.OpenChannelError](err)
		waitingForOthers := rejected && len(h.sessions) > 1
		if retries >= maxRetries && !waitingForOthers {
			return nil, nil, fmt.Errorf("sshd does not open a session. Check its MaxSessions setting: %w", err)
		}
		if !rejected {
			conn.abort(err)
		}
		time.Sleep(50 * time.Millisecond)
	}
}

// exec runs a command line in the background.
func (p *process) exec(commandLine string) {
	go func() {
		defer close(p.done)
		p.sessionErr = p.session.Run(commandLine)
	}()
}

func (p *process) close() {
	if p.session != nil {
		go p.session.Close() // Close can block on a dead connection.
	}
	<-p.host.sessions
}

// wait waits for the command to end. Its error, such as "failed with exit code 1", is worded to follow the command's
// title.
func (p *process) wait(ctx context.Context) error {
	started := time.Now()
	progress := time.NewTicker(progressInterval)
	defer progress.Stop()
	for {
		select {
		case <-p.done:
			return p.result()
		case <-ctx.Done():
			go func() { _ = p.session.Signal(ssh.SIGTERM) }()
			return errors.New(stopReason(ctx) + ", and may still be running there")
		case <-progress.C:
			p.logProgress(ctx, time.Since(started))
		}
	}
}

func (p *process) logProgress(ctx context.Context, elapsed time.Duration) {
	fields := []any{"host", p.host.Name, "step", p.command.Title, "elapsed", elapsed.Round(time.Second).String()}
	if p.command.LogOutput {
		output := strings.TrimSpace(p.redactedOutput())
		lastLine := output[strings.LastIndexByte(output, '\n')+1:]
		fields = append(fields, "output", lastLine)
	}
	slog.InfoContext(ctx, "still running", fields...)
}

func (p *process) redactedOutput() string { return p.command.Redact(p.combined.String()) }

// result interprets the end of the session.
func (p *process) result() error {
	exit, exited := errors.AsType[*ssh.ExitError](p.sessionErr)
	switch {
	case p.sessionErr != nil && !exited:
		return fmt.Errorf("has no known outcome: %w", cmp.Or(p.conn.err(), errConnectionLost))
	case !p.stderr.hasStarted():
		return fmt.Errorf("%w: %s", ErrNoShell, cmp.Or(p.stderr.preambleText(), "the user's shell did not run it"))
	case exited:
		return &ExitError{Code: exit.ExitStatus(), Signal: exit.Signal()}
	default:
		return nil
	}
}

func stopReason(ctx context.Context) string {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return "timed out"
	}
	return "was interrupted"
}
