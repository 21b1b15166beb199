package openyurt

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

func TestStatusOfAMissingParentHasTheKindThatTheCreateChose(t *testing.T) {
	w := web(Placement{})
	w.Kind = ""
	records := map[object.ID]inventory.Record{w.parentID("YurtAppSet"): {}}

	status, _, err := w.Observe(t.Context(), &typed.Scope{Inventory: inventory.Inventory{Records: records}}, nil)

	require.NoError(t, err)
	require.Equal(t, "YurtAppSet", status.Kind)
}
