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

// The user of every test host. The password, which is for SSH and sudo alike, is hard to quote on purpose.
const (
	HostUser     = "tester"
	HostPassword = `pa$s 'w"ord`
)

//go:embed hostroot.sh
var hostRootScript string

// PrepareHosts returns the directory that test hosts are made from. The first call builds it, from
// Debian's packages, and so needs the network.
func PrepareHosts(ctx context.Context) (string, error) {
	paths, err := programs.Find(ctx, "debootstrap", "apt-ftparchive", "gpg", "kubeadm", "kubelet", "kubectl", "host-local")
	if err != nil {
		return "", err
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "kubewright", fmt.Sprintf("hosts-%.4x", sha256.Sum256([]byte(hostRootScript+paths["kubeadm"]))))
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o750); err != nil {
		return "", err
	}
	draft, err := os.MkdirTemp(filepath.Dir(dir), "hosts-draft-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(draft)

	fmt.Fprintln(os.Stderr, "lab: building the test hosts' files")
	cmd := exec.CommandContext(ctx, "sh", "-c", hostRootScript)
	cmd.Dir, cmd.SysProcAttr = draft, privateMounts()
	cmd.Env = append(append(os.Environ(), "LOGIN="+HostUser, "PASSWORD="+HostPassword), variablesFor(paths)...)
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building the test hosts' files: %w\n%s", err, output[max(0, len(output)-2000):])
	}
	return dir, os.Rename(draft, dir)
}
