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

// sudo gives the password only when it is asked for. Otherwise the command would read it.
type sudo struct {
	password string
	// first lets one command try the password, as several wrong tries would lock the account.
	first             *semaphore.Weighted
	accepted, refused atomic.Bool
}

var errWrongPassword = errors.New("sudo does not accept sudo_password")

// launch returns once the loader runs as root.
func (s *sudo) launch(ctx context.Context, r *running, stdin io.Writer) error {
	if !s.accepted.Load() && s.first.Acquire(ctx, 1) == nil {
		defer s.first.Release(1)
	}
	if s.refused.Load() {
		return errWrongPassword
	}
	if s.password == "" {
		r.launch("sudo -n -- " + loader)
	} else {
		r.launch("sudo -S -p " + sudoPrompt + " -- " + loader)
	}
	for answered := false; ; {
		select {
		case <-r.preamble.opened:
			s.accepted.Store(true)
			return nil
		case <-r.ended:
			return s.refusal(r)
		case <-ctx.Done():
			return errors.New(stopReason(ctx) + " while waiting for sudo")
		case <-r.preamble.grew:
		}
		switch prompts := strings.Count(r.preamble.heldBack(), sudoPrompt); {
		case prompts > 1:
			s.refused.Store(true)
			return errWrongPassword
		case prompts == 1 && !answered:
			answered = true
			_, _ = io.WriteString(stdin, s.password+"\n") // A failure ends the session too.
		}
	}
}

func (s *sudo) refusal(r *running) error {
	said := strings.TrimSpace(strings.ReplaceAll(r.preamble.heldBack(), sudoPrompt, ""))
	switch {
	case said == "":
		return fmt.Errorf("sudo %w", r.explain())
	case s.password == "":
		return fmt.Errorf("it needs root, and the host has no sudo_password: %s", said)
	default:
		return fmt.Errorf("it needs root: %s", said)
	}
}
