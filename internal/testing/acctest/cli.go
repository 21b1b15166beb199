package acctest

import (
	"bytes"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Process is a running CLI.
type Process struct {
	cmd    *exec.Cmd
	output bytes.Buffer
	w      *Workspace
}

// Start starts the CLI in its own process group.
func (w *Workspace) Start(args ...string) *Process {
	w.t.Helper()
	require.NoError(w.t, buildProvider())
	p := &Process{w: w, cmd: exec.Command(w.CLI, args...)}
	p.cmd.Dir = w.Dir
	p.cmd.Env = w.environment(args[0])
	p.cmd.Stdout = &p.output
	p.cmd.Stderr = &p.output
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	require.NoError(w.t, p.cmd.Start())
	return p
}

func (w *Workspace) environment(subcommand string) []string {
	env := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "KUBE") || strings.HasPrefix(variable, "TF_")
	})
	env = append(env,
		"TF_CLI_CONFIG_FILE="+w.Path(cliConfigFile),
		"TF_CLI_ARGS=-no-color",
		"TF_IN_AUTOMATION=1",
		"TF_INPUT=0",
		"CHECKPOINT_DISABLE=1",
	)
	env = append(env, w.Env...)
	// These save two fifths of a short command's CPU time. A benchmark must measure the defaults.
	if _, ok := w.t.(*testing.T); ok {
		env = append(env, "GOGC=off", "GOMEMLIMIT=512MiB", "TF_DISABLE_PLUGIN_TLS=1")
	}
	// The CLI would insert -no-color between `state` and its own subcommand.
	if subcommand == "state" {
		env = append(env, "TF_CLI_ARGS=")
	}
	return env
}

// PID returns the CLI's process ID.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Signal signals the CLI and the provider, as a terminal would.
func (p *Process) Signal(signal syscall.Signal) { _ = syscall.Kill(-p.PID(), signal) }

// KillProviders kills the CLI's children, as the kernel does when memory runs out.
func (p *Process) KillProviders() {
	p.w.t.Helper()
	children, err := exec.Command("pgrep", "-P", strconv.Itoa(p.PID())).Output()
	require.NoError(p.w.t, err)
	for child := range strings.FieldsSeq(string(children)) {
		pid, err := strconv.Atoi(child)
		require.NoError(p.w.t, err)
		_ = syscall.Kill(pid, syscall.SIGKILL) // This fails only if the process has already exited.
	}
}

// progressLine matches what the CLI prints every ten seconds. In a failed test's log, these lines bury the error.
var progressLine = regexp.MustCompile(`(?m)^.*: Still \w+\.\.\. \[.* elapsed\]\n`)

// Wait waits for the CLI to exit, and returns its output and exit code.
func (p *Process) Wait() (Output, int) {
	p.w.t.Helper()
	err := p.cmd.Wait()
	require.NotNil(p.w.t, p.cmd.ProcessState, "waiting for the CLI: %v", err)
	p.w.cost.add(p.cmd.ProcessState)
	text := progressLine.ReplaceAllString(p.output.String(), "")
	return Output{Text: text, cluster: p.w.Cluster}, p.cmd.ProcessState.ExitCode()
}

// Run runs the CLI. It must exit with the given code, and must not report a bug in the provider.
func (w *Workspace) Run(code int, args ...string) Output {
	w.t.Helper()
	output, exit := w.Start(args...).Wait()
	require.Equal(w.t, code, exit, "exit code of %s:\n%s", args, output.Text)
	return output.Lacks("inconsistent result", "invalid result", "panic:")
}

// Apply runs an apply that must succeed, and then a plan that must be empty.
func (w *Workspace) Apply(args ...string) Output {
	w.t.Helper()
	output := w.Run(0, append([]string{"apply", "-auto-approve"}, args...)...)
	w.PlanIsEmpty()
	return output
}

// ApplyFails returns the output of an apply that must fail.
func (w *Workspace) ApplyFails(args ...string) Output {
	w.t.Helper()
	return w.Run(1, append([]string{"apply", "-auto-approve"}, args...)...)
}

// Plan returns the output of a plan that must have changes.
func (w *Workspace) Plan(args ...string) Output {
	w.t.Helper()
	return w.Run(2, append([]string{"plan", "-detailed-exitcode"}, args...)...)
}

// PlanIsEmpty fails the test if a plan has changes.
func (w *Workspace) PlanIsEmpty() {
	w.t.Helper()
	w.Run(0, "plan", "-detailed-exitcode")
}

// PlanFails returns the output of a plan that must fail.
func (w *Workspace) PlanFails() Output {
	w.t.Helper()
	return w.Run(1, "plan")
}

// Destroy runs a destroy that must succeed.
func (w *Workspace) Destroy(args ...string) Output {
	w.t.Helper()
	return w.Run(0, append([]string{"destroy", "-auto-approve"}, args...)...)
}

// Output returns the value of a root module output of type string.
func (w *Workspace) Output(name string) string {
	w.t.Helper()
	return w.Run(0, "output", "-raw", name).Text
}

// cliCost adds up a workspace's CLI commands and their CPU time, including the provider's.
type cliCost struct {
	commands       atomic.Int64
	cpuNanoseconds atomic.Int64
}

func (c *cliCost) add(process *os.ProcessState) {
	c.commands.Add(1)
	c.cpuNanoseconds.Add(int64(process.UserTime() + process.SystemTime()))
}

// logCost logs the line that `make test-costs` collects.
func (w *Workspace) logCost() {
	if w.cost.commands.Load() == 0 {
		return
	}
	cpu := time.Duration(w.cost.cpuNanoseconds.Load())
	w.t.Logf("CLI cost: %.1f s of CPU in %d commands of %s", cpu.Seconds(), w.cost.commands.Load(), w.t.Name())
}
