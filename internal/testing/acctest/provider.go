package acctest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"github.com/gofrs/flock"
	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/lab/programs"
)

// providerVariable names a provider binary to test instead of this checkout's. Use it to confirm that
// a new regression test fails on an older version.
const providerVariable = "KUBEWRIGHT_TEST_PROVIDER"

const (
	providerName   = "terraform-provider-kubewright"
	mainPackage    = "github.com/kubewright/" + providerName
	providerSource = "kubewright/kubewright"
	cliConfigFile  = ".terraformrc"
)

// buildDir holds this checkout's provider. It outlives the test run, so that Go links the binary again
// only after a change.
var buildDir = sync.OnceValues(func() (string, error) {
	goMod, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return "", fmt.Errorf("finding the module's directory: %w", err)
	}
	dir := filepath.Join(filepath.Dir(strings.TrimSpace(string(goMod))), ".build", "test")
	return dir, os.MkdirAll(dir, 0o750)
})

// buildProvider brings the binary in buildDir up to date, unless another binary is under test.
var buildProvider = sync.OnceValue(func() error {
	dir, err := buildDir()
	if err != nil || os.Getenv(providerVariable) != "" {
		return err
	}
	// Several test processes may get here at once.
	lock := flock.New(dir + ".lock")
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()

	// Linking is faster without debug information, and stack traces do not need it.
	build := exec.Command("go", "build", "-ldflags", "-s -w", "-o", filepath.Join(dir, providerName), mainPackage)
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("building the provider: %w\n%s", err, output)
	}
	return nil
})

// providerDir returns the directory of the provider binary under test.
func (w *Workspace) providerDir() string {
	w.t.Helper()
	if binary := os.Getenv(providerVariable); binary != "" {
		dir := w.t.TempDir()
		require.NoError(w.t, os.Symlink(binary, filepath.Join(dir, providerName)))
		return dir
	}
	dir, err := buildDir()
	require.NoError(w.t, err)
	return dir
}

// UseProviders lets the CLI find other providers beside the one under test. The map's keys are
// provider source addresses, and its values are names in the lab's catalog of programs.
func (w *Workspace) UseProviders(others map[string]string) {
	w.t.Helper()
	dirs := map[string]string{providerSource: w.providerDir()}
	for source, program := range others {
		dirs[source] = filepath.Dir(w.findProgram(program))
	}
	w.writeDevOverrides(dirs)
}

// UseBuild has the CLI run another build of the provider, until UseProviders is called.
// The binary must have its usual name.
func (w *Workspace) UseBuild(binary string) {
	w.t.Helper()
	w.writeDevOverrides(map[string]string{providerSource: filepath.Dir(binary)})
}

func (w *Workspace) writeDevOverrides(dirs map[string]string) {
	w.t.Helper()
	var overrides strings.Builder
	for source, dir := range dirs {
		fmt.Fprintf(&overrides, "%q = %q\n", source, dir)
	}
	w.Write(cliConfigFile, "provider_installation {\ndev_overrides {\n"+overrides.String()+"}\n}\n")
}

// UseNewTerraform switches to a Terraform version that supports queries and actions.
func (w *Workspace) UseNewTerraform() { w.CLI = w.findProgram("terraform-1.15") }

func (w *Workspace) findProgram(program string) string {
	w.t.Helper()
	paths, err := programs.Find(w.t.Context(), program)
	require.NoError(w.t, err)
	path, err := filepath.EvalSymlinks(paths[program])
	require.NoError(w.t, err)
	return path
}
