package kubeconfig

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/kubeadm"
	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/hosttest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/sshtest"
)

func start(t *testing.T, adminConf string) *hosttest.Client {
	handler := sshtest.Fake(func(string) sshtest.Reply { return sshtest.Reply{Output: adminConf} })
	hosts := map[string]remote.Settings{"h": sshtest.Serve(t, handler)}
	return hosttest.Provider{EphemeralResource: New, Hosts: hosts}.Start(t)
}

func TestCredentials(t *testing.T) {
	adminConf, err := kubeadm.Admin{
		Server:            "https://own.test",
		CACertificate:     []byte("ca"),
		ClientCertificate: []byte("certificate"),
		ClientKey:         []byte("key"),
	}.Kubeconfig("kubernetes")
	require.NoError(t, err)
	c := start(t, string(adminConf))

	result := c.Open(`{"host": "h"}`)
	require.Equal(t, "https://own.test", result.Get("server"))
	require.Equal(t, "ca", result.Get("cluster_ca_certificate"))
	require.Equal(t, "certificate", result.Get("client_certificate"))
	require.Equal(t, "key", result.Get("client_key"))

	result = c.Open(`{"host": "h", "server": "https://other.test"}`)
	require.Contains(t, result.Get("content"), "server: https://other.test")
}

func TestCredentialsAreUnknownBeforeTheClusterExists(t *testing.T) {
	c := start(t, "")
	result := c.Open(`{"host": "h"}`)
	require.Empty(t, result.Errors)
	require.Contains(t, result.Warnings, "The kubeconfig is not known yet")
	require.Equal(t, hosttest.Unknown, result.Get("content"))
	require.Equal(t, hosttest.Unknown, result.Get("server"))

	require.Contains(t, c.Open(`{"host": "gone"}`).Errors, "is marked as gone")
}
