package helm_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/helm"
)

// planAndApply uses one engine for both, as Terraform's last plan and its apply do.
func (r *testRelease) planAndApply(inBetween func()) {
	r.t.Helper()
	cluster := r.Engine()
	_, err := helm.Plan(r.Context, cluster, r.spec(), helm.Prior{})
	require.NoError(r.t, err)
	inBetween()
	_, _, err = helm.Apply(r.Context, r.Timeout, cluster, r.spec(), helm.Prior{})
	require.NoError(r.t, err)
}

func TestApplyRendersAgainIfALookupHasChangedSinceThePlan(t *testing.T) {
	r := newRelease(t, chartOf(`{apiVersion: v1, kind: ConfigMap, metadata: {name: settings},
  data: {key: {{ (lookup "v1" "ConfigMap" .Release.Namespace "source").data.key }} }}`))
	r.Create("{apiVersion: v1, kind: ConfigMap, metadata: {name: source}, data: {key: before}}")
	r.planAndApply(func() { r.Edit("ConfigMap/source", "{data: {key: after}}") })
	require.Equal(t, "after", r.Key())
}
