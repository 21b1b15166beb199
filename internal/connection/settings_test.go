package connection

import (
	"encoding/pem"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mitchellh/go-homedir"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd/api"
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

// writeKubeconfigs changes to a new directory that has the kubeconfigs "one" and "two".
// The current context of each file has the same name as the file.
func writeKubeconfigs(t *testing.T) (dir string) {
	t.Helper()
	dir = t.TempDir()
	t.Chdir(dir)
	require.NoError(t, os.WriteFile("ca.pem", nil, 0o600))
	for _, name := range []string{"one", "two"} {
		content := strings.Replace(kubeconfig, "current-context: one", "current-context: "+name, 1)
		require.NoError(t, os.WriteFile(name, []byte(content), 0o600))
	}
	return dir
}

func TestSources(t *testing.T) {
	t.Setenv("HOME", writeKubeconfigs(t))
	t.Setenv("KUBE_CONFIG_PATH", "one")
	t.Setenv("KUBECONFIG", "one")
	homedir.Reset()
	t.Cleanup(homedir.Reset)
	for name, settings := range map[string]Settings{
		"relative path":                  {ConfigPaths: []string{"two"}},
		"path in the home directory":     {ConfigPaths: []string{"~/two"}},
		"path and context":               {ConfigPaths: []string{"one"}, ConfigContext: new("two")},
		"content with a byte order mark": {ConfigContent: "\ufeff" + kubeconfig, ConfigContext: new("two")},
		"host":                           {Endpoint: Endpoint{Host: "two.test"}},
		"SSH tunnel":                     {FromHost: "cp", Tunnel: &rest.Config{Host: "https://two.test"}},
	} {
		config, _, err := settings.Config()
		require.NoError(t, err, name)
		assert.Equal(t, "https://two.test", config.Host, name)
	}
}

// environment holds the variables that select a cluster.
type environment struct{ path, paths, context, kubeconfig string }

func (e environment) settings(t *testing.T) (Settings, bool) {
	t.Setenv("KUBE_CONFIG_PATH", e.path)
	t.Setenv("KUBE_CONFIG_PATHS", e.paths)
	t.Setenv("KUBE_CTX", e.context)
	t.Setenv("KUBECONFIG", e.kubeconfig)
	return FromEnvironment()
}

func TestFromEnvironment(t *testing.T) {
	writeKubeconfigs(t)
	require.NoError(t, os.WriteFile("none", []byte(strings.Replace(kubeconfig, "current-context: one", "", 1)), 0o600))
	list := func(paths ...string) string { return strings.Join(paths, string(filepath.ListSeparator)) }
	for name, test := range map[string]environment{
		"KUBE_CONFIG_PATH takes precedence": {path: "two", paths: list("two", "one"), kubeconfig: "one"},
		"KUBECONFIG skips a missing file":   {kubeconfig: list("absent", "two")},
		"the first file sets the context":   {kubeconfig: list("two", "one")},
		"KUBE_CONFIG_PATHS is a list":       {paths: list("absent", "two", "one")},
		"both lists select one server":      {paths: list("two", "one"), kubeconfig: "two"},
		"KUBECONFIG selects no server":      {paths: "two", kubeconfig: "absent"},
		"KUBE_CTX with KUBE_CONFIG_PATHS":   {paths: "one", context: "two"},
		"KUBE_CTX is the current context":   {path: "two", context: "two"},
		"KUBE_CTX is the only context":      {path: "none", context: "two"},
		"KUBE_CTX is not for KUBECONFIG":    {kubeconfig: "two", context: "one"},
	} {
		settings, ok := test.settings(t)
		require.True(t, ok, name)
		config, identity, err := settings.Config()
		require.NoError(t, err, name)
		assert.Equal(t, "https://two.test", config.Host, name)
		assert.NotEmpty(t, identity.EnvPathsHash, name)
		assert.False(t, identity.Explicit, name)
	}

	_, ok := environment{context: "one"}.settings(t)
	require.False(t, ok)
}

func TestEnvironmentNeverSelectsTheOtherCluster(t *testing.T) {
	writeKubeconfigs(t)
	for test, want := range map[environment]string{
		{paths: "two", kubeconfig: "one"}: `KUBE_CONFIG_PATHS selects the context "two", but KUBECONFIG selects`,
		{path: "two", paths: "one"}:       `KUBE_CONFIG_PATH selects the context "two", but KUBE_CONFIG_PATHS selects`,
		{path: "one", context: "two"}:     `with KUBE_CTX selects the context "two", but KUBE_CONFIG_PATH selects`,

		{paths: "one", context: "two", kubeconfig: "one"}: `but KUBECONFIG selects the context "one"`,
		{paths: "one", context: "three"}:                  `has no context "three": set KUBE_CTX to`,
		{paths: "absent", kubeconfig: "one"}:              "kubeconfig absent: ",
	} {
		settings, _ := test.settings(t)
		_, _, err := settings.Config()
		assert.ErrorContains(t, err, want)
	}
}

func TestKubeconfigPathsAreRelativeToTheFile(t *testing.T) {
	dir := writeKubeconfigs(t)
	t.Chdir(t.TempDir())
	config, _, err := Settings{ConfigPaths: []string{filepath.Join(dir, "one")}}.Config()
	require.NoError(t, err)
	require.Equal(t, filepath.Join(dir, "ca.pem"), config.CAFile)
}

func TestEndpoint(t *testing.T) {
	endpoint := Endpoint{
		Host:          "192.0.2.1",
		Token:         "abc\n",
		TLSServerName: "api",
		ProxyURL:      "socks5://localhost:1080",
	}
	config, _, err := Settings{Endpoint: endpoint}.Config()
	require.NoError(t, err)
	assert.Equal(t, "https://192.0.2.1", config.Host)
	assert.Equal(t, "abc", config.BearerToken)
	assert.Equal(t, "api", config.ServerName)
	proxy, err := config.Proxy(&http.Request{})
	require.NoError(t, err)
	assert.Equal(t, "localhost:1080", proxy.Host)
}

const secret = "hunter2"

func requireInvalid(t *testing.T, settings Settings, want string) {
	t.Helper()
	_, _, err := settings.Config()
	require.ErrorContains(t, err, want)
	require.NotContains(t, err.Error(), secret)
	if strings.Contains(want, "is empty") {
		require.ErrorIs(t, err, ErrEmpty)
	} else {
		require.NotErrorIs(t, err, ErrEmpty)
	}
}

func TestSourceErrors(t *testing.T) {
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	host := Endpoint{Host: "a"}
	for want, settings := range map[string]Settings{
		"config_path and host are set, but a cluster has exactly one source": {
			ConfigPaths: []string{"a"},
			Endpoint:    host,
		},
		"its source is empty":              {Endpoint: Endpoint{Token: secret}},
		"config_content and in_cluster":    {ConfigContent: secret, InCluster: true},
		"token can be used only with host": {ConfigContent: kubeconfig, Endpoint: Endpoint{Token: secret}},
		"config_context can be used only":  {ConfigContext: new("one"), Endpoint: host},
		"config_context is empty":          {ConfigContent: kubeconfig, ConfigContext: new("")},
		`has no context "three"`:           {ConfigContent: kubeconfig, ConfigContext: new("three")},
		"has no cluster with a server":     {ConfigContent: kubeconfig, ConfigContext: new("dangling")},
		"has no current context":           {ConfigContent: "{apiVersion: v1, kind: Config}"},
		"not the text of a kubeconfig":     {ConfigContent: "token: *" + secret},
		"kubeconfig absent: stat absent":   {ConfigPaths: []string{"absent"}},
		rest.ErrNotInCluster.Error():       {InCluster: true},
	} {
		requireInvalid(t, settings, want)
	}
}

func TestEndpointErrors(t *testing.T) {
	validPEM := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE"}))
	for want, endpoint := range map[string]Endpoint{
		"token and exec are set":              {Token: secret, Exec: &Exec{}},
		"client_key must be set together":     {ClientKey: secret},
		"client_key is not PEM":               {ClientCertificate: validPEM, ClientKey: secret},
		"cluster_ca_certificate is not PEM":   {ClusterCACertificate: secret},
		"insecure and cluster_ca_certificate": {Insecure: true, ClusterCACertificate: validPEM},
		"proxy_url is not a URL":              {ProxyURL: "http://me:" + secret + "@%"},
		"gcp_service_account is not the JSON": {GCPServiceAccount: secret},
	} {
		endpoint.Host = "a"
		requireInvalid(t, Settings{Endpoint: endpoint}, want)
	}
}

func TestExecConfig(t *testing.T) {
	plugin := &Exec{Command: "login", Args: []string{"-v"}, Env: map[string]string{"B": "2", "A": "1"}}
	config, _, err := Settings{Endpoint: Endpoint{Host: "a", Exec: plugin}}.Config()
	require.NoError(t, err)
	require.Equal(t, &api.ExecConfig{
		APIVersion:      "client.authentication.k8s.io/v1",
		Command:         "login",
		Args:            []string{"-v"},
		Env:             []api.ExecEnvVar{{Name: "A", Value: "1"}, {Name: "B", Value: "2"}},
		InteractiveMode: api.NeverExecInteractiveMode,
	}, config.ExecProvider)
}
