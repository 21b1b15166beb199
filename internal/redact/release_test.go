package redact

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAValueIsNamedByItsPath(t *testing.T) {
	release := Release{Values: []map[string]any{{
		"hosts":  []any{map[string]any{"a.b": "shop.example"}},
		"user":   "robot",
		"auth":   map[string]any{"password": "robot"},
		"amount": 1234567.5,
	}}}
	for text, want := range map[string]string{
		"bad shop.example":                  `bad (the value of hosts[0].a\.b)`,
		"bad 1.2345675e+06":                 "bad (the value of amount)",
		"bad robot":                         "bad (hidden)",
		"at <.Values.auth.password>: robot": "at <.Values.auth.password>: (the value of auth.password)",
		"at '/user': 'robot' is bad":        "at '/user': '(the value of user)' is bad",
	} {
		require.Equal(t, want, release.TemplateError(text))
	}
}

func TestHidingSecretsAgainChangesNothing(t *testing.T) {
	for _, secret := range []string{"password", "value", "hidden"} {
		release := Release{Values: []map[string]any{{"password": secret}}, Secrets: []string{secret}}
		const want = "bad (the value of password) (hidden)"
		require.Equal(t, want, release.HideSecrets("bad "+secret+" (hidden)"))
		require.Equal(t, want, release.HideSecrets(want))
	}
}
