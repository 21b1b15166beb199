package serviceaccounttoken

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/tftest"
)

func TestOpen(t *testing.T) {
	server := tftest.NewAPIServer(t, "uid", map[string]string{
		"/api/v1/namespaces/default/serviceaccounts/ci/token": `{apiVersion: authentication.k8s.io/v1,
			kind: TokenRequest, status: {token: secret, expirationTimestamp: "2030-01-02T03:04:05Z"}}`,
	})
	token := tftest.Ephemeral(t, New(), server.Provider())
	result := token.Open(`name = "ci"`).Succeeded()
	require.Equal(t, "secret", result.Get("token"))
	require.Equal(t, "2030-01-02T03:04:05Z", result.Get("expires_at"))

	token.Open(`name = "ci", namespace = "other"`).FailedWith("ServiceAccount/other/ci does not exist")
	token.Open(`name = "ci", cluster = "typo"`).FailedWith("not a key of the provider's clusters")
}

func TestTokenIsUnknownWhileTheClusterIs(t *testing.T) {
	result := tftest.Ephemeral(t, New(), "kubernetes = unknown").Open(`name = "ci"`).Succeeded()
	require.Equal(t, tftest.Unknown, result.Get("token"))
	require.Equal(t, tftest.Unknown, result.Get("expires_at"))
}
