package acctest

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/lab"
)

// Host is a bare Debian host for one test.
type Host struct {
	*lab.Host
	t testing.TB
}

// NewHost starts a host. The files map absolute paths to contents, and are in place before it boots.
func NewHost(t testing.TB, files map[string]string) *Host {
	t.Helper()
	hostFiles := os.Getenv(lab.HostsVariable)
	if hostFiles == "" {
		t.Skip("needs test hosts: run `make test` as root on Linux")
	}
	host, err := lab.StartHost(t.Context(), hostFiles, files)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, host.Stop()) })
	return &Host{host, t}
}

// Run runs a script as root, without SSH, and returns its output without the final newline.
func (h *Host) Run(script string) string {
	h.t.Helper()
	output, err := h.Shell(context.WithoutCancel(h.t.Context()), script)
	require.NoError(h.t, err, output)
	return strings.TrimSuffix(output, "\n")
}

// Settings returns the host's entry in a provider block, in which these arguments override the defaults.
func (h *Host) Settings(arguments string) string {
	defaults := fmt.Sprintf("{ address = %q, user = %q, private_key = %q, host_key = %q, sudo_password = %q }",
		h.Address, lab.HostUser, h.PrivateKey, h.HostKey, lab.HostPassword)
	return fmt.Sprintf("merge(%s, {\n%s\n})", defaults, arguments)
}

// Cluster returns the cluster in which the host is a control plane node. The test's objects are not
// deleted from it afterwards.
func (h *Host) Cluster() *Cluster {
	h.t.Helper()
	c := connect(h.t, h.Path("/etc/kubernetes/admin.conf"), true)
	c.callback = lab.HostsGateway
	return c
}

// Logins counts the connections that sshd has accepted with a key.
func (h *Host) Logins() int {
	h.t.Helper()
	return strings.Count(h.Run("journalctl --sync; journalctl --identifier sshd"), "Accepted publickey")
}
