package hosttest

import (
	"maps"
	"math/big"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/stretchr/testify/require"
)

// Value parses a configuration or a state. Use "null" for the state before a create.
func (c *Client) Value(text string) tftypes.Value {
	c.t.Helper()
	value, err := tfprotov6.RawState{JSON: []byte(text)}.Unmarshal(c.schema.ValueType())
	require.NoError(c.t, err)
	return value
}

func (c *Client) encode(value tftypes.Value) *tfprotov6.DynamicValue {
	encoded, err := tfprotov6.NewDynamicValue(c.schema.ValueType(), value)
	require.NoError(c.t, err)
	return &encoded
}

// Validate validates the configuration of a resource.
func (c *Client) Validate(config string) Result {
	resp, err := c.server.ValidateResourceConfig(c.t.Context(), &tfprotov6.ValidateResourceConfigRequest{
		TypeName: c.typeName,
		Config:   c.encode(c.Value(config)),
	})
	require.NoError(c.t, err)
	return c.result(nil, resp.Diagnostics)
}

// Plan plans a create or an update.
func (c *Client) Plan(prior tftypes.Value, config string) Result {
	proposed := attributes(c.Value(config))
	for _, attribute := range c.schema.Block.Attributes {
		if attribute.Computed && proposed[attribute.Name].IsNull() && !prior.IsNull() {
			proposed[attribute.Name] = attributes(prior)[attribute.Name]
		}
	}
	resp, err := c.server.PlanResourceChange(c.t.Context(), &tfprotov6.PlanResourceChangeRequest{
		TypeName:         c.typeName,
		Config:           c.encode(c.Value(config)),
		PriorState:       c.encode(prior),
		PriorPrivate:     c.private,
		ProposedNewState: c.encode(tftypes.NewValue(c.schema.ValueType(), proposed)),
	})
	require.NoError(c.t, err)
	result := c.result(resp.PlannedState, resp.Diagnostics)
	result.RequiresReplace = len(resp.RequiresReplace) > 0
	return result
}

// Apply plans and applies a create or an update. The plan must succeed.
func (c *Client) Apply(prior tftypes.Value, config string) Result {
	c.t.Helper()
	plan := c.Plan(prior, config)
	require.Empty(c.t, plan.Errors)
	return c.apply(prior, plan.Value, c.Value(config))
}

// Destroy destroys a resource.
func (c *Client) Destroy(state tftypes.Value) Result {
	return c.apply(state, c.Value("null"), c.Value("null"))
}

func (c *Client) apply(prior, planned, config tftypes.Value) Result {
	resp, err := c.server.ApplyResourceChange(c.t.Context(), &tfprotov6.ApplyResourceChangeRequest{
		TypeName:       c.typeName,
		Config:         c.encode(config),
		PriorState:     c.encode(prior),
		PlannedState:   c.encode(planned),
		PlannedPrivate: c.private,
	})
	require.NoError(c.t, err)
	return c.result(resp.NewState, resp.Diagnostics)
}

// Refresh reads a resource.
func (c *Client) Refresh(state tftypes.Value) Result {
	resp, err := c.server.ReadResource(c.t.Context(), &tfprotov6.ReadResourceRequest{
		TypeName:     c.typeName,
		CurrentState: c.encode(state),
	})
	require.NoError(c.t, err)
	c.private = resp.Private
	return c.result(resp.NewState, resp.Diagnostics)
}

// Import imports a resource and, if that succeeds, refreshes it.
func (c *Client) Import(id string) Result {
	resp, err := c.server.ImportResourceState(c.t.Context(), &tfprotov6.ImportResourceStateRequest{
		TypeName: c.typeName,
		ID:       id,
	})
	require.NoError(c.t, err)
	if len(resp.Diagnostics) > 0 {
		return c.result(nil, resp.Diagnostics)
	}
	return c.Refresh(c.result(resp.ImportedResources[0].State, nil).Value)
}

// Read reads a data source.
func (c *Client) Read(config string) Result {
	resp, err := c.server.ReadDataSource(c.t.Context(), &tfprotov6.ReadDataSourceRequest{
		TypeName: c.typeName,
		Config:   c.encode(c.Value(config)),
	})
	require.NoError(c.t, err)
	return c.result(resp.State, resp.Diagnostics)
}

// Open opens an ephemeral resource.
func (c *Client) Open(config string) Result {
	resp, err := c.server.OpenEphemeralResource(c.t.Context(), &tfprotov6.OpenEphemeralResourceRequest{
		TypeName: c.typeName,
		Config:   c.encode(c.Value(config)),
	})
	require.NoError(c.t, err)
	return c.result(resp.Result, resp.Diagnostics)
}

func attributes(object tftypes.Value) map[string]tftypes.Value {
	var attributes map[string]tftypes.Value
	_ = object.As(&attributes) // A null object has none.
	return maps.Clone(attributes)
}

// toGo converts primitives and lists.
func toGo(value tftypes.Value) any {
	var (
		text     string
		flag     bool
		number   big.Float
		elements []tftypes.Value
	)
	switch {
	case !value.IsKnown():
		return Unknown
	case value.IsNull():
		return nil
	case value.As(&text) == nil:
		return text
	case value.As(&flag) == nil:
		return flag
	case value.As(&number) == nil:
		return number.String()
	}
	_ = value.As(&elements)
	list := []any{}
	for _, element := range elements {
		list = append(list, toGo(element))
	}
	return list
}
