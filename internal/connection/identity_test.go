package connection

import (
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"
)

func TestIsSame(t *testing.T) {
	cluster := func(uid, endpoint string) Identity { return Identity{UID: uid, EndpointHash: endpoint} }
	for name, test := range map[string]struct {
		current  Identity
		recorded Identity
		same     bool
		certain  bool
	}{
		"same UID, new address": {cluster("1", "a"), cluster("1", "b"), true, true},
		"new UID, same address": {cluster("1", "a"), cluster("2", "a"), false, true},
		"no UID, same address":  {cluster("", "a"), cluster("1", "a"), true, true},
		"no UID, new address":   {cluster("", "a"), cluster("", "b"), false, false},
	} {
		same, certain := test.current.IsSame(test.recorded)
		require.Equal(t, test.same, same, name)
		require.Equal(t, test.certain, certain, name)
	}
}

func TestCheckChange(t *testing.T) {
	recorded := Identity{Context: "prod", EnvPathsHash: "home"}
	for name, test := range map[string]struct {
		current Identity
		wantErr string
	}{
		"rebuilt":                     {Identity{Context: "prod", EnvPathsHash: "home"}, ""},
		"a file in the configuration": {Identity{Context: "prod"}, ""},
		"config_context":              {Identity{Context: "staging", Explicit: true}, ""},
		"host":                        {Identity{Explicit: true}, ""},
		"current context switched": {
			Identity{Context: "staging", EnvPathsHash: "home"},
			`"prod", but the kubeconfig's current context is now "staging"`,
		},
		"another KUBECONFIG": {
			Identity{Context: "prod", EnvPathsHash: "other"},
			"the environment now names another kubeconfig",
		},
	} {
		err := test.current.CheckChange(recorded)
		if test.wantErr == "" {
			require.NoError(t, err, name)
		} else {
			require.ErrorContains(t, err, test.wantErr, name)
		}
	}
}

func TestIdentityOfATunnel(t *testing.T) {
	hash := func(s Settings) string {
		s.Tunnel = &rest.Config{Host: "https://kubernetes"}
		_, identity, err := s.Config()
		require.NoError(t, err)
		return identity.EndpointHash
	}
	stored := hashOf("https://kubernetes", "a", "")
	require.Equal(t, stored, hash(Settings{FromHost: "a"}))
	require.Equal(t, stored, hash(Settings{FromHosts: []string{"a"}}))
	require.Equal(t, hash(Settings{FromHosts: []string{"a", "b"}}), hash(Settings{FromHosts: []string{"b", "a", "b"}}))
	require.NotEqual(t, stored, hash(Settings{FromHosts: []string{"b"}}))
}
