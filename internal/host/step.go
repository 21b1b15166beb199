package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

// Step is one change to a host, together with a check of whether the change is needed. Its scripts run in `sh -e`.
type Step struct {
	Name string
	// Check succeeds if there is nothing to do. It must not change the host. If it is empty, Run always runs.
	Check string
	Run   string
	Sudo  bool
	// Secrets are redacted from the step's output.
	Secrets []string
	// Key distinguishes the records of run-once steps that have the same script.
	Key string

	// builtIn is true if the scripts are the provider's rather than the user's.
	builtIn bool
	// driftMessage, if set, says what a failed check means.
	driftMessage string
	// isNeverDrift leaves the step out of Drift, so that it runs only in an apply that has another reason.
	isNeverDrift bool
	// recordScript, if set, runs after Run has succeeded.
	recordScript string
	// generate, if set, returns a step whose scripts depend on the current state of the host.
	generate func(context.Context, *remote.Host) (Step, error)
}

// notReadyError says that a step's scripts cannot be generated from the current state of the host.
type notReadyError struct{ error }

// Prelude starts each built-in script. It sets a locale whose output can be parsed, and adds the directories that
// sudo may have removed from the PATH.
const Prelude = "export LC_ALL=C PATH=$PATH:/usr/local/sbin:/usr/local/bin:/usr/sbin:/sbin\numask 022\n"

// builtInStep returns a step that runs the provider's own scripts as root.
func builtInStep(name, check, run string) Step {
	return Step{Name: name, Check: check, Run: run, Sudo: true, builtIn: true}
}

func (s Step) named(name string) Step {
	s.Name = name
	return s
}

// extend appends to both of the step's scripts.
func (s Step) extend(check, run string) Step {
	s.Check += "\n" + check
	s.Run += "\n" + run
	return s
}

// command returns the command for one of the step's scripts. titleFormat must have a %q for the step's name.
func (s Step) command(titleFormat, script string) remote.Command {
	if s.builtIn {
		script = Prelude + script
	}
	return remote.Command{
		Title:     fmt.Sprintf(titleFormat, s.Name),
		Script:    script,
		Sudo:      s.Sudo,
		Secrets:   s.Secrets,
		LogOutput: s.builtIn,
	}
}

// check reports whether there is nothing to do. It also returns the step with any generated scripts filled in.
func (s Step) check(ctx context.Context, h *remote.Host) (_ Step, satisfied bool, err error) {
	if s.generate != nil {
		s, err = s.generate(ctx, h)
		if err != nil {
			return s, false, err
		}
	}
	if s.Check == "" {
		return s, false, nil
	}
	satisfied, err = h.Test(ctx, s.command("the check of step %q", s.Check))
	return s, satisfied, err
}

// Apply runs the step unless its check succeeds. It returns the standard output with secrets redacted.
func (s Step) Apply(ctx context.Context, h *remote.Host) (output string, ran bool, err error) {
	s, satisfied, err := s.check(ctx, h)
	if satisfied || err != nil {
		return "", false, err
	}
	slog.InfoContext(ctx, "running a step", "host", h.Name, "step", s.Name)
	command := s.command("step %q", s.Run)
	output, err = h.Run(ctx, command)
	if err == nil && s.recordScript != "" {
		_, err = h.Run(ctx, s.command("recording step %q", s.recordScript))
	}
	return command.Redact(output), true, err
}

// Converge applies the steps in order. It stops at the first step that fails, or whose check still fails afterwards.
func Converge(ctx context.Context, h *remote.Host, steps ...Step) error {
	for _, step := range steps {
		_, ran, err := step.Apply(ctx, h)
		if err != nil {
			return err
		}
		if !ran {
			continue
		}
		_, satisfied, err := step.check(ctx, h)
		if err != nil {
			return err
		}
		if !satisfied {
			return fmt.Errorf("step %q on %s ran, but its check still fails, so every plan would run it again. "+
				"Make sure that the check succeeds once the step has run", step.Name, h.Name)
		}
	}
	return nil
}

// Drift runs all checks concurrently, and returns a line for each check that fails. It changes nothing.
func Drift(ctx context.Context, h *remote.Host, steps ...Step) ([]string, error) {
	lines := make([]string, len(steps))
	group, ctx := errgroup.WithContext(ctx)
	for i, step := range steps {
		if step.isNeverDrift {
			continue
		}
		group.Go(func() error {
			_, satisfied, err := step.check(ctx, h)
			if !satisfied {
				lines[i] = step.Name + ": " + cmp.Or(step.driftMessage, "its check fails")
			}
			if _, ok := errors.AsType[notReadyError](err); ok {
				return nil // An earlier step may make the host ready during the apply.
			}
			return err
		})
	}
	err := group.Wait()
	return slices.DeleteFunc(lines, func(line string) bool { return line == "" }), err
}
