package connection

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"
)

const kubeconfig = `
apiVersion: v1
kind: Config
current-context: one
clusters:
- {name: one, cluster: {server: "https://one.test", certificate-authority: ca.pem}}
- {name: two, cluster: {server: "https://two.test"}}
contexts:
- {name: one, context: {cluster: one}}
- {name: two, context: {cluster: two}}
- {name: dangling, context: {cluster: absent}}
`

func TestKubeconfigPathsAreRelativeToTheFile(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "config"), []byte(kubeconfig), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "ca.pem"), nil, 0o600))
	config, _, err := Settings{ConfigPaths: []string{filepath.Join(dir, "config")}}.Config()
	require.NoError(t, err)
	require.Equal(t, filepath.Join(dir, "ca.pem"), config.CAFile)

	config, _, err = Settings{ConfigContent: "\ufeff" + kubeconfig, ConfigContext: new("two")}.Config()
	require.NoError(t, err)
	require.Equal(t, "https://two.test", config.Host)
}

func TestEndpoint(t *testing.T) {
	config, _, err := Settings{Endpoint: Endpoint{Host: "192.0.2.1", Token: "abc\n", TLSServerName: "api", ProxyURL: "socks5://localhost:1080"}}.Config()
	require.NoError(t, err)
	proxy, err := config.Proxy(&http.Request{})
	require.NoError(t, err)
	require.Equal(t, []string{"https://192.0.2.1", "abc", "api", "localhost:1080"}, []string{config.Host, config.BearerToken, config.ServerName, proxy.Host})
}

func TestFaultsNameTheSettingAndQuoteNoCredential(t *testing.T) {
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	for want, settings := range map[string]Settings{
		"its source is empty":                              {Endpoint: Endpoint{Token: "hunter2"}},
		"config_content and in_cluster":                    {ConfigContent: "hunter2", InCluster: true},
		"token can be used only with host":                 {ConfigContent: kubeconfig, Endpoint: Endpoint{Token: "hunter2"}},
		"config_context is empty":                          {ConfigContent: kubeconfig, ConfigContext: new("")},
		`has no context "three"`:                           {ConfigContent: kubeconfig, ConfigContext: new("three")},
		"has no cluster with a server":                     {ConfigContent: kubeconfig, ConfigContext: new("dangling")},
		"has no current context":                           {ConfigContent: "{apiVersion: v1, kind: Config}"},
		"not the text of a kubeconfig":                     {ConfigContent: "token: *hunter2"},
		"token and exec are set":                           {Endpoint: Endpoint{Host: "a", Token: "hunter2", Exec: &Exec{}}},
		"client_key must be set together":                  {Endpoint: Endpoint{Host: "a", ClientKey: "hunter2"}},
		"cluster_ca_certificate is not PEM":                {Endpoint: Endpoint{Host: "a", ClusterCACertificate: "hunter2"}},
		"proxy_url is not a URL":                           {Endpoint: Endpoint{Host: "a", ProxyURL: "http://me:hunter2@%"}},
		"gcp_service_account is not the JSON":              {Endpoint: Endpoint{Host: "a", GCPServiceAccount: "hunter2"}},
		rest.ErrNotInCluster.Error():                       {InCluster: true},
		"config_context can be used only with config_path": {ConfigContext: new("one"), Endpoint: Endpoint{Host: "a"}},
	} {
		_, _, err := settings.Config()
		require.ErrorContains(t, err, want)
		require.NotContains(t, err.Error(), "hunter2")
	}
}
