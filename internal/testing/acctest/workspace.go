package acctest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// Workspace is a Terraform working directory beside a cluster. Unlike terraform-plugin-testing,
// it shows what the CLI prints, and runs the provider as a process that can be killed.
type Workspace struct {
	*Cluster
	Dir string
	// Env is added to the CLI's environment, from which all Kubernetes and Terraform settings are removed.
	Env []string
	// CLI is the one that TF_ACC_TERRAFORM_PATH names, or else terraform, unless a test needs another.
	CLI string
}

// NewWorkspace returns an empty workspace whose default cluster is the shared one.
// The test runs in parallel with the others.
func NewWorkspace(t *testing.T) *Workspace {
	t.Helper()
	t.Parallel()
	return WorkspaceOn(SharedCluster(t))
}

// WorkspaceOn returns an empty workspace whose default cluster is the given one.
func WorkspaceOn(cluster *Cluster) *Workspace {
	w := &Workspace{Cluster: cluster, Dir: cluster.t.TempDir(), CLI: cmp.Or(os.Getenv("TF_ACC_TERRAFORM_PATH"), "terraform")}
	w.Write("versions.tf", "terraform {\n  required_providers {\n    kubewright = { source = \"kubewright/kubewright\" }\n  }\n}\n")
	w.ProviderWith("")
	w.UseProviders(nil)
	cluster.t.Cleanup(func() {
		if state, err := os.ReadFile(w.Path("terraform.tfstate")); err == nil && !cluster.disposable && bytes.Contains(state, []byte("kubewright_")) {
			w.ProviderWith("")
			_, _ = w.Start("destroy", "-auto-approve").Wait() // Best effort: the test has had its say.
		}
	})
	return w
}

// Path returns the absolute path of a file in the workspace.
func (w *Workspace) Path(name string) string { return filepath.Join(w.Dir, name) }

// Write writes a file in the workspace.
func (w *Workspace) Write(name, content string) {
	w.t.Helper()
	require.NoError(w.t, os.MkdirAll(filepath.Dir(w.Path(name)), 0o700))
	require.NoError(w.t, os.WriteFile(w.Path(name), []byte(w.Expand(content)), 0o600))
}

// SavedOnWindows returns the text as a file with a byte order mark, CRLF and a last line ending.
func SavedOnWindows(text string) string {
	return "\ufeff" + strings.ReplaceAll(strings.TrimSuffix(text, "\n")+"\n", "\n", "\r\n")
}

// Replace is Write for a file that may be being read.
func (w *Workspace) Replace(name, content string) {
	w.t.Helper()
	w.Write(name+".new", content)
	require.NoError(w.t, os.Rename(w.Path(name+".new"), w.Path(name)))
}

// Read returns a file in the workspace.
func (w *Workspace) Read(name string) string {
	w.t.Helper()
	content, err := os.ReadFile(w.Path(name))
	require.NoError(w.t, err)
	return string(content)
}

// ProviderWith adds arguments to the provider block of a new workspace.
func (w *Workspace) ProviderWith(arguments string) {
	w.t.Helper()
	w.Provider(fmt.Sprintf("kubernetes = { config_path = %q }\n%s", w.Kubeconfig, arguments))
}

// Provider sets the body of the provider block.
func (w *Workspace) Provider(body string) {
	w.t.Helper()
	w.Write("provider.tf", "provider \"kubewright\" {\n"+body+"\n}\n")
}

// Blueprint writes a blueprint in the test's namespace whose source is <name>.yaml, with these
// documents and further arguments.
func (w *Workspace) Blueprint(name, arguments string, documents ...string) {
	w.t.Helper()
	w.Write(name+".yaml", strings.Join(documents, "\n---\n"))
	w.Resource(name, fmt.Sprintf("files = [%q]\n%s", name+".yaml", arguments))
}

// Resource writes a blueprint in the test's namespace with these arguments.
func (w *Workspace) Resource(name, arguments string) {
	w.t.Helper()
	w.Write(name+".tf", fmt.Sprintf("resource \"kubewright_blueprint_resource\" %q {\nnamespace = \"$NS\"\n%s\n}\n", name, arguments))
}

// Release writes the release $NS/<name> with these arguments.
func (w *Workspace) Release(name, arguments string) {
	w.t.Helper()
	w.Write(name+".tf", fmt.Sprintf("resource \"kubewright_helm_release\" %[1]q {\nname = %[1]q\nnamespace = \"$NS\"\n%[2]s\n}\n", name, arguments))
}

// Typed writes a resource of a type, given without its prefix, with these arguments.
func (w *Workspace) Typed(kind, name, arguments string) {
	w.t.Helper()
	w.Write(name+".tf", fmt.Sprintf("resource \"kubewright_%s\" %q {\n%s\n}\n", kind, name, arguments))
}

// Remove takes a resource out of the configuration.
func (w *Workspace) Remove(name string) {
	w.t.Helper()
	require.NoError(w.t, os.Remove(w.Path(name+".tf")))
}

