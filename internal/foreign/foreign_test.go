package foreign

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const typedState = `{"metadata": [{"name": "a", "namespace": "n"}]}`

func TestKindComesFromTheTypeName(t *testing.T) {
	for resourceType, want := range map[string]string{
		"kubernetes_daemonset":                         "DaemonSet.apps/n/a",
		"kubernetes_daemon_set_v1":                     "DaemonSet.apps/n/a",
		"kubernetes_default_service_account_v1":        "ServiceAccount/n/a",
		"kubernetes_horizontal_pod_autoscaler_v2beta2": "HorizontalPodAutoscaler.autoscaling/n/a",
		"kubernetes_csi_driver_v1":                     "CSIDriver.storage.k8s.io/a",
	} {
		source, err := ParseState("kubernetes", resourceType, []byte(typedState))
		require.NoError(t, err, resourceType)
		require.Equal(t, want, source.ID.String())
		require.False(t, source.Keeps)
	}
}

func TestMetadataMayBeAnObject(t *testing.T) {
	state := []byte(`{"metadata": {"name": "a"}}`)
	source, err := ParseState("kubernetes", "kubernetes_validating_admission_policy_v1", state)
	require.NoError(t, err)
	require.Equal(t, "ValidatingAdmissionPolicy.admissionregistration.k8s.io/a", source.ID.String())
}

func TestManifest(t *testing.T) {
	const live = `"object": {"value": {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "a", "uid": "u"}}}`
	for blocks, manager := range map[string]string{`[]`: "Terraform", `[{"name": "ci"}]`: "ci"} {
		source, err := ParseState(
			"kubernetes",
			"kubernetes_manifest",
			[]byte(`{"field_manager": `+blocks+`, `+live+`}`),
		)
		require.NoError(t, err)
		require.Equal(t, "Secret/default/a", source.ID.String())
		require.Equal(t, "u", source.UID)
		require.Equal(t, []string{manager}, source.FieldManagers)
	}
}

func TestKubectl(t *testing.T) {
	const (
		widget    = `"api_version": "x.test/v1", "kind": "Widget", "name": "a"`
		namespace = `"api_version": "v1", "kind": "Namespace", "name": "a"`
	)
	for _, test := range []struct {
		state, want string
		keeps       bool
	}{
		{`"id": "/apis/x.test/v1/namespaces/default/widgets/a", ` + widget, "Widget.x.test/default/a", false},
		{`"id": "/apis/x.test/v1/widgets/a", "namespace": "n", ` + widget, "Widget.x.test/a", false},
		{`"id": "/api/v1/namespaces/a", ` + namespace, "Namespace/a", false},
		{`"apply_only": true, ` + namespace, "Namespace/a", true},
	} {
		source, err := ParseState("kubectl", "kubectl_manifest", []byte("{"+test.state+"}"))
		require.NoError(t, err)
		require.Equal(t, test.want, source.ID.String())
		require.Equal(t, test.keeps, source.Keeps)
	}
}

func TestResourcesThatCannotBeMoved(t *testing.T) {
	const partial = "does not own a whole object"
	for resourceType, want := range map[string]string{
		"kubernetes_config_map_v1_data": partial,
		"kubernetes_secret_v1_data":     partial,
		"kubernetes_env":                partial,
		"kubernetes_node_taint":         partial,
		"kubernetes_token_request_v1":   partial,
		"kubernetes_manifest":           "names no object",
		"helm_release":                  "cannot be moved to a blueprint",
	} {
		provider, _, _ := strings.Cut(resourceType, "_")
		_, err := ParseState(provider, resourceType, []byte(typedState))
		require.ErrorContains(t, err, want, resourceType)
	}
}
