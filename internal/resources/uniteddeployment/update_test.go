package uniteddeployment

import (
	"testing"

	fwattr "github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/typed/openyurt"
)

func TestRequiresReplace(t *testing.T) {
	const (
		deployment  = "deployment_spec: {replicas: 1}"
		paused      = "deployment_spec: {replicas: 1, paused: true}"
		statefulSet = "statefulset_spec: {serviceName: web}"
		slower      = "statefulset_spec: {serviceName: web, minReadySeconds: 5}"
	)
	for name, tc := range map[string]struct {
		kind, prior, planned string
		imported             bool
		want                 []string
	}{
		"selector": {prior: "selector: {a: b}", planned: "selector: {a: c}", want: []string{"selector"}},
		"replicas": {prior: deployment, planned: "deployment_spec: {replicas: 2}"},
		"Deployment to StatefulSet": {
			prior:   deployment,
			planned: statefulSet,
			want:    []string{"deployment_spec", "statefulset_spec"},
		},
		"serviceName": {
			kind:    openyurt.YurtAppSet,
			prior:   statefulSet,
			planned: "statefulset_spec: {serviceName: other}",
			want:    []string{"statefulset_spec"},
		},
		"paused, in a YurtAppSet":          {kind: openyurt.YurtAppSet, prior: deployment, planned: paused},
		"minReadySeconds, in a YurtAppSet": {kind: openyurt.YurtAppSet, prior: statefulSet, planned: slower},
		"paused, in a UnitedDeployment": {
			kind:    openyurt.UnitedDeployment,
			prior:   deployment,
			planned: paused,
			want:    []string{"deployment_spec"},
		},
		"minReadySeconds, in a UnitedDeployment": {
			kind:    openyurt.UnitedDeployment,
			prior:   statefulSet,
			planned: slower,
			want:    []string{"statefulset_spec"},
		},
		"after an import": {kind: openyurt.UnitedDeployment, prior: deployment, planned: paused, imported: true},
	} {
		t.Run(name, func(t *testing.T) {
			prior := modelOf(t, tc.prior)
			prior.Kind = types.StringValue(tc.kind)
			var arguments []string
			for _, replacement := range modelOf(t, tc.planned).RequiresReplace(t.Context(), prior, tc.imported) {
				arguments = append(arguments, replacement.Argument)
			}
			require.Equal(t, tc.want, arguments)
		})
	}
}

func TestUnknownSpecsAndTypedNullsReplaceNothing(t *testing.T) {
	planned := modelOf(t, "")
	planned.DeploymentSpec = types.DynamicUnknown()
	planned.StatefulSetSpec = types.DynamicValue(types.ObjectNull(map[string]fwattr.Type{"a": types.StringType}))
	require.Empty(t, planned.RequiresReplace(t.Context(), modelOf(t, "deployment_spec: {replicas: 1}"), false))
}

func TestRemovingAPoolWithPVCsNeedsAllowDataLoss(t *testing.T) {
	prior := modelOf(t, "pools: {east: {}}, statefulset_spec: {volumeClaimTemplates: [{metadata: {name: data}}]}")
	require.NoError(t, modelOf(t, "pools: {east: {}, west: {}}").ValidateUpdate(t.Context(), prior))

	misspelt := modelOf(t, "pools: {eats: {}}")
	err := misspelt.ValidateUpdate(t.Context(), prior)
	require.ErrorContains(t, err, "removes the pool east")
	require.ErrorContains(t, err, "allow_data_loss")
	misspelt.AllowDataLoss = types.BoolValue(true)
	require.NoError(t, misspelt.ValidateUpdate(t.Context(), prior))

	unknown := modelOf(t, "")
	unknown.Pools = types.MapUnknown(unknown.Pools.ElementType(t.Context()))
	require.NoError(t, unknown.ValidateUpdate(t.Context(), prior))
}
