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
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/lab/programs"
)

const (
	startTimeout = 2 * time.Minute
	pollInterval = 100 * time.Millisecond
)

// processGroup is a set of processes and a temporary directory that are removed together.
type processGroup struct {
	dir string
	// programs maps the name of each program to its path.
	programs map[string]string
	cleanups []func() error
	// kill maps the name of each process to a function that kills it and waits for it to exit.
	kill map[string]func()
	// crashed holds the error of the first process that exited without being killed.
	crashed chan error
}

func newProcessGroup(ctx context.Context, programNames ...string) (*processGroup, error) {
	paths, err := programs.Find(ctx, programNames...)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "kubewright-lab-")
	if err != nil {
		return nil, err
	}
	g := &processGroup{dir: dir, programs: paths, kill: map[string]func(){}, crashed: make(chan error, 1)}
	g.onStop(func() error { return os.RemoveAll(dir) })
	return g, nil
}

// Stop kills every process and removes the files.
func (g *processGroup) Stop() error {
	var errs []error
	for _, cleanup := range slices.Backward(g.cleanups) {
		errs = append(errs, cleanup())
	}
	g.cleanups = nil
	return errors.Join(errs...)
}

func (g *processGroup) onStop(cleanup func() error) { g.cleanups = append(g.cleanups, cleanup) }

func (g *processGroup) path(elements ...string) string {
	return filepath.Join(append([]string{g.dir}, elements...)...)
}

func (g *processGroup) writeFiles(files map[string]string) error {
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

// supervise runs cmd until the group stops. If cmd exits earlier, poll reports the end of its log.
func (g *processGroup) supervise(name string, cmd *exec.Cmd) error {
	log, err := os.Create(g.path(name + ".log"))
	if err != nil {
		return err
	}
	defer log.Close()
	cmd.Stdout = log
	cmd.Stderr = log
	if err := cmd.Start(); err != nil {
		return err
	}
	var killed atomic.Bool
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		err := cmd.Wait()
		if !killed.Load() {
			g.reportCrash(name, err)
		}
	}()
	kill := func() {
		killed.Store(true)
		_ = cmd.Process.Kill() // This fails only if the process has already exited.
		<-exited
	}
	g.kill[name] = kill
	g.onStop(func() error {
		kill()
		return nil
	})
	return nil
}

func (g *processGroup) reportCrash(name string, cause error) {
	log, _ := os.ReadFile(g.path(name + ".log"))
	select {
	case g.crashed <- fmt.Errorf("%s exited (%w):\n%s", name, cause, tail(log)):
	default:
	}
}

// tail returns as much of the end of a log as belongs in an error.
func tail(log []byte) []byte { return log[max(0, len(log)-2000):] }

// poll waits until ready returns true. It fails as soon as a process of the group crashes.
func (g *processGroup) poll(ctx context.Context, ready func(context.Context) bool) error {
	return wait.PollUntilContextTimeout(ctx, pollInterval, startTimeout, true, func(ctx context.Context) (bool, error) {
		select {
		case err := <-g.crashed:
			return false, err
		default:
			return ready(ctx), nil
		}
	})
}

// bootInNamespaces runs a boot script in new namespaces and returns its process ID. The script waits for
// a line on its standard input, which it gets once connect has given the process a network interface.
func (g *processGroup) bootInNamespaces(name, script string, env []string, connect func(pid int) error) (int, error) {
	cmd := exec.Command("sh", "-c", script)
	cmd.Dir = g.dir
	cmd.SysProcAttr = namespacedAttributes()
	cmd.Env = append(programVariables(g.programs), "PATH="+os.Getenv("PATH")+":/usr/sbin", "NAME="+name)
	cmd.Env = append(cmd.Env, env...)
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return 0, err
	}
	if err := g.supervise(name, cmd); err != nil {
		return 0, err
	}
	if err := connect(cmd.Process.Pid); err != nil {
		return 0, err
	}
	_, err = fmt.Fprintln(stdin)
	return cmd.Process.Pid, err
}

// programVariables returns an environment variable for each program, such as KUBE_PROXY=/usr/bin/kube-proxy.
func programVariables(paths map[string]string) []string {
	var variables []string
	for program, path := range paths {
		variables = append(variables, strings.ToUpper(strings.ReplaceAll(program, "-", "_"))+"="+path)
	}
	return variables
}

// ip runs a batch of iproute2 commands.
func (g *processGroup) ip(ctx context.Context, commands ...string) error {
	cmd := exec.CommandContext(ctx, g.programs["ip"], "-batch", "-")
	cmd.Stdin = strings.NewReader(strings.Join(commands, "\n"))
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("ip: %w: %s", err, output)
	}
	return nil
}
