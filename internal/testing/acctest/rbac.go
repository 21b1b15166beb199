package acctest

import (
	"fmt"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
)

// TokenWithRules returns the token of a new ServiceAccount that has only these RBAC rules. The kind is Role,
// for permissions in the test's namespace, or ClusterRole.
func (c *Cluster) TokenWithRules(kind, rules string) string {
	c.t.Helper()
	const group = "rbac.authorization.k8s.io"
	c.Create("{apiVersion: v1, kind: ServiceAccount, metadata: {name: limited}}")
	c.Create(fmt.Sprintf("{apiVersion: %s/v1, kind: %s, metadata: {name: $NS}, rules: [%s]}", group, kind, rules))
	c.Create(fmt.Sprintf(`{apiVersion: %[1]s/v1, kind: %[2]sBinding, metadata: {name: $NS},
		roleRef: {apiGroup: %[1]s, kind: %[2]s, name: $NS},
		subjects: [{kind: ServiceAccount, name: limited, namespace: $NS}]}`, group, kind))
	token, _, err := c.Client.RequestToken(c.context(), kube.TokenRequest{Namespace: c.Namespace, Name: "limited"})
	require.NoError(c.t, err)
	return token
}

// UseToken configures the provider to authenticate with a token.
func (w *Workspace) UseToken(token string) {
	w.t.Helper()
	w.Provider(fmt.Sprintf("kubernetes = { host = %q, cluster_ca_certificate = %q, token = %q }",
		w.Config.Host, w.Config.CAData, token))
}
