package acctest

import (
	"encoding/json"

	"github.com/stretchr/testify/require"
)

// PlanChangesNoValue plans without a refresh, and fails the test if an attribute would change. It is for state from
// before a sensitive attribute was added. Until a refresh has recorded that attribute as sensitive, Terraform itself
// plans an update that changes no value and never reaches the provider.
func (w *Workspace) PlanChangesNoValue() {
	w.t.Helper()
	w.Run(0, "plan", "-refresh=false", "-out", "stored.plan")
	var plan struct {
		ResourceChanges []struct {
			Address string
			Change  struct {
				Actions       []string
				Before, After any
				AfterUnknown  map[string]any `json:"after_unknown"`
			}
		} `json:"resource_changes"`
	}
	require.NoError(w.t, json.Unmarshal([]byte(w.Run(0, "show", "-json", "stored.plan").Text), &plan))
	require.NotEmpty(w.t, plan.ResourceChanges)
	for _, resource := range plan.ResourceChanges {
		require.Subset(w.t, []string{"no-op", "update"}, resource.Change.Actions, resource.Address)
		require.Equal(w.t, resource.Change.Before, resource.Change.After, resource.Address)
		require.Empty(w.t, resource.Change.AfterUnknown, resource.Address)
	}
}
