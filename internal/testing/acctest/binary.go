package acctest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/lab/programs"
)

var scratchDir string

// Main runs a package's tests, and removes the provider binary that they share.
func Main(m *testing.M) {
	var err error
	if scratchDir, err = os.MkdirTemp("", "kubewright-test-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(scratchDir)
	m.Run()
}

// providerVariable names a provider binary to test instead of this checkout's, as to see a new test fail on a release.
const providerVariable = "KUBEWRIGHT_TEST_PROVIDER"

// buildProvider builds it once, into scratchDir.
var buildProvider = sync.OnceValue(func() error {
	binary := filepath.Join(scratchDir, "terraform-provider-kubewright")
	if other := os.Getenv(providerVariable); other != "" {
		return os.Symlink(other, binary)
	}
	build := exec.Command("go", "build", "-o", binary, "github.com/kubewright/terraform-provider-kubewright")
	if out, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("building the provider: %w\n%s", err, out)
	}
	return nil
})

const cliConfig = ".terraformrc"

// UseProviders has the CLI find other providers beside ours. They are given as source to program,
// as the lab's catalog names it.
func (w *Workspace) UseProviders(others map[string]string) {
	w.t.Helper()
	overrides := fmt.Appendf(nil, "\"kubewright/kubewright\" = %q\n", scratchDir)
	for source, program := range others {
		overrides = fmt.Appendf(overrides, "%q = %q\n", source, filepath.Dir(w.find(program)))
	}
	w.Write(cliConfig, "provider_installation {\ndev_overrides {\n"+string(overrides)+"}\n}\n")
}

// UseBuild has the CLI run another build of the provider, until UseProviders is called.
// The binary must have its usual name.
func (w *Workspace) UseBuild(binary string) {
	w.t.Helper()
	const config = "provider_installation {\ndev_overrides {\n\"kubewright/kubewright\" = %q\n}\n}\n"
	w.Write(cliConfig, fmt.Sprintf(config, filepath.Dir(binary)))
}

// UseNewTerraform gives the workspace a CLI that has queries and actions.
func (w *Workspace) UseNewTerraform() { w.CLI = w.find("terraform-1.15") }

func (w *Workspace) find(program string) string {
	w.t.Helper()
	paths, err := programs.Find(w.t.Context(), program)
	require.NoError(w.t, err)
	path, err := filepath.EvalSymlinks(paths[program])
	require.NoError(w.t, err)
	return path
}
