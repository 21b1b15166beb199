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

// hostVersions are the versions of Kubernetes that the test hosts can install.
var hostVersions = []string{programs.PreviousKubernetesVersion, programs.KubernetesVersion}

// hasContainerd2 is true if the test hosts install containerd 2 instead of Debian's.
var hasContainerd2 = os.Getenv("KUBEWRIGHT_TEST_CONTAINERD") == "2"

// PrepareHosts returns the directory with the test hosts' root file system and apt repository. The first
// call builds it from Debian's packages and installs the programs of kubeadm's images, and so needs network access.
func PrepareHosts(ctx context.Context) (string, error) {
	var packaged []string
	for _, version := range hostVersions {
		if _, err := imagePrograms(ctx, version); err != nil {
			return "", err
		}
		paths, err := findRelease(ctx, version, "kubeadm", "kubelet", "kubectl")
		if err != nil {
			return "", err
		}
		packaged = append(packaged, paths["kubeadm"], paths["kubelet"], paths["kubectl"])
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	digest := sha256.Sum256(fmt.Append(nil, hostRootScript, packaged, hasContainerd2))
	dir := filepath.Join(cache, "kubewright", fmt.Sprintf("hosts-%.4x", digest))
	if exists(dir) {
		return dir, nil
	}
	if err := buildHostFiles(ctx, dir, packaged); err != nil {
		return "", fmt.Errorf("building the test hosts' files: %w", err)
	}
	return dir, nil
}

// findRelease returns the paths of programs of one version of Kubernetes, by name.
func findRelease(ctx context.Context, version string, names ...string) (map[string]string, error) {
	paths := map[string]string{}
	for _, name := range names {
		found, err := programs.Find(ctx, name+"-"+version)
		if err != nil {
			return nil, err
		}
		paths[name] = found[name+"-"+version]
	}
	return paths, nil
}

// buildHostFiles creates dir atomically, so that an interrupted build is never used.
func buildHostFiles(ctx context.Context, dir string, packaged []string) error {
	names := []string{"debootstrap", "apt-ftparchive", "gpg", "host-local"}
	if hasContainerd2 {
		names = append(names, "containerd-2", "containerd-shim-2", "ctr-2")
	}
	paths, err := programs.Find(ctx, names...)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o750); err != nil {
		return err
	}
	staging, err := os.MkdirTemp(filepath.Dir(dir), "hosts-draft-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(staging)

	fmt.Fprintln(os.Stderr, "lab: building the test hosts' files")
	cmd := exec.CommandContext(ctx, "sh", append([]string{"-c", hostRootScript, "hostroot.sh"}, packaged...)...)
	cmd.Dir = staging
	cmd.SysProcAttr = privateMountAttributes()
	cmd.Env = append(os.Environ(), "LOGIN="+HostUser, "PASSWORD="+HostPassword)
	cmd.Env = append(cmd.Env, programVariables(paths)...)
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, tail(output))
	}
	return os.Rename(staging, dir)
}
