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

	"al.essio.dev/pkg/shellescape"
	"golang.org/x/crypto/ssh"

	"github.com/kubewright/terraform-provider-kubewright/internal/redact"
)

// Command is a script for `sh -e`. Its standard input is empty.
type Command struct {
	// Title says in errors and logs what it is. The script is never shown, as it may hold secrets.
	Title  string
	Script string
	Sudo   bool
	// Secrets are taken out of its output wherever that is shown.
	Secrets []string
	// Narrate logs its latest line while it runs. That is only for output known to hold no other secrets.
	Narrate bool
}

// Hide takes the command's secrets out of its output.
func (c Command) Hide(output string) string {
	var secrets redact.Redactor
	for _, secret := range c.Secrets {
		secrets.AddValue(secret)
	}
	return secrets.Text(output)
}

// Script fills each %s with a value, quoted as one word.
func Script(format string, values ...string) string {
	words := make([]any, len(values))
	for i, value := range values {
		words[i] = shellescape.Quote(value)
	}
	return fmt.Sprintf(format, words...)
}

// Words quotes each value as one word.
func Words(values ...string) string { return shellescape.QuoteCommand(values) }

// ExitError says that a command ran and failed.
type ExitError struct {
	Code int
	// Signal is empty unless one ended it.
	Signal string
}

func (e *ExitError) Error() string {
	if e.Signal != "" {
		return "was ended by the signal " + e.Signal
	}
	return fmt.Sprintf("failed with exit code %d", e.Code)
}

// ErrNoShell says that the login was accepted but ran no script, as on a host that only forwards.
var ErrNoShell = errors.New("did not start")

// loader is all that the login shell, sudo's log and the process list see. What comes before its
// mark is a banner or a prompt.
const (
	startMark = "kubewright-start\n"
	loader    = `sh -c 'echo kubewright-start; echo kubewright-start >&2; eval "$(cat)"'`
)

// loaderInput wraps a script in braces, which keep any of it from running if it is cut short.
func loaderInput(script string) string { return Script("{ set -e; eval %s; }", script) }

const progressInterval = 10 * time.Second

// Run returns the end of the command's standard output. A command that has started is never run again.
func (h *Host) Run(ctx context.Context, command Command) (string, error) {
	run, err := h.start(ctx, command)
	if _, unreachable := errors.AsType[*UnreachableError](err); unreachable {
		return "", err
	} else if err != nil {
		return "", fmt.Errorf("%s on %s: %w", command.Title, h.Name, err)
	}
	defer run.close()
	if err := run.wait(ctx, command); err != nil {
		return "", fmt.Errorf("%s on %s %w%s", command.Title, h.Name, err, lastLines(command.Hide(run.both.String())))
	}
	return run.stdout.String(), nil
}

// Test reports whether the command succeeds. Its error says that that could not be found out.
func (h *Host) Test(ctx context.Context, command Command) (bool, error) {
	_, err := h.Run(ctx, command)
	if exit, ok := errors.AsType[*ExitError](err); ok && exit.Signal == "" {
		return false, nil
	}
	return err == nil, err
}

// running is a command in its session.
type running struct {
	host         *Host
	link         *link
	session      *ssh.Session
	stdout, both tail
	// preamble is what came on standard error before the loader's mark.
	preamble *gate
	ended    chan struct{}
	outcome  error
}

func (h *Host) start(ctx context.Context, command Command) (_ *running, err error) {
	if strings.ContainsRune(command.Script, 0) {
		return nil, errors.New("it holds a NUL character, which a shell would drop without a word")
	}
	select {
	case h.sessions <- struct{}{}:
	case <-ctx.Done():
		return nil, errors.New(stopReason(ctx) + " while waiting for other commands")
	}
	r := &running{host: h, ended: make(chan struct{})}
	defer func() {
		if err != nil {
			r.close()
		}
	}()
	if r.link, r.session, err = h.openSession(ctx); err != nil {
		return nil, err
	}
	r.preamble = newGate(&r.both)
	r.session.Stdout, r.session.Stderr = newGate(io.MultiWriter(&r.stdout, &r.both)), r.preamble
	stdin, err := r.session.StdinPipe()
	if err != nil {
		return nil, err
	}
	if command.Sudo && h.settings.User != "root" {
		err = h.sudo.launch(ctx, r, stdin)
	} else {
		r.launch(loader)
	}
	if err == nil {
		go func() {
			_, _ = io.WriteString(stdin, loaderInput(command.Script))
			_ = stdin.Close()
		}()
	}
	return r, err
}

func (r *running) launch(commandLine string) {
	go func() {
		defer close(r.ended)
		r.outcome = r.session.Run(commandLine)
	}()
}

func (r *running) close() {
	if r.session != nil {
		go r.session.Close() // It may block on a link that has gone silent.
	}
	<-r.host.sessions
}

// openSession waits out a server's lower limit, and replaces a link that has died unnoticed.
func (h *Host) openSession(ctx context.Context) (*link, *ssh.Session, error) {
	for failures := 1; ; failures++ {
		link, err := h.connect(ctx)
		if err != nil {
			return nil, nil, err
		}
		var session *ssh.Session
		opened := make(chan error, 1)
		go func() {
			var err error
			session, err = link.NewSession()
			opened <- err
		}()
		select {
		case <-ctx.Done():
			return nil, nil, errors.New(stopReason(ctx) + " while opening a session")
		case err = <-opened:
		}
		_, refused := errors.AsType[*ssh.OpenChannelError](err)
		switch {
		case err == nil:
			return link, session, nil
		case failures > 20 && (!refused || len(h.sessions) == 1):
			return nil, nil, fmt.Errorf("sshd opens no session: %w", err)
		case !refused:
			link.end(err)
		}
		time.Sleep(50 * time.Millisecond)
	}
}

func (r *running) wait(ctx context.Context, command Command) error {
	progress := time.NewTicker(progressInterval)
	defer progress.Stop()
	for start := time.Now(); ; {
		select {
		case <-r.ended:
			return r.explain()
		case <-ctx.Done():
			go func() { _ = r.session.Signal(ssh.SIGTERM) }()
			return errors.New(stopReason(ctx) + ", and may still be running there")
		case <-progress.C:
			fields := []any{"host", r.host.Name, "step", command.Title, "elapsed", time.Since(start).Round(time.Second).String()}
			if output := strings.TrimSpace(command.Hide(r.both.String())); command.Narrate {
				fields = append(fields, "output", output[strings.LastIndexByte(output, '\n')+1:])
			}
			slog.InfoContext(ctx, "still running", fields...)
		}
	}
}

func (r *running) explain() error {
	exit, exited := errors.AsType[*ssh.ExitError](r.outcome)
	switch {
	case r.outcome != nil && !exited:
		return fmt.Errorf("has no known outcome: %w", cmp.Or(context.Cause(r.link.alive), errors.New("the connection was lost")))
	case !r.preamble.isOpen():
		return fmt.Errorf("%w: %s", ErrNoShell, cmp.Or(r.preamble.heldBack(), "the user's shell did not run it"))
	case exited:
		return &ExitError{exit.ExitStatus(), exit.Signal()}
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
