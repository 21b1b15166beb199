package stage

import (
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

func TestOf(t *testing.T) {
	for kind, want := range map[string]Stage{
		"Namespace": Containers,
		"CustomResourceDefinition.apiextensions.k8s.io": Containers,
		"ServiceAccount":                        Support,
		"StorageClass.storage.k8s.io":           Support,
		"Secret":                                Bindings,
		"RoleBinding.rbac.authorization.k8s.io": Bindings,
		"Deployment.apps":                       Workloads,
		"Ingress.networking.k8s.io":             Workloads,
		"Widget.example.com":                    Custom,
		"Service.serving.knative.dev":           Custom,
		"MutatingWebhookConfiguration.admissionregistration.k8s.io": Admission,
	} {
		require.Equal(t, want, Of(schema.ParseGroupKind(kind)), kind)
	}
}
