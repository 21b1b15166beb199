package lab

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/lab/programs"
)

// group is processes and files that end together.
type group struct {
	dir      string
	programs map[string]string
	cleanups []func() error
	// kill ends a process, by its name, and waits for that.
	kill   map[string]func()
	failed chan error
}

func newGroup(ctx context.Context, names ...string) (*group, error) {
	paths, err := programs.Find(ctx, names...)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "kubewright-lab-")
	if err != nil {
		return nil, err
	}
	g := &group{dir: dir, programs: paths, kill: map[string]func(){}, failed: make(chan error, 1)}
	g.onStop(func() error { return os.RemoveAll(dir) })
	return g, nil
}

// variablesFor names each program's path in a variable such as KUBE_PROXY.
func variablesFor(paths map[string]string) (variables []string) {
	for program, path := range paths {
		variables = append(variables, strings.ToUpper(strings.ReplaceAll(program, "-", "_"))+"="+path)
	}
	return variables
}

// failure returns the error of a process that has ended too soon, if there is one.
func (g *group) failure() error {
	select {
	case err := <-g.failed:
		return err
	default:
		return nil
	}
}

// Stop ends every process and removes the files.
func (g *group) Stop() error {
	var errs []error
	for _, cleanup := range slices.Backward(g.cleanups) {
		errs = append(errs, cleanup())
	}
	g.cleanups = nil
	return errors.Join(errs...)
}

func (g *group) onStop(cleanup func() error) { g.cleanups = append(g.cleanups, cleanup) }

func (g *group) path(elements ...string) string {
	return filepath.Join(append([]string{g.dir}, elements...)...)
}

func (g *group) writeFiles(files map[string]string) error {
	for name, content := range files {
		if err := os.MkdirAll(filepath.Dir(g.path(name)), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(g.path(name), []byte(content), 0o600); err != nil {
			return err
		}
	}
	return nil
}

// supervise runs cmd until the group stops or kills it, and reports the end of its log if it exits sooner.
func (g *group) supervise(name string, cmd *exec.Cmd) error {
	log, err := os.Create(g.path(name + ".log"))
	if err != nil {
		return err
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return err
	}
	var killed atomic.Bool
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		status := cmd.Wait()
		if killed.Load() {
			return
		}
		output, _ := os.ReadFile(log.Name())
		select {
		case g.failed <- fmt.Errorf("%s ended (%w):\n%s", name, status, output[max(0, len(output)-2000):]):
		default:
		}
	}()
	kill := func() {
		killed.Store(true)
		_ = cmd.Process.Kill() // fails only if it has ended already
		<-exited
	}
	g.kill[name] = kill
	g.onStop(func() error {
		kill()
		return nil
	})
	return nil
}

func (g *group) ip(ctx context.Context, commands ...string) error {
	cmd := exec.CommandContext(ctx, g.programs["ip"], "-batch", "-")
	cmd.Stdin = strings.NewReader(strings.Join(commands, "\n"))
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("ip: %w: %s", err, out)
	}
	return nil
}
