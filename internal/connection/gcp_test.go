package connection

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/util/keyutil"
)

type roundTripFunc func(*http.Request) (*http.Response, error)

func (f roundTripFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// fakeTokenEndpoint replaces the default transport with an endpoint that issues the tokens "1", "2" and so on.
func fakeTokenEndpoint(t *testing.T, lifetimeSeconds int) {
	t.Helper()
	original := http.DefaultTransport
	t.Cleanup(func() { http.DefaultTransport = original })
	issued := 0
	http.DefaultTransport = roundTripFunc(func(r *http.Request) (*http.Response, error) {
		payload, _ := base64.RawURLEncoding.DecodeString(strings.Split(r.FormValue("assertion"), ".")[1])
		assert.Contains(t, string(payload), `"iss":"ci@example.test"`)
		assert.Contains(t, string(payload), "auth/cloud-platform")
		assert.Contains(t, string(payload), "auth/userinfo.email")
		issued++
		response := httptest.NewRecorder()
		fmt.Fprintf(response, `{"access_token": "%d", "expires_in": %d}`, issued, lifetimeSeconds)
		return response.Result(), nil
	})
}

func newGCPKey(t *testing.T) string {
	t.Helper()
	privateKey, err := rsa.GenerateKey(rand.Reader, 1024)
	require.NoError(t, err)
	keyPEM, err := keyutil.MarshalPrivateKeyToPEM(privateKey)
	require.NoError(t, err)
	key, err := json.Marshal(map[string]string{
		"type":         "service_account",
		"client_email": "ci@example.test",
		"private_key":  string(keyPEM),
		"token_uri":    "https://oauth.test/token",
	})
	require.NoError(t, err)
	return string(key)
}

// tokensSent sends three requests a minute apart to a cluster that responds with the status,
// and returns the bearer token of each request.
func tokensSent(t *testing.T, key string, status int) (tokens []string) {
	t.Helper()
	config, _, err := Settings{Endpoint: Endpoint{Host: "cluster.test", GCPServiceAccount: key}}.Config()
	require.NoError(t, err)
	transport := config.WrapTransport(roundTripFunc(func(r *http.Request) (*http.Response, error) {
		tokens = append(tokens, strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
		return &http.Response{StatusCode: status, Body: http.NoBody}, nil
	}))
	for range 3 {
		response, err := transport.RoundTrip(httptest.NewRequest(http.MethodGet, config.Host, nil))
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		time.Sleep(time.Minute)
	}
	return tokens
}

func TestGCPTokenRenewal(t *testing.T) {
	key := newGCPKey(t)
	for name, test := range map[string]struct {
		lifetimeSeconds int
		status          int
		want            []string
	}{
		"a valid token is reused":     {3600, http.StatusOK, []string{"1", "1", "1"}},
		"an expired token is renewed": {5, http.StatusOK, []string{"1", "2", "3"}},
		// client-go keeps a token that it fetched during the rejected request, so it tries each token twice.
		"a rejected token is renewed": {3600, http.StatusUnauthorized, []string{"1", "1", "2"}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				fakeTokenEndpoint(t, test.lifetimeSeconds)
				require.Equal(t, test.want, tokensSent(t, key, test.status))
			})
		})
	}
}
