package immutable

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/diff"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/kubetest"
)

// The package planned tests Forces with whole manifests.

func TestAssigned(t *testing.T) {
	const spec = " spec: {clusterIP: a, type: b}"
	want := kubetest.FromYAML(t, "spec: {clusterIP: a}").Object
	require.Equal(t, want, Assigned(kubetest.Object(t, "Service/a"+spec)))
	require.Nil(t, Assigned(kubetest.Object(t, "Service.example.com/a"+spec)))
	require.Nil(t, Assigned(nil))
}

func TestFieldOf(t *testing.T) {
	require.Equal(t, ".spec.template", FieldOf(object.Job, diff.NewPath("spec", "template", "spec")))
	require.Equal(t, ".spec.clusterIPs", FieldOf(object.Service, diff.NewPath("spec", "clusterIPs")))
	require.Equal(t, ".spec.suspend", FieldOf(object.Job, diff.NewPath("spec", "suspend")))
}