// Process is a running CLI.
type Process struct {
	cmd    *exec.Cmd
	output bytes.Buffer
	w      *Workspace
}

// Start runs the CLI.
func (w *Workspace) Start(args ...string) *Process {
	w.t.Helper()
	require.NoError(w.t, buildProvider())
	p := &Process{w: w, cmd: exec.Command(w.CLI, args...)}
	ambient := slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "KUBE") || strings.HasPrefix(v, "TF_") })
	p.cmd.Env = slices.Concat(ambient, []string{
		"TF_CLI_CONFIG_FILE=" + w.Path(cliConfig), "TF_CLI_ARGS=-no-color", "TF_IN_AUTOMATION=1", "TF_INPUT=0", "CHECKPOINT_DISABLE=1",
	}, w.Env)
	if _, isTest := w.t.(*testing.T); isTest { // These save two fifths of a short command's work, which a benchmark must not.
		p.cmd.Env = append(p.cmd.Env, "GOGC=off", "GOMEMLIMIT=512MiB", "TF_DISABLE_PLUGIN_TLS=1")
	}
	if args[0] == "state" {
		p.cmd.Env = append(p.cmd.Env, "TF_CLI_ARGS=")
	}
	p.cmd.Dir, p.cmd.Stdout, p.cmd.Stderr = w.Dir, &p.output, &p.output
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	require.NoError(w.t, p.cmd.Start())
	return p
}

// PID returns the CLI's process id.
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
		_ = syscall.Kill(pid, syscall.SIGKILL) // fails only if it has ended already
	}
}

// Wait returns what the CLI printed and its exit code.
func (p *Process) Wait() (Output, int) {
	p.w.t.Helper()
	if _, exited := errors.AsType[*exec.ExitError](p.cmd.Wait()); !exited {
		require.NotNil(p.w.t, p.cmd.ProcessState)
	}
	return Output{Text: p.output.String(), cluster: p.w.Cluster}, p.cmd.ProcessState.ExitCode()
}

// Run runs the CLI, which must exit with the code.
func (w *Workspace) Run(code int, args ...string) Output {
	w.t.Helper()
	output, exit := w.Start(args...).Wait()
	require.Equal(w.t, code, exit, "exit code of %s:\n%s", args, output.Text)
	return output.Lacks("inconsistent result", "invalid result", "panic:")
}

// Apply must succeed, and the plan after it must be empty.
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

// Plan returns a plan that must have changes.
func (w *Workspace) Plan(args ...string) Output {
	w.t.Helper()
	return w.Run(2, append([]string{"plan", "-detailed-exitcode"}, args...)...)
}

// PlanIsEmpty fails the test if there is anything to do.
func (w *Workspace) PlanIsEmpty() {
	w.t.Helper()
	w.Run(0, "plan", "-detailed-exitcode")
}

// PlanFails returns the output of a plan that must fail.
func (w *Workspace) PlanFails() Output {
	w.t.Helper()
	return w.Run(1, "plan")
}

// Destroy must succeed.
func (w *Workspace) Destroy(args ...string) Output {
	w.t.Helper()
	return w.Run(0, append([]string{"destroy", "-auto-approve"}, args...)...)
}

// Instance is a resource in state.
type Instance struct {
	Status     string
	Private    []byte
	Attributes struct {
		ID, Status       string
		Metadata         struct{ Revision int }
		Objects, Results map[string]string
		SensitiveResults map[string]string `json:"sensitive_results"`

		Kind, Phase, IQN string
		Workloads        map[string]string
		TargetPortal     string `json:"target_portal"`
		OperatorVersion  string `json:"operator_version"`
		ReadyReplicas    int    `json:"ready_replicas"`
		ReadyNodes       int    `json:"ready_nodes"`
		IPAddress        string `json:"ip_address"`
		HostKey          string `json:"host_key"`
		RestartRequired  bool   `json:"restart_required"`
		Endpoints        []Endpoint
		NotReadyNodes    int `json:"not_ready_nodes"`
	}
}

// Endpoint is one of a machine's.
type Endpoint struct {
	Name, Address string
	Port          int64
}

// State returns a resource's first instance, or nil if state has none.
func (w *Workspace) State(name string) *Instance {
	w.t.Helper()
	var state struct {
		Resources []struct {
			Name, Type, Mode string
			Instances        []json.RawMessage
		}
	}
	if content, _ := os.ReadFile(w.Path("terraform.tfstate")); len(content) > 0 {
		require.NoError(w.t, json.Unmarshal(content, &state))
	}
	for _, resource := range state.Resources {
		if resource.Mode == "managed" && strings.HasPrefix(resource.Type, "kubewright_") && resource.Name == name && len(resource.Instances) > 0 {
			var instance Instance
			require.NoError(w.t, json.Unmarshal(resource.Instances[0], &instance))
			return &instance
		}
	}
	return nil
}

// Output returns the value of a root output that is a string.
func (w *Workspace) Output(name string) string {
	w.t.Helper()
	return w.Run(0, "output", "-raw", name).Text
}
