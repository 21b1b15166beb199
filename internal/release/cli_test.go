package release

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const checkout = "../.."

// registryHosts maps each CLI to its default provider registry.
var registryHosts = map[string]string{"terraform": "registry.terraform.io", "tofu": "registry.opentofu.org"}

// workspace is a copy of the quick start outside the checkout, with a CLI that reads none of the
// current user's settings.
type workspace struct {
	t        *testing.T
	cli, dir string
	env      []string
}

func newWorkspace(t *testing.T, cli, home string) *workspace {
	t.Helper()
	dir := t.TempDir()
	quickstart := filepath.Join(checkout, "examples", "quickstart")
	write(t, filepath.Join(dir, "main.tf"), read(t, filepath.Join(quickstart, "main.tf")))
	require.NoError(t, os.CopyFS(filepath.Join(dir, "manifests"), os.DirFS(filepath.Join(quickstart, "manifests"))))

	// Requests to loopback bypass a proxy, so this proxy blocks exactly the requests that leave the machine.
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("%s tried to reach %s", cli, r.Host)
		w.WriteHeader(http.StatusForbidden)
	}))
	t.Cleanup(proxy.Close)

	return &workspace{t: t, cli: cli, dir: dir, env: []string{
		"PATH=" + os.Getenv("PATH"),
		"HOME=" + home,
		"HTTPS_PROXY=" + proxy.URL,
		"HTTP_PROXY=" + proxy.URL,
		"CHECKPOINT_DISABLE=1",
		"TF_INPUT=0",
		"TF_CLI_ARGS=-no-color",
	}}
}

// configuredWorkspace returns a workspace whose home directory holds only this CLI configuration.
func configuredWorkspace(t *testing.T, cli, config string) *workspace {
	t.Helper()
	home := t.TempDir()
	write(t, filepath.Join(home, ".terraformrc"), []byte(config))
	return newWorkspace(t, cli, home)
}

func (w *workspace) run(args ...string) string {
	w.t.Helper()
	return run(w.t, w.dir, w.env, w.cli, args...)
}

// fail returns the output of a command that must fail.
func (w *workspace) fail(args ...string) string {
	w.t.Helper()
	cmd := exec.CommandContext(w.t.Context(), w.cli, args...)
	cmd.Dir = w.dir
	cmd.Env = w.env
	out, err := cmd.CombinedOutput()
	require.Error(w.t, err, "%s\n%s", cmd, out)
	return string(out)
}

func (w *workspace) lockFile() string {
	w.t.Helper()
	return string(read(w.t, filepath.Join(w.dir, ".terraform.lock.hcl")))
}

// run returns the standard output of a command that must succeed.
func run(t *testing.T, dir string, env []string, name string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), name, args...)
	var stderr strings.Builder
	cmd.Dir = dir
	cmd.Env = env
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	require.NoError(t, err, "%s\n%s%s", cmd, out, &stderr)
	return string(out)
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return content
}

func write(t *testing.T, path string, content []byte) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, content, 0o600))
}
