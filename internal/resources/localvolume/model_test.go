package localvolume

import (
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/modeltest"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/localvolume"
)

var arguments = attr.Arguments{
	"name":     "data",
	"host":     "h",
	"node":     "node1",
	"path":     "/mnt/data",
	"capacity": "1Gi",
	"claim":    attr.Arguments{"name": "app"},
}

func newModel(t *testing.T, changes attr.Arguments) *model {
	return modeltest.Read[model](t, New(), modeltest.With(arguments, changes))
}

func TestReconcilerAndImportAreInverses(t *testing.T) {
	want := &localvolume.Volume{
		Meta:         typed.Meta{Name: "data"},
		Host:         "h",
		Node:         "node1",
		Path:         "/mnt/data",
		Capacity:     "1Gi",
		StorageClass: "local",
		PVC:          &localvolume.PVC{PVCName: typed.PVCName{Namespace: "default", Name: "app"}},
	}
	imported := modeltest.Read[model](t, New(), modeltest.With(importArguments(want), attr.Arguments{"name": "data"}))
	for _, m := range []*model{newModel(t, attr.Arguments{"storage_class": "local"}), imported} {
		got, err := m.Reconciler(t.Context(), nil)
		require.NoError(t, err)
		require.Equal(t, want, got)
	}
}

func TestRequiresReplace(t *testing.T) {
	for name, c := range map[string]struct {
		changes   attr.Arguments
		imported  bool
		want      string
		losesData bool
	}{
		"capacity":       {changes: attr.Arguments{"capacity": "2Gi"}},
		"node":           {changes: attr.Arguments{"node": "node2"}, want: "node", losesData: true},
		"guessed node":   {changes: attr.Arguments{"node": "node2"}, imported: true},
		"path":           {changes: attr.Arguments{"path": "/mnt/other"}, want: "path", losesData: true},
		"another PVC":    {changes: attr.Arguments{"claim": attr.Arguments{"name": "other"}}, want: "claim"},
		"no PVC":         {changes: attr.Arguments{"claim": nil}, want: "claim"},
		"create the PVC": {changes: attr.Arguments{"claim": attr.Arguments{"name": "app", "create": true}}},
	} {
		t.Run(name, func(t *testing.T) {
			got := newModel(t, c.changes).RequiresReplace(t.Context(), newModel(t, nil), c.imported)
			if c.want == "" {
				require.Empty(t, got)
				return
			}
			require.Len(t, got, 1)
			require.Equal(t, c.want, got[0].Argument)
			require.Equal(t, c.losesData, strings.Contains(got[0].Reason, "would point at another directory"))
		})
	}
}

func TestUnknownValuesReplaceNothing(t *testing.T) {
	m := newModel(t, nil)
	m.Node = types.StringUnknown()
	m.Path = types.StringUnknown()
	m.PVC = types.ObjectUnknown(m.PVC.AttributeTypes(t.Context()))
	require.Empty(t, m.RequiresReplace(t.Context(), newModel(t, nil), false))
}

func TestApplySetsThePlannedPhase(t *testing.T) {
	m := newModel(t, attr.Arguments{"phase": "Available"})
	m.PlanComputed(nil, m, nil)
	m.SetStatus("Bound", attr.Observer{})
	require.Equal(t, "Bound", m.Phase.ValueString())
}
