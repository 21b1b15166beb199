package foreign

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestObject(t *testing.T) {
	const block = `{"metadata": [{"name": "a", "namespace": "n"}]}`
	for _, c := range []struct{ provider, kind, state, want string }{
		{"kubernetes", "kubernetes_daemonset", block, "DaemonSet.apps/n/a"},
		{"kubernetes", "kubernetes_daemon_set_v1", block, "DaemonSet.apps/n/a"},
		{"kubernetes", "kubernetes_default_service_account_v1", block, "ServiceAccount/n/a"},
		{"kubernetes", "kubernetes_horizontal_pod_autoscaler_v2beta2", block, "HorizontalPodAutoscaler.autoscaling/n/a"},
		{"kubernetes", "kubernetes_csi_driver_v1", block, "CSIDriver.storage.k8s.io/a"},
		{"kubernetes", "kubernetes_validating_admission_policy_v1", `{"metadata": {"name": "a"}}`, "ValidatingAdmissionPolicy.admissionregistration.k8s.io/a"},
		{"kubectl", "kubectl_manifest", `{"id": "/apis/x.test/v1/namespaces/default/widgets/a", "api_version": "x.test/v1", "kind": "Widget", "name": "a"}`, "Widget.x.test/default/a"},
		{"kubectl", "kubectl_manifest", `{"id": "/apis/x.test/v1/widgets/a", "api_version": "x.test/v1", "kind": "Widget", "name": "a", "namespace": "n"}`, "Widget.x.test/a"},
		{"kubectl", "kubectl_manifest", `{"id": "/api/v1/namespaces/a", "api_version": "v1", "kind": "Namespace", "name": "a"}`, "Namespace/a"},
	} {
		source, err := Object(c.provider, c.kind, []byte(c.state))
		require.NoError(t, err, c.kind)
		require.Equal(t, c.want, source.ID.String())
		require.False(t, source.Keeps)
	}
	for _, kind := range []string{"kubernetes_config_map_v1_data", "kubernetes_secret_v1_data", "kubernetes_env", "kubernetes_node_taint", "kubernetes_token_request_v1"} {
		_, err := Object("kubernetes", kind, []byte(block))
		require.ErrorContains(t, err, "does not own a whole object")
	}
	source, err := Object("kubectl", "kubectl_manifest", []byte(`{"api_version": "v1", "kind": "Namespace", "name": "a", "apply_only": true}`))
	require.NoError(t, err)
	require.True(t, source.Keeps)
}
