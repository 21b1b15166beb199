package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/semaphore"
)

const sudoPrompt = "kubewright-password:"

var errWrongSudoPassword = errors.New("sudo does not accept sudo_password. Set it to the user's own password")

// sudo runs the loader, the shell command that reads a script from standard input, as root. The password is sent only
// when sudo prompts for it, because otherwise the loader would read the password as part of the script.
type sudo struct {
	password string
	// probing lets one command at a time try the password until it is accepted. Parallel failures could lock the
	// account.
	probing  *semaphore.Weighted
	accepted atomic.Bool
	rejected atomic.Bool
}

func newSudo(password string) *sudo {
	return &sudo{password: password, probing: semaphore.NewWeighted(1)}
}

func (s *sudo) commandLine(loader string) string {
	if s.password == "" {
		return "sudo -n -- " + loader
	}
	return "sudo -S -p " + sudoPrompt + " -- " + loader
}

// startLoader returns once the loader is running as root.
func (s *sudo) startLoader(ctx context.Context, p *process, stdin io.Writer) error {
	if !s.accepted.Load() && s.probing.Acquire(ctx, 1) == nil {
		defer s.probing.Release(1)
	}
	if s.rejected.Load() {
		return errWrongSudoPassword
	}
	p.exec(s.commandLine(p.loader()))
	answered := false
	for {
		select {
		case <-p.stderr.started:
			s.accepted.Store(true)
			return nil
		case <-p.done:
			return s.explainExit(p)
		case <-ctx.Done():
			return errors.New(stopReason(ctx) + " while waiting for sudo")
		case <-p.stderr.changed:
		}
		prompts := strings.Count(p.stderr.preambleText(), sudoPrompt)
		if prompts > 1 {
			s.rejected.Store(true)
			return errWrongSudoPassword
		}
		if prompts == 1 && !answered {
			answered = true
			_, _ = io.WriteString(stdin, s.password+"\n") // A failed write also ends the session.
		}
	}
}

// explainExit says why sudo exited without running the loader.
func (s *sudo) explainExit(p *process) error {
	message := strings.TrimSpace(strings.ReplaceAll(p.stderr.preambleText(), sudoPrompt, ""))
	switch {
	case message == "":
		return fmt.Errorf("sudo %w", p.result())
	case s.password == "":
		return fmt.Errorf("it needs root, and the host has no sudo_password. Set it, or log in as root: %s", message)
	default:
		return fmt.Errorf("it needs root, but sudo failed. Allow the user to run sh, or log in as root: %s", message)
	}
}
