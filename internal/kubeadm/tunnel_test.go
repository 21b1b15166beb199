package kubeadm

import (
	"crypto/tls"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/util/cert"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/sshtest"
)

// startAPIServer returns the admin.conf of a server that answers every request with a status.
func startAPIServer(t *testing.T, status int) sshtest.Reply {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
	}))
	server.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert}
	server.StartTLS()
	t.Cleanup(server.Close)
	clientCertificate, clientKey, err := cert.GenerateSelfSignedCertKey("admin", nil, nil)
	require.NoError(t, err)
	kubeconfig, err := Admin{
		Server:            server.URL,
		CACertificate:     pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
		ClientCertificate: clientCertificate,
		ClientKey:         clientKey,
	}.Kubeconfig("test")
	require.NoError(t, err)
	return sshtest.Reply{Output: string(kubeconfig)}
}

func TestTunnelRereadsCredentialsOnlyAfterAFailure(t *testing.T) {
	h := (&fakeCluster{t: t}).bareHost("cp", 1)
	config := Tunnel(h.Host)
	client := http.Client{Transport: config.Transport}
	get := func() (int, error) {
		response, err := client.Get(config.Host + "/version")
		if err != nil {
			return 0, err
		}
		return response.StatusCode, response.Body.Close()
	}
	_, err := get()
	require.ErrorIs(t, err, ErrNoCluster)
	require.ErrorContains(t, err, "add depends_on")

	rejecting := startAPIServer(t, http.StatusUnauthorized)
	for _, step := range []struct {
		adminConf sshtest.Reply
		want      int
	}{
		{rejecting, http.StatusUnauthorized},
		{startAPIServer(t, http.StatusOK), http.StatusOK},
		{rejecting, http.StatusOK},
	} {
		h.replies["read admin.conf"] = step.adminConf
		status, err := get()
		require.NoError(t, err)
		require.Equal(t, step.want, status)
	}
}

func TestAdminConfMustEmbedItsKey(t *testing.T) {
	const context = "current-context: a\ncontexts: [{name: a, context: {cluster: a, user: a}}]\n" +
		"clusters: [{name: a, cluster: {server: 'https://a.test'}}]\n"
	for _, text := range []string{
		"secret: [",
		"current-context: secret",
		context + "users: [{name: a, user: {client-key: /secret}}]",
		context + "users: [{name: a, user: {exec: {command: secret}}}]",
	} {
		h := (&fakeCluster{t: t}).bareHost("cp", 1)
		h.replies["read admin.conf"] = sshtest.Reply{Output: text}
		_, err := ReadAdmin(t.Context(), h.Host)
		require.ErrorContains(t, err, "is not a kubeconfig with an embedded client certificate")
		require.NotContains(t, err.Error(), "secret")
	}
}
