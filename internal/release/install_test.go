package release

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestInstall(t *testing.T) {
	if os.Getenv("KUBEWRIGHT_TEST_INSTALL") == "" {
		t.Skip("run `make check-install`")
	}
	home := filepath.Join(t.TempDir(), "a home")
	other := filepath.Join(home, ".terraform.d/plugins/registry.terraform.io/kubewright/other/README")
	write(t, other, nil)

	// Keep Go's caches and settings, which would otherwise follow HOME.
	env := append(os.Environ(), "HOME="+home)
	for _, name := range []string{"GOCACHE", "GOMODCACHE", "GOENV"} {
		env = append(env, name+"="+goEnv(t, name))
	}
	install := func(env []string) string {
		out := run(t, checkout, env, "make", "install")
		version := regexp.MustCompile(`kubewright/kubewright (0\.0\.\d+)`).FindStringSubmatch(out)
		require.NotNil(t, version, out)
		return strconv.Quote(version[1])
	}

	first := install(env)
	var workspaces []*workspace
	for cli := range registryHosts {
		w := newWorkspace(t, cli, home)
		w.run("init")
		require.Contains(t, w.lockFile(), first)
		workspaces = append(workspaces, w)
	}
	require.Equal(t, first, install(env), "the same build was installed twice")

	// A build tag changes the binary as a new commit would, but needs only a relink.
	second := install(append(env, "GOFLAGS="+goEnv(t, "GOFLAGS")+" -tags=pulled"))
	require.NotEqual(t, first, second)
	for _, w := range workspaces {
		w.run("validate") // The lock file of the first build is still valid.
		w.run("init", "-upgrade")
		require.Contains(t, w.lockFile(), second)
		w.run("validate")
	}

	run(t, checkout, env, "make", "uninstall")
	for _, host := range registryHosts {
		require.NoDirExists(t, filepath.Join(home, ".terraform.d/plugins", host, "kubewright/kubewright"))
	}
	require.FileExists(t, other)
}

func goEnv(t *testing.T, name string) string {
	t.Helper()
	return strings.TrimSpace(run(t, checkout, nil, "go", "env", name))
}
