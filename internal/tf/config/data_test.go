package config_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/connection"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/tftest"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/config"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/diagnostics"
)

const login = `address = "a.test", user = "me", password = "secret"`

func TestReadRejectsInvalidSettings(t *testing.T) {
	for block, want := range map[string]string{
		`kubernetes = { host = "a.test", config_path = "a" }`: "kubernetes: config_path and host are set",
		`clusters = { a = { from_host = "b" } }`:              `from_host: "b" is not a key of the provider's hosts`,
		`hosts = { a = { ` + login + `, via = "b" } }`:        `via is "b", which is not a key of hosts`,
		`hosts = { a = { ` + login + `, via = "a" } }`:        "via leads back to this host",

		`kubernetes = { from_hosts = ["b"] }`:                  `from_hosts: "b" is not a key of the provider's hosts`,
		`kubernetes = { from_host = "a", from_hosts = ["a"] }`: "from_host and from_hosts are set",

		`registries = [{ url = "oci://a.test", password = "secret", ca_certificate = "a" }]`: "registries[0]: ",

		`registries = [{ url = "a.test", password = "secret", docker_config = "a" }]`:        "cannot be set with",
		`registries = [{ url = "a.test", docker_config = "{secret}" }]`:                      "is the path of a file",
		`registries = [{ url = "a.test", client_key = "secret" }]`:                           "must be set together",
		`registries = [{ url = "a.test", client_certificate = "a", client_key = "secret" }]`: "not a PEM certificate",
		`registries = [{ url = "http://a.test", client_certificate = "a" }]`:                 "needs TLS",
	} {
		t.Run(block, func(t *testing.T) {
			_, diags := config.Read(t.Context(), tftest.Value(t, block), "test")
			text := strings.Join(details(config.WithoutPaths(diags)), "\n")
			require.Contains(t, text, want)
			require.NotContains(t, text, "secret")
		})
	}
}

func TestEngine(t *testing.T) {
	t.Setenv("KUBE_CONFIG_PATH", "/ignored/because/clusters/is/set")
	clusters := tftest.Configure(t, `
		hosts = { gone = { gone = true }, later = unknown, up = { `+login+` } }
		clusters = {
		  valid      = { host = "a.test", exec = { command = "login" } }
		  empty      = {}
		  gone       = { gone = true }
		  later      = { host = unknown }
		  gone_host  = { from_host = "gone" }
		  later_host = { from_host = "later" }
		  no_hosts   = { from_hosts = [] }
		  all_gone   = { from_hosts = ["gone", "gone"] }
		  none_yet   = { from_hosts = ["later", "gone"] }
		  one_left   = { from_hosts = ["gone", "later", "up"] }
		}`).Clusters
	for name, want := range map[types.String]error{
		types.StringNull():              config.ErrNoDefaultCluster,
		types.StringUnknown():           config.ErrClusterUnknown,
		types.StringValue("valid"):      nil,
		types.StringValue("empty"):      connection.ErrEmpty,
		types.StringValue("gone"):       config.ErrClusterGone,
		types.StringValue("later"):      config.ErrClusterUnknown,
		types.StringValue("gone_host"):  config.ErrClusterGone,
		types.StringValue("later_host"): config.ErrClusterUnknown,
		types.StringValue("no_hosts"):   connection.ErrEmpty,
		types.StringValue("all_gone"):   config.ErrClusterGone,
		types.StringValue("none_yet"):   config.ErrClusterUnknown,
		types.StringValue("one_left"):   nil,
	} {
		engine, err := clusters.Engine(name)
		require.ErrorIs(t, err, want, name)
		require.Equal(t, want == nil, engine != nil, name)
	}
}

func TestHosts(t *testing.T) {
	hosts := tftest.Configure(t, fmt.Sprintf(`hosts = {
	  direct    = { %[1]s }
	  behind    = { %[1]s, via = "direct" }
	  gone      = { gone = true }
	  later     = { address = unknown }
	  via_gone  = { %[1]s, via = "gone" }
	  via_later = { %[1]s, via = "later" }
	}`, login)).Hosts
	for name, want := range map[string]error{
		"direct":    nil,
		"behind":    nil,
		"gone":      remote.ErrGone,
		"later":     remote.ErrUnknown,
		"via_later": remote.ErrUnknown,
	} {
		_, err := hosts.Find(name)
		require.ErrorIs(t, err, want, name)
		require.NoError(t, hosts.CheckName("host", types.StringValue(name)))
	}
	_, err := hosts.Find("via_gone")
	require.ErrorContains(t, err, "via_gone is reached through gone")
	require.NotErrorIs(t, err, remote.ErrGone, "its resources must not be forgotten")
	require.ErrorContains(t, hosts.CheckName("host", types.StringValue("typo")), `host: "typo" is not a key`)
	require.NoError(t, hosts.CheckName("host", types.StringUnknown()))
}

