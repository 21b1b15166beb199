package typedresource

import (
	"errors"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/typedtest"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/lifecycle"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

func planCreate(t *testing.T, cluster *engine.Engine, m *noteModel) (diag.Diagnostics, error) {
	var diags diag.Diagnostics
	request := lifecycle.PlanRequest[*noteModel]{ConfigKnown: true, ClusterKnown: true, ArgumentsChanged: true}
	request.Cluster = cluster
	request.Config = m
	request.Planned = m
	request.Diags = &diags
	err := noteDriver.Plan(t.Context(), request)
	return diags, err
}

func TestPlanNeedsNoCluster(t *testing.T) {
	m := newNoteModel(t, nil)
	diags, err := planCreate(t, nil, m)
	require.NoError(t, err)
	require.Empty(t, diags)
	require.Contains(t, m.Objects.Elements(), noteID.String())
	require.True(t, m.Text.IsUnknown())
}

func TestPlanRejectsInvalidOverrides(t *testing.T) {
	for want, overrides := range map[string]any{
		"it must be an object": "data: {}",
		"it is rejected":       typedtest.Fields(t, "{data: {text: rejected}}"),
	} {
		_, err := planCreate(t, nil, newNoteModel(t, attr.Arguments{"overrides": overrides}))
		require.ErrorContains(t, err, want)
	}
}

func TestPlanOnlyWarnsOfAFailedPreflight(t *testing.T) {
	m := newNoteModel(t, nil)
	m.PreflightErr = errors.New("the operator is too old")
	diags, err := planCreate(t, clusterWith(t, "a"), m)
	require.NoError(t, err)
	warning := diag.NewWarningDiagnostic(engine.WouldFailSummary, "the operator is too old")
	require.Equal(t, diag.Diagnostics{warning}, diags)

	m.PreflightErr = typed.NotYet("the operator is missing")
	diags, err = planCreate(t, clusterWith(t, "a"), m)
	require.NoError(t, err)
	require.Empty(t, diags)
}

func TestRefreshSetsTheStatusAndAddsTheReconcilersDrift(t *testing.T) {
	cluster := clusterWith(t, "live")
	inv, _, err := noteDriver.Find(t.Context(), cluster, "a")
	require.NoError(t, err)
	m := newNoteModel(t, attr.Arguments{"text": "old"})
	_, findings, err := noteDriver.Refresh(t.Context(), lifecycle.Clients{Cluster: cluster}, m, inv)
	require.NoError(t, err)
	require.Equal(t, "live", m.Text.ValueString())
	require.Contains(t, findings, drift.Finding{Problem: "observed"})
}

func TestIdentityFillsInTheDefaultNamespace(t *testing.T) {
	require.Equal(t, map[string]types.String{
		"cluster":   types.StringNull(),
		"namespace": types.StringValue("default"),
		"name":      types.StringValue("a"),
	}, newNoteModel(t, nil).Identity())
}
