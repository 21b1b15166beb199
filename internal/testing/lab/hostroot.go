package lab

import (
	"context"
	"crypto/sha256"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/lab/programs"
)

// The login of every test host. The password serves both SSH and sudo, and is deliberately hard to quote.
const (
	HostUser     = "tester"
	HostPassword = `pa$s 'w"ord`
)

//go:embed hostroot.sh
var hostRootScript string

// PrepareHosts returns the directory with the test hosts' root file system and apt repository. The first
// call builds it from Debian's packages, and so needs network access.
func PrepareHosts(ctx context.Context) (string, error) {
	paths, err := programs.Find(ctx,
		"debootstrap", "apt-ftparchive", "gpg", "kubeadm", "kubelet", "kubectl", "host-local")
	if err != nil {
		return "", err
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	digest := sha256.Sum256([]byte(hostRootScript + paths["kubeadm"]))
	dir := filepath.Join(cache, "kubewright", fmt.Sprintf("hosts-%.4x", digest))
	if exists(dir) {
		return dir, nil
	}
	if err := buildHostFiles(ctx, dir, paths); err != nil {
		return "", fmt.Errorf("building the test hosts' files: %w", err)
	}
	return dir, nil
}

// buildHostFiles creates dir atomically, so that an interrupted build is never used.
func buildHostFiles(ctx context.Context, dir string, paths map[string]string) error {
	if err := os.MkdirAll(filepath.Dir(dir), 0o750); err != nil {
		return err
	}
	staging, err := os.MkdirTemp(filepath.Dir(dir), "hosts-draft-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(staging)

	fmt.Fprintln(os.Stderr, "lab: building the test hosts' files")
	cmd := exec.CommandContext(ctx, "sh", "-c", hostRootScript)
	cmd.Dir = staging
	cmd.SysProcAttr = privateMountAttributes()
	cmd.Env = append(os.Environ(), "LOGIN="+HostUser, "PASSWORD="+HostPassword)
	cmd.Env = append(cmd.Env, programVariables(paths)...)
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, tail(output))
	}
	return os.Rename(staging, dir)
}
