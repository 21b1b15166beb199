package hosttest

import (
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/stretchr/testify/require"
)

// PlanDeparture plans the destroy of a resource, or with a configuration other than "null", the destroy half of its
// replacement. It also returns a function that applies that destroy with the planned private state.
func (c *Client) PlanDeparture(state tftypes.Value, config string) (_ Result, destroy func() Result) {
	plan, err := c.server.PlanResourceChange(c.t.Context(), &tfprotov6.PlanResourceChangeRequest{
		TypeName:         c.typeName,
		Config:           c.encode(c.Value(config)),
		PriorState:       c.encode(state),
		ProposedNewState: c.encode(c.Value(config)),
	})
	require.NoError(c.t, err)
	return c.result(plan.PlannedState, plan.Diagnostics), func() Result {
		resp, err := c.server.ApplyResourceChange(c.t.Context(), &tfprotov6.ApplyResourceChangeRequest{
			TypeName:       c.typeName,
			Config:         c.encode(c.Value("null")),
			PriorState:     c.encode(state),
			PlannedState:   c.encode(c.Value("null")),
			PlannedPrivate: plan.PlannedPrivate,
		})
		require.NoError(c.t, err)
		return c.result(resp.NewState, resp.Diagnostics)
	}
}
