package kubeadm

import (
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/sshtest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/tunneltest"
)

type tunnelClient struct {
	t      *testing.T
	client http.Client
}

func newTunnelClient(t *testing.T, hosts ...*remote.Host) *tunnelClient {
	return &tunnelClient{t, http.Client{Transport: Tunnel(hosts...).Transport}}
}

// send returns the name of the server that answered, and its status.
func (c *tunnelClient) send(method string) (string, int, error) {
	request, err := http.NewRequestWithContext(c.t.Context(), method, "https://kubernetes/version", nil)
	require.NoError(c.t, err)
	response, err := c.client.Do(request)
	if err != nil {
		return "", 0, err
	}
	return response.Header.Get("Server"), response.StatusCode, response.Body.Close()
}

func (c *tunnelClient) requireAnswer(server string, status int) {
	c.t.Helper()
	gotServer, gotStatus, err := c.send(http.MethodGet)
	require.NoError(c.t, err)
	require.Equal(c.t, server, gotServer)
	require.Equal(c.t, status, gotStatus)
}

func (c *tunnelClient) failure() error {
	c.t.Helper()
	_, _, err := c.send(http.MethodGet)
	require.Error(c.t, err)
	return err
}

func TestTunnelRereadsCredentialsOnlyAfterAFailure(t *testing.T) {
	cluster := tunneltest.NewCluster(t, nil)
	a := cluster.ControlPlane("a")
	c := newTunnelClient(t, a.Host)
	c.requireAnswer("a", http.StatusOK)
	a.Fail("/version", http.StatusServiceUnavailable)
	c.requireAnswer("a", http.StatusServiceUnavailable)
	c.requireAnswer("a", http.StatusServiceUnavailable)
	require.Equal(t, 1, a.Reads(), "a server that is ready is kept")

	a.Fail("/", http.StatusUnauthorized)
	c.requireAnswer("a", http.StatusUnauthorized)
	a.Join(tunneltest.NewCluster(t, nil))
	c.requireAnswer("a", http.StatusOK)
}

func TestTunnelFailsOver(t *testing.T) {
	cluster := tunneltest.NewCluster(t, nil)
	a, b, d := cluster.ControlPlane("a"), cluster.ControlPlane("b"), cluster.ControlPlane("d")
	c := newTunnelClient(t, sshtest.Unreachable("dead"), a.Host, b.Host, d.Host)
	c.requireAnswer("a", http.StatusOK)

	a.Reset()
	c.requireAnswer("b", http.StatusOK)

	b.Fail("/", http.StatusInternalServerError)
	c.requireAnswer("b", http.StatusInternalServerError)
	c.requireAnswer("d", http.StatusOK)

	a.Join(cluster)
	d.StopServer()
	_, _, err := c.send(http.MethodPost)
	require.True(t, kube.IsTransient(err), "a write is left for its caller to repeat: %v", err)
	c.requireAnswer("a", http.StatusOK)

	a.StopServer()
	c.requireAnswer("b", http.StatusInternalServerError)
	b.StopServer()
	require.True(t, kube.IsTransient(c.failure()))
}

func TestTunnelPrefersAHostsOwnServer(t *testing.T) {
	cluster := tunneltest.NewCluster(t, nil)
	endpoint, a, b := cluster.ControlPlane("endpoint"), cluster.ControlPlane("a"), cluster.ControlPlane("b")
	a.SetEndpoint(endpoint)
	newTunnelClient(t, a.Host).requireAnswer("a", http.StatusOK)

	a.ServeWithoutOwnAddress()
	newTunnelClient(t, a.Host).requireAnswer("endpoint", http.StatusOK)
	newTunnelClient(t, a.Host, b.Host).requireAnswer("b", http.StatusOK)
}

func TestTunnelRefusesHostsOfDifferentClusters(t *testing.T) {
	t.Parallel()
	const want = "a and b are control planes of different clusters"
	a, b := tunneltest.NewCluster(t, nil).ControlPlane("a"), tunneltest.NewCluster(t, nil).ControlPlane("b")
	require.ErrorContains(t, newTunnelClient(t, a.Host, b.Host).failure(), want)

	// A host that hangs holds nothing up, but is still compared once it answers.
	resume := b.Hang()
	c := newTunnelClient(t, a.Host, b.Host)
	c.requireAnswer("a", http.StatusOK)
	resume()
	require.Eventually(t, func() bool {
		_, _, err := c.send(http.MethodGet)
		return err != nil && strings.Contains(err.Error(), want)
	}, time.Minute, 10*time.Millisecond)

	b.Reset()
	c.requireAnswer("a", http.StatusOK)
}

func TestTunnelTellsWhyTheClusterIsDown(t *testing.T) {
	cluster := tunneltest.NewCluster(t, nil)
	newHost := func(name string, change func(*tunneltest.ControlPlane)) *remote.Host {
		controlPlane := cluster.ControlPlane(name)
		change(controlPlane)
		return controlPlane.Host
	}
	wiped := newHost("wiped", (*tunneltest.ControlPlane).Reset)
	stopped := newHost("stopped", (*tunneltest.ControlPlane).StopServer)
	expired := newHost("expired", (*tunneltest.ControlPlane).ExpireAdmin)
	expiredServer := newHost("old", (*tunneltest.ControlPlane).ExpireServer)
	unready := newHost("unready", func(c *tunneltest.ControlPlane) { c.Fail("/", http.StatusInternalServerError) })
	dead := sshtest.Unreachable("dead")
	for phrase, test := range map[string]struct {
		hosts []*remote.Host
		cause error
	}{
		"add depends_on":                   {[]*remote.Host{wiped, wiped}, ErrNoCluster},
		"cannot connect to dead":           {[]*remote.Host{wiped, dead}, nil},
		"through stopped":                  {[]*remote.Host{wiped, stopped}, nil},
		"admin.conf on expired expired on": {[]*remote.Host{wiped, dead, expired}, ErrAdminExpired},
		"old: its certificate expired on":  {[]*remote.Host{expiredServer}, ErrAdminExpired},
		"renews them":                      {[]*remote.Host{unready, expired}, ErrAdminExpired},
	} {
		err := newTunnelClient(t, test.hosts...).failure()
		require.ErrorContains(t, err, phrase)
		for _, cause := range []error{ErrNoCluster, ErrAdminExpired} {
			require.Equal(t, errors.Is(test.cause, cause), errors.Is(err, cause), "%s: %v", phrase, err)
		}
	}
	newTunnelClient(t, expired, cluster.ControlPlane("renewed").Host).requireAnswer("renewed", http.StatusOK)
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
