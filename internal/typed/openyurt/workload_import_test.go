package openyurt

import (
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

func TestImportedWorkloadBuildsTheSameParent(t *testing.T) {
	twoPools := web(tunedPlacement())
	twoPools.Pools["west"] = Placement{NodeSelectorTerm: needsGPU}
	twoPools.RevisionHistoryLimit = new(int64(3))
	for name, tc := range map[string]struct {
		workload *Workload
		kind     schema.GroupVersionKind
	}{
		"UnitedDeployment":        {twoPools, unitedDeploymentKind},
		"v1alpha1 YurtAppSet":     {twoPools, v1alpha1AppSetKind},
		"YurtAppSet":              {twoPools, appSetKind},
		"YurtAppSet, by selector": {webBySelector(), appSetKind},
		"YurtAppSet, with PVCs":   {withPVCs(web(Placement{})), appSetKind},
		"YurtAppDaemon":           {webBySelector(), appDaemonKind},
	} {
		t.Run(name, func(t *testing.T) {
			live := build(t, tc.workload, tc.kind)
			imported := workloadFrom(tc.workload.Meta, live)
			require.Equal(t, tc.kind.Kind, imported.Kind)
			require.Equal(t, tc.workload.Selector, imported.Selector)
			require.NotContains(t, imported.Template.Spec, "selector")
			require.Equal(t, live, build(t, imported, tc.kind))
		})
	}
}

func TestImportOmitsTheDefaultTerm(t *testing.T) {
	w := web(tunedPlacement())
	require.Nil(t, workloadFrom(w.Meta, build(t, w, unitedDeploymentKind)).Pools["east"].NodeSelectorTerm)
}

func TestTweaksThatDoNotApplyGiveNoPatch(t *testing.T) {
	tweaks := []patchTweak{{Operation: "remove", Path: "/spec/absent/field"}}
	require.Nil(t, deployment(appPod).strategicPatchFrom(nil, tweaks))
}
