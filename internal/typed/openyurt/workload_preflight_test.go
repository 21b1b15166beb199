package openyurt

import (
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

func TestCandidateKinds(t *testing.T) {
	type kinds = []schema.GroupVersionKind
	byName := web(Placement{})
	require.Equal(t, kinds{appSetKind, unitedDeploymentKind, v1alpha1AppSetKind}, byName.candidateKinds(false))
	require.Equal(t, kinds{appSetKind, v1alpha1AppSetKind}, byName.candidateKinds(true))
	require.Equal(t, kinds{appSetKind, appDaemonKind}, webBySelector().candidateKinds(true))

	byName.Kind = UnitedDeployment
	require.Equal(t, kinds{unitedDeploymentKind}, byName.candidateKinds(false))
	require.Empty(t, byName.candidateKinds(true))
}

func TestPoolsToRecreate(t *testing.T) {
	live := build(t, web(Placement{}), unitedDeploymentKind)
	otherPool := web(Placement{})
	otherPool.Pools["west"] = Placement{Tolerations: tolerateEdge}
	for name, tc := range map[string]struct {
		workload *Workload
		want     []string
	}{
		"replicas":    {web(Placement{Replicas: new(int64(3))}), nil},
		"a new pool":  {otherPool, nil},
		"tolerations": {web(Placement{Tolerations: tolerateEdge}), []string{"east"}},
		"term":        {web(Placement{NodeSelectorTerm: needsGPU}), []string{"east"}},
	} {
		t.Run(name, func(t *testing.T) {
			declared := build(t, tc.workload, unitedDeploymentKind)
			require.Equal(t, tc.want, poolsToRecreate(live, declared))
			require.Empty(t, poolsToRecreate(nil, declared))
		})
	}
}

func TestRecreatingAPoolWithPVCsNeedsAllowDataLoss(t *testing.T) {
	facts := WorkloadFacts{kind: unitedDeploymentKind, recreatedPools: []string{"east"}}
	for name, tc := range map[string]struct {
		workload      *Workload
		allowDataLoss bool
		want          string
	}{
		"no PVCs":      {web(Placement{}), false, ""},
		"PVCs":         {withPVCs(web(Placement{})), false, "with empty PVCs"},
		"PVCs allowed": {withPVCs(web(Placement{})), true, ""},
	} {
		t.Run(name, func(t *testing.T) {
			scope := &typed.Scope{Policy: engine.Policy{AllowDataLoss: tc.allowDataLoss}}
			requireError(t, tc.want, tc.workload.checkRecreation(scope, facts))
			if tc.want == "" {
				require.Len(t, scope.Warnings, 1)
				require.Contains(t, scope.Warnings[0].Detail, "of the pool east")
			}
		})
	}
}

func TestValidatePoolChange(t *testing.T) {
	byName := withPVCs(web(Placement{}))
	require.NoError(t, byName.ValidatePoolChange([]string{"east", "west"}, nil))
	require.ErrorContains(t, byName.ValidatePoolChange([]string{"eats"}, nil), "removes the pool east")
	require.NoError(t, web(Placement{}).ValidatePoolChange(nil, nil), "a Deployment has no PVCs")

	bySelector := withPVCs(webBySelector())
	require.NoError(t, bySelector.ValidatePoolChange(nil, map[string]string{"side": "east"}))
	require.ErrorContains(t, bySelector.ValidatePoolChange([]string{"east"}, nil), "pool_selector: this change may")
}

func TestCheckNothingDropped(t *testing.T) {
	for name, tc := range map[string]struct{ sent, stored, want string }{
		"defaults added":      {"{a: {b: 1}}", "{a: {b: 1, c: 2}}", ""},
		"zero values omitted": {"{a: 0, b: '', c: false, d: [], e: {}}", "{}", ""},
		"fields dropped":      {"{a: [{b: true}], c: [1]}", "{a: [{}]}", "drops .spec.a[0].b, .spec.c."},
		"patch pruned":        {"{pools: [{patch: {a: 1}}]}", "{pools: [{patch: {}}]}", errPatchPruned.Error()},
	} {
		t.Run(name, func(t *testing.T) {
			requireError(t, tc.want, checkNothingDropped(ParseYAML(tc.sent), parseObject("spec: "+tc.stored)))
		})
	}
}
