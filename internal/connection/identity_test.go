package connection

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestIsSame(t *testing.T) {
	for name, test := range map[string]struct {
		current, recorded Identity
		same, sure        bool
	}{
		"another address":       {Identity{UID: "1", Endpoint: "a"}, Identity{UID: "1", Endpoint: "b"}, true, true},
		"rebuilt at an address": {Identity{UID: "1", Endpoint: "a"}, Identity{UID: "2", Endpoint: "a"}, false, true},
		"few rights":            {Identity{Endpoint: "a"}, Identity{UID: "1", Endpoint: "a"}, true, true},
		"few rights, elsewhere": {Identity{Endpoint: "a"}, Identity{Endpoint: "b"}, false, false},
	} {
		same, sure := test.current.IsSame(test.recorded)
		require.Equal(t, []bool{test.same, test.sure}, []bool{same, sure}, name)
	}
}

func TestCheckChange(t *testing.T) {
	recorded := Identity{Context: "prod", Ambient: "home"}
	for name, test := range map[string]struct {
		current Identity
		refusal string
	}{
		"rebuilt":                     {Identity{Context: "prod", Ambient: "home"}, ""},
		"a file in the configuration": {Identity{Context: "prod"}, ""},
		"config_context":              {Identity{Context: "staging", Explicit: true}, ""},
		"host":                        {Identity{Explicit: true}, ""},
		"switched":                    {Identity{Context: "staging", Ambient: "home"}, `"prod", but the kubeconfig's current context is now "staging"`},
		"another KUBECONFIG":          {Identity{Context: "prod", Ambient: "other"}, "the environment now names another kubeconfig"},
	} {
		if err := test.current.CheckChange(recorded); test.refusal == "" {
			require.NoError(t, err, name)
		} else {
			require.ErrorContains(t, err, test.refusal, name)
		}
	}
}