func locate(t *testing.T, block string, inv inventory.Inventory) (config.ClusterMatch, error) {
	t.Helper()
	return tftest.Configure(t, block).Clusters.Match(t.Context(), types.StringNull(), inv)
}

// appliedWith returns the inventory of a resource that was applied with this provider block.
func appliedWith(t *testing.T, block string) inventory.Inventory {
	t.Helper()
	match, err := locate(t, block, inventory.Inventory{})
	require.NoError(t, err)
	inv := inventory.Inventory{Owner: "id"}
	match.Record(&inv)
	return inv
}

func inContext(server tftest.APIServer, context string) string {
	return fmt.Sprintf("kubernetes = { config_content = %q }", server.Kubeconfig(context))
}

func TestLocate(t *testing.T) {
	first := tftest.NewAPIServer(t, "first", nil)
	second := tftest.NewAPIServer(t, "second", nil)
	for name, test := range map[string]struct {
		block        string
		unverified   bool
		warns, fails bool
	}{
		"renamed context":       {block: inContext(first, "renamed")},
		"other address":         {block: tftest.NewAPIServer(t, "first", nil).Provider()},
		"switched context":      {block: inContext(second, "staging"), fails: true},
		"built in the same run": {block: inContext(second, "staging"), unverified: true, warns: true},
		"rebuilt context":       {block: inContext(second, "prod"), warns: true},
		"explicit server":       {block: second.Provider(), warns: true},
	} {
		t.Run(name, func(t *testing.T) {
			inv := appliedWith(t, inContext(first, "prod"))
			inv.Unverified = test.unverified
			match, err := locate(t, test.block, inv)
			require.Equal(t, test.fails, err != nil, err)
			require.Equal(t, test.fails, diagnostics.IsClusterSwitch(err))
			require.Equal(t, test.warns, len(match.Warnings()) == 1)
		})
	}
}

func TestSameContextInAKubeconfigFromTheEnvironmentIsASwitch(t *testing.T) {
	for name, uids := range map[string][2]string{"all rights": {"first", "second"}, "UIDs forbidden": {}} {
		t.Run(name, func(t *testing.T) {
			inv := appliedWith(t, inContext(tftest.NewAPIServer(t, uids[0], nil), "prod"))
			path := filepath.Join(t.TempDir(), "elsewhere")
			kubeconfig := tftest.NewAPIServer(t, uids[1], nil).Kubeconfig("prod")
			require.NoError(t, os.WriteFile(path, []byte(kubeconfig), 0o600))
			t.Setenv("KUBE_CONFIG_PATH", "")
			t.Setenv("KUBE_CONFIG_PATHS", "")
			t.Setenv("KUBECONFIG", path)
			_, err := locate(t, "", inv)
			require.ErrorContains(t, err, "the environment now names another kubeconfig")
		})
	}
}

func TestOnlyASuccessfulApplyRecordsAnotherCluster(t *testing.T) {
	inv := appliedWith(t, tftest.NewAPIServer(t, "first", nil).Provider())
	match, err := locate(t, tftest.NewAPIServer(t, "second", nil).Provider(), inv)
	require.NoError(t, err)

	match.RecordIfMissing(&inv)
	inv.Unfinished = true
	match.Record(&inv)
	require.Equal(t, "first", inv.Cluster.UID)

	inv.Unfinished = false
	match.Record(&inv)
	require.Equal(t, "second", inv.Cluster.UID)
}

func TestRefreshRecordsAMissingCluster(t *testing.T) {
	inv := inventory.Inventory{Owner: "id"}
	match, err := locate(t, tftest.NewAPIServer(t, "first", nil).Provider(), inv)
	require.NoError(t, err)
	match.RecordIfMissing(&inv)
	require.Equal(t, "first", inv.Cluster.UID)
}
