package acctest

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Workspace is a Terraform working directory for a cluster. Unlike terraform-plugin-testing,
// it exposes the CLI's output, and runs the provider as a process that can be killed.
type Workspace struct {
	*Cluster
	Dir string
	// Env is added to the CLI's environment, from which all Kubernetes and Terraform settings are removed.
	Env []string
	// CLI is the program to run. It defaults to TF_ACC_TERRAFORM_PATH, or else to terraform.
	CLI string

	cost *cliCost
}

// NewWorkspace returns an empty workspace whose default cluster is the shared cluster.
// It calls t.Parallel.
func NewWorkspace(t *testing.T) *Workspace {
	t.Helper()
	t.Parallel()
	return WorkspaceOn(SharedCluster(t))
}

// WorkspaceOn returns an empty workspace with the given default cluster.
func WorkspaceOn(cluster *Cluster) *Workspace {
	w := &Workspace{
		Cluster: cluster,
		Dir:     cluster.t.TempDir(),
		CLI:     cmp.Or(os.Getenv("TF_ACC_TERRAFORM_PATH"), "terraform"),
		cost:    &cliCost{},
	}
	w.Write("versions.tf", requiredProviders)
	w.ProviderWith("")
	w.UseProviders(nil)
	w.t.Cleanup(func() {
		w.cleanUp()
		w.logCost()
	})
	return w
}

const requiredProviders = `terraform {
  required_providers {
    kubewright = { source = "` + providerSource + `" }
  }
}
`

// Path returns the absolute path of a file in the workspace.
func (w *Workspace) Path(name string) string { return filepath.Join(w.Dir, name) }

// Write writes a file in the workspace.
func (w *Workspace) Write(name, content string) {
	w.t.Helper()
	require.NoError(w.t, os.MkdirAll(filepath.Dir(w.Path(name)), 0o700))
	require.NoError(w.t, os.WriteFile(w.Path(name), []byte(w.Expand(content)), 0o600))
}

// SavedOnWindows returns the text as a Windows editor saves it: with a byte order mark, CRLF line
// endings and a final line ending.
func SavedOnWindows(text string) string {
	return "\ufeff" + strings.ReplaceAll(strings.TrimSuffix(text, "\n")+"\n", "\n", "\r\n")
}

// Replace writes a file atomically, for a file that another process may be reading.
func (w *Workspace) Replace(name, content string) {
	w.t.Helper()
	w.Write(name+".new", content)
	require.NoError(w.t, os.Rename(w.Path(name+".new"), w.Path(name)))
}

// Read returns the contents of a file in the workspace.
func (w *Workspace) Read(name string) string {
	w.t.Helper()
	content, err := os.ReadFile(w.Path(name))
	require.NoError(w.t, err)
	return string(content)
}

// ProviderWith sets the provider block to the workspace's cluster and these further arguments.
func (w *Workspace) ProviderWith(arguments string) {
	w.t.Helper()
	w.Provider(fmt.Sprintf("kubernetes = { config_path = %q }\n%s", w.Kubeconfig, arguments))
}

// Provider sets the body of the provider block.
func (w *Workspace) Provider(body string) {
	w.t.Helper()
	w.Write("provider.tf", "provider \"kubewright\" {\n"+body+"\n}\n")
}

// Blueprint writes a blueprint in the test's namespace with these arguments. Its source is the file
// <name>.yaml, which holds the documents.
func (w *Workspace) Blueprint(name, arguments string, documents ...string) {
	w.t.Helper()
	w.Write(name+".yaml", strings.Join(documents, "\n---\n"))
	w.BlueprintWith(name, fmt.Sprintf("files = [%q]\n%s", name+".yaml", arguments))
}

// BlueprintWith writes a blueprint in the test's namespace with these arguments.
func (w *Workspace) BlueprintWith(name, arguments string) {
	w.t.Helper()
	w.WriteResource("blueprint_resource", name, "namespace = \"$NS\"\n"+arguments)
}

// Release writes the Helm release $NS/<name> with these arguments.
func (w *Workspace) Release(name, arguments string) {
	w.t.Helper()
	w.WriteResource("helm_release", name, fmt.Sprintf("name = %q\nnamespace = \"$NS\"\n%s", name, arguments))
}

// WriteResource writes a resource of the type kubewright_<kind> to <name>.tf.
func (w *Workspace) WriteResource(kind, name, arguments string) {
	w.t.Helper()
	w.Write(name+".tf", fmt.Sprintf("resource \"kubewright_%s\" %q {\n%s\n}\n", kind, name, arguments))
}

// Remove takes a resource out of the configuration.
func (w *Workspace) Remove(name string) {
	w.t.Helper()
	require.NoError(w.t, os.Remove(w.Path(name+".tf")))
}
