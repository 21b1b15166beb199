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

// Step brings one thing about. Its scripts are for `sh -e`.
type Step struct {
	Name string
	// Check succeeds if there is nothing to do, and changes nothing. Without it, Run is always run.
	Check, Run string
	Sudo       bool
	Secrets    []string
	// Key tells the record of a step without a check from that of another with the same script.
	Key string

	// mark is a script that records a success of Run.
	mark string
	// resolve, unless nil, writes the scripts from what is on the host at that moment.
	resolve func(context.Context, *remote.Host) (Step, error)
	// finding, if set, says what a failed check means.
	finding string
	// ours says that the scripts are not the user's.
	ours bool
}

// Prelude starts our own scripts. It makes programs findable despite sudo's path, and their output readable.
const Prelude = "export LC_ALL=C PATH=$PATH:/usr/local/sbin:/usr/local/bin:/usr/sbin:/sbin\numask 022\n"

func rootStep(name, check, run string) Step {
	return Step{Name: name, Check: check, Run: run, Sudo: true, ours: true}
}

func (s Step) named(name string) Step {
	s.Name = name
	return s
}

// and makes one step of two.
func (s Step) and(check, run string) Step {
	s.Check, s.Run = s.Check+"\n"+check, s.Run+"\n"+run
	return s
}

func (s Step) command(title, script string) remote.Command {
	if s.ours {
		script = Prelude + script
	}
	return remote.Command{Title: fmt.Sprintf(title, s.Name), Script: script, Sudo: s.Sudo, Secrets: s.Secrets, Narrate: s.ours}
}

// examine returns the step with its scripts, and whether there is nothing to do.
func (s Step) examine(ctx context.Context, h *remote.Host) (_ Step, done bool, err error) {
	if s.resolve != nil {
		if s, err = s.resolve(ctx, h); err != nil {
			return s, false, err
		}
	}
	if s.Check != "" {
		done, err = h.Test(ctx, s.command("the check of step %q", s.Check))
	}
	return s, done, err
}

// Perform runs the step unless its check succeeds, and returns its standard output without its secrets.
func (s Step) Perform(ctx context.Context, h *remote.Host) (output string, ran bool, err error) {
	s, done, err := s.examine(ctx, h)
	if done || err != nil {
		return "", false, err
	}
	slog.InfoContext(ctx, "running a step", "host", h.Name, "step", s.Name)
	command := s.command("step %q", s.Run)
	if output, err = h.Run(ctx, command); err == nil && s.mark != "" {
		_, err = h.Run(ctx, s.command("recording step %q", s.mark))
	}
	return command.Hide(output), true, err
}

// Converge performs the steps in order, and stops at the first that fails or misses its aim.
func Converge(ctx context.Context, h *remote.Host, steps ...Step) error {
	for _, step := range steps {
		_, ran, err := step.Perform(ctx, h)
		if err != nil {
			return err
		} else if !ran {
			continue
		}
		if _, done, err := step.examine(ctx, h); err != nil {
			return err
		} else if !done {
			return fmt.Errorf("step %q on %s ran, but its check still fails, so no plan would ever be empty", step.Name, h.Name)
		}
	}
	return nil
}

// Drift runs all checks at once, and returns a line for each that fails.
func Drift(ctx context.Context, h *remote.Host, steps ...Step) ([]string, error) {
	lines := make([]string, len(steps))
	group, ctx := errgroup.WithContext(ctx)
	for i, step := range steps {
		group.Go(func() error {
			_, done, err := step.examine(ctx, h)
			if _, ok := errors.AsType[unfit](err); ok {
				done, err = false, nil // An earlier step may mend it.
			}
			if !done {
				lines[i] = step.Name + ": " + cmp.Or(step.finding, "its check fails")
			}
			return err
		})
	}
	err := group.Wait()
	return slices.DeleteFunc(lines, func(line string) bool { return line == "" }), err
}

// unfit says that the host is not yet in a state from which a step's scripts can be written.
type unfit struct{ error }
