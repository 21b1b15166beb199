package remote

import (
	"context"
	"errors"
	"fmt"

	"al.essio.dev/pkg/shellescape"

	"github.com/kubewright/terraform-provider-kubewright/internal/redact"
)

// Command is a script for `sh -e`. Its standard input is empty.
type Command struct {
	// Title names the command in errors and logs. The script itself is never shown, because it may contain secrets.
	Title  string
	Script string
	Sudo   bool
	// Secrets are redacted from the output in errors and logs.
	Secrets []string
	// LogOutput adds the latest line of output to the progress log. Set it only if Secrets lists every secret that
	// the script can print.
	LogOutput bool
}

// Redact removes the command's secrets from its output.
func (c Command) Redact(output string) string {
	var redactor redact.Redactor
	for _, secret := range c.Secrets {
		redactor.AddValue(secret)
	}
	return redactor.Redact(output)
}

// Script is like fmt.Sprintf, but quotes each value as one shell word.
func Script(format string, values ...string) string {
	words := make([]any, len(values))
	for i, value := range values {
		words[i] = shellescape.Quote(value)
	}
	return fmt.Sprintf(format, words...)
}

// Quote quotes each value as one shell word, and joins the words with spaces.
func Quote(values ...string) string { return shellescape.QuoteCommand(values) }

// ExitError says that a command ran and failed.
type ExitError struct {
	Code int
	// Signal is the name of the signal that killed the command, if any.
	Signal string
}

func (e *ExitError) Error() string {
	if e.Signal != "" {
		return "was killed by the signal " + e.Signal
	}
	return fmt.Sprintf("failed with exit code %d", e.Code)
}

// IsExitError reports whether a command ran and failed, as opposed to not running or having an unknown outcome.
func IsExitError(err error) bool {
	_, ok := errors.AsType[*ExitError](err)
	return ok
}

// ErrNoShell says that the login succeeded but the script did not run, as on a jump host that only forwards.
var ErrNoShell = errors.New("did not start")

// Run runs a command and returns its standard output, or the last MiB of it. Run retries the connection, but never
// a command that has started.
func (h *Host) Run(ctx context.Context, command Command) (string, error) {
	return h.run(ctx, command, streams{})
}

func (h *Host) run(ctx context.Context, command Command, streams streams) (string, error) {
	process, err := h.start(ctx, command, streams)
	if _, ok := errors.AsType[*UnreachableError](err); ok {
		return "", err
	}
	if err != nil {
		return "", fmt.Errorf("%s on %s: %w", command.Title, h.Name, err)
	}
	defer process.close()
	if err := process.wait(ctx); err != nil {
		return "", fmt.Errorf("%s on %s %w%s", command.Title, h.Name, err, outputExcerpt(process.redactedOutput()))
	}
	return process.stdout.String(), nil
}

// Test reports whether a command exits with code zero. It returns an error only if there is no exit code.
func (h *Host) Test(ctx context.Context, command Command) (bool, error) {
	_, err := h.Run(ctx, command)
	exit, exited := errors.AsType[*ExitError](err)
	if exited && exit.Signal == "" {
		return false, nil
	}
	return err == nil, err
}
