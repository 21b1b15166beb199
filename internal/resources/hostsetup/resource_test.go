package hostsetup

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/host"
	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/hosttest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/sshtest"
)

func start(t *testing.T, handler sshtest.Handler) *hosttest.Client {
	hosts := map[string]remote.Settings{"h": sshtest.Serve(t, handler)}
	return hosttest.Provider{Resource: New, Hosts: hosts}.Start(t)
}

func TestInvalidArguments(t *testing.T) {
	c := hosttest.Provider{Resource: New}.Start(t)
	errs := c.Validate(`{
		"host": "down",
		"packages": ["git-", "-y"],
		"files": [{"path": "etc/a", "content": "", "mode": "999"}],
		"kubernetes": {"version": "1.3", "containerd_config": "a =", "registries": {"https://a": {}},
			"firewall_sources": ["a.test"]},
		"proxy": {"url": "me:secret@a.test", "no_proxy": ["a,b"]}
	}`).Errors
	for _, phrase := range []string{
		"packages[0]", "packages[1]", "absolute path", "octal", "must be a quoted version",
		"line 1 is not valid TOML", "must be a registry's host name", "must be an IP address",
		"must be a URL such as", "must be one host name",
	} {
		require.Contains(t, errs, phrase)
	}
	require.NotContains(t, errs, "secret")

	mirror := `{"host": "down", "kubernetes": {"version": "1.34", "registries": {"a": {"mirrors": ["b"]}}}}`
	require.Contains(t, c.Validate(mirror).Errors, "must be an http or https URL")

	twice := `{"host": "down", "files": [{"path": "/a", "content": "1"}, {"path": "/a", "content": "2"}]}`
	require.Contains(t, c.Plan(c.Value("null"), twice).Errors, `"/a" is listed twice`)
}

func TestArgumentsBecomeASetup(t *testing.T) {
	var schema resource.SchemaResponse
	New().Schema(t.Context(), resource.SchemaRequest{}, &schema)
	plan := tfsdk.Plan{Schema: schema.Schema, Raw: hosttest.Provider{Resource: New}.Start(t).Value(`{
		"packages": ["git"],
		"proxy": {"url": "http://proxy\n", "no_proxy": ["a"]},
		"files": [
			{"path": "/a", "content": "a\r\n", "owner": "u:g", "mode": "600"},
			{"path": "/b", "content": "", "sudo": false}
		],
		"kubernetes": {
			"version": "1.34", "package_repository": "http://packages", "package_key": "\ufeffkey\r\n",
			"image_repository": "images", "containerd_config": "a = 1", "firewall_sources": [],
			"registries": {"r": {"mirrors": ["http://m"], "insecure": true, "ca_certificate": "ca\r\n"}}
		}
	}`)}
	var m model
	require.Empty(t, plan.Get(t.Context(), &m))
	setup, err := m.setup(t.Context())
	require.NoError(t, err)
	require.Equal(t, []string{"git"}, setup.Packages)
	require.Equal(t, []host.File{
		{Path: "/a", Content: "a\r\n", Access: host.Access{Owner: "u:g", Mode: "600"}},
		{Path: "/b", AsUser: true},
	}, setup.Files)
	require.Equal(t, &host.Proxy{URL: "http://proxy", NoProxy: []string{"a"}}, setup.Proxy)
	registry := host.Registry{Mirrors: []string{"http://m"}, Insecure: true, CACertificate: "ca\n"}
	require.Equal(t, &host.Kubernetes{
		Version:           "1.34",
		PackageRepository: "http://packages",
		PackageKey:        "key\n",
		ImageRepository:   "images",
		ContainerdConfig:  "a = 1",
		FirewallSources:   []string{},
		Registries:        map[string]host.Registry{"r": registry},
	}, setup.Kubernetes)
}

func TestPlanRejectsASkippedMinorVersion(t *testing.T) {
	c := start(t, sshtest.Fake(func(string) sshtest.Reply { return sshtest.Reply{Output: "Kubernetes v1.34.3\n"} }))
	prior := c.Value(`{"host": "h", "id": "a", "drift": [], "kubernetes": {"version": "1.34"}}`)
	errs := c.Plan(prior, `{"host": "h", "kubernetes": {"version": "1.36"}}`).Errors
	require.Contains(t, errs, "would skip a minor version")
	require.Empty(t, c.Plan(prior, `{"host": "h", "kubernetes": {"version": "1.35"}}`).Errors)
}

func TestRecordsFollowTheSteps(t *testing.T) {
	home := t.TempDir()
	c := start(t, sshtest.Shell(t, home))
	state := c.Value("null")
	for _, word := range []string{"a", "b", "a"} {
		applied := c.Apply(state, `{"host": "h", "steps": [{"run": "echo `+word+` >>log"}]}`)
		require.Empty(t, applied.Errors)
		state = applied.Value
	}
	log, err := os.ReadFile(filepath.Join(home, "log"))
	require.NoError(t, err)
	require.Equal(t, "a\nb\na\n", string(log))
	require.Equal(t, "[]", c.Refresh(state).Get("drift"))

	require.Empty(t, c.Destroy(state).Errors)
	require.Equal(t, `["steps[0]: its check fails"]`, c.Refresh(state).Get("drift"))
}
