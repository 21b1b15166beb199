package remote

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestContradictorySettingsAreRejected(t *testing.T) {
	for want, settings := range map[string]Settings{
		"address must be a bare name":  {Address: "me@a.test"},
		"port is also set":             {Address: "a.test:22", Port: 22},
		"are both set":                 {PrivateKey: "a", PrivateKeyPath: "b"},
		"certificate needs its key":    {Certificate: "a"},
		"host_key pins the key":        {HostKey: "a", AcceptNewHostKey: true},
		"must be a single line":        {SudoPassword: "a\nb"},
		"path of a file, not its text": {SSHConfig: "Host a\n"},
		"a key instead of a path":      {PrivateKeyPath: "-----BEGIN PRIVATE KEY-----"},
	} {
		require.ErrorContains(t, settings.Validate(), want)
	}
	require.NoError(t, Settings{}.Validate())
	require.NoError(t, Settings{Address: "2001:db8::1", Port: 22, SudoPassword: "a\r\n"}.Validate())
}

func TestEndpoint(t *testing.T) {
	for want, settings := range map[string]Settings{
		"a.test:22":          {User: "u", Address: " a.test\n"},
		"a.test:2222":        {User: "u", Address: "a.test:2222"},
		"[2001:db8::1]:22":   {User: "u", Address: "2001:db8::1"},
		"[2001:db8::1]:2222": {User: "u", Address: "[2001:db8::1]", Port: 2222},
	} {
		endpoint, err := settings.endpoint()
		require.NoError(t, err)
		require.Equal(t, want, endpoint)
	}
	_, err := Settings{User: "u"}.endpoint()
	require.ErrorContains(t, err, "address is empty")
	_, err = Settings{Address: "a.test"}.endpoint()
	require.ErrorContains(t, err, "user is empty")
}

func TestPasswordAttemptsAreLimited(t *testing.T) {
	longAgo := time.Now().Add(-time.Hour)
	for name, test := range map[string]struct {
		auth      passwordAuth
		sent      bool
		permanent bool
	}{
		"first attempt":           {auth: passwordAuth{}, sent: true},
		"second attempt too soon": {auth: passwordAuth{attempts: 1, lastAttempt: time.Now()}},
		"second attempt later":    {auth: passwordAuth{attempts: 1, lastAttempt: longAgo}, sent: true},
		"third, beside a key":     {auth: passwordAuth{attempts: 2, lastAttempt: longAgo}},
		"third, with no key":      {auth: passwordAuth{attempts: 2, isOnlyMethod: true}, permanent: true},
	} {
		t.Run(name, func(t *testing.T) {
			test.auth.password = "secret"
			test.auth.retryDelay = time.Minute
			answers, err := test.auth.answer("", "", []string{"Password:"}, nil)
			_, permanent := errors.AsType[permanentError](err)
			require.Equal(t, test.permanent, permanent)
			if test.sent {
				require.NoError(t, err)
				require.Equal(t, []string{"secret"}, answers)
			} else {
				require.ErrorContains(t, err, "rejected the password")
			}
		})
	}
}
