package kubeadm

import (
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
)

func TestConfigIsMergedOverTheGeneratedDocuments(t *testing.T) {
	user, err := ParseConfig("\ufeffkind: ClusterConfiguration\r\nnetworking: {dnsDomain: lab}\r\n" +
		"---\r\nkind: JoinConfiguration\r\nskipPhases: [own]\r\n")
	require.NoError(t, err)
	settings := Settings{
		Init:   &Init{PodCIDR: "10.244.0.0/16", CertSANs: []string{"no: #x"}},
		Taints: []corev1.Taint{},
		Config: user,
	}
	require.Equal(t, `apiServer:
  certSANs:
  - 'no: #x'
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: v1.34.3
networking:
  dnsDomain: lab
  podSubnet: 10.244.0.0/16
---
apiVersion: kubeadm.k8s.io/v1beta4
bootstrapTokens:
- ttl: 1m
kind: InitConfiguration
nodeRegistration:
  taints: []
`, settings.initConfig("v1.34.3").String())

	join := Settings{Config: user}.joinConfig(joinCredentials{}).skipPhase("preflight")
	require.Len(t, join, 1)
	require.Equal(t, []any{"own", "preflight"}, join[JoinKind]["skipPhases"])
	require.NotContains(t, join[JoinKind], "nodeRegistration")
}

func TestBadConfig(t *testing.T) {
	for text, reason := range map[string]string{
		"kind: ClusterConfig": `document 1 has the kind "ClusterConfig"`,
		"{kind: InitConfiguration, apiVersion: kubeadm.k8s.io/v1beta3}": "kubeadm config migrate",
		"kind: InitConfiguration\n---\nkind: InitConfiguration":         "two documents",
		"kind: InitConfiguration\n\tskipPhases: []":                     "config:",
	} {
		_, err := ParseConfig(text)
		require.ErrorContains(t, err, reason)
	}
}
