package tftest

import (
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/stretchr/testify/require"
	"github.com/zclconf/go-cty/cty"
)

// Validate validates a resource's arguments.
func (i *Instance) Validate(arguments string) Result {
	i.t.Helper()
	resp, err := i.start().ValidateResourceConfig(i.t.Context(), &tfprotov6.ValidateResourceConfigRequest{
		TypeName:           i.typeName,
		Config:             i.encode(i.config(arguments)),
		ClientCapabilities: &tfprotov6.ValidateResourceConfigClientCapabilities{WriteOnlyAttributesAllowed: true},
	})
	require.NoError(i.t, err)
	return i.result(nil, resp.Diagnostics)
}

// Plan plans a create or an update, without a refresh.
func (i *Instance) Plan(arguments string) Result {
	i.t.Helper()
	result, _ := i.plan(i.config(arguments))
	return result
}

// PlanDestroy plans a destroy, without a refresh.
func (i *Instance) PlanDestroy() Result {
	i.t.Helper()
	result, _ := i.plan(i.null())
	return result
}

func (i *Instance) plan(config cty.Value) (Result, *tfprotov6.PlanResourceChangeResponse) {
	i.t.Helper()
	resp, err := i.start().PlanResourceChange(i.t.Context(), &tfprotov6.PlanResourceChangeRequest{
		TypeName:         i.typeName,
		Config:           i.encode(config),
		PriorState:       i.encode(i.State),
		ProposedNewState: i.encode(i.propose(config)),
		PriorPrivate:     i.Private,
		PriorIdentity:    i.identity,
	})
	require.NoError(i.t, err)
	result := i.result(resp.PlannedState, resp.Diagnostics)
	result.RequiresReplace = len(resp.RequiresReplace) > 0
	return result, resp
}

// PlanIsEmpty refreshes, and fails the test if a plan then has changes.
func (i *Instance) PlanIsEmpty(arguments string) {
	i.t.Helper()
	i.Refresh().Succeeded()
	planned := i.Plan(arguments).Succeeded().Value
	require.True(i.t, planned.RawEquals(i.State), "the state is %#v\nthe plan is %#v", i.State, planned)
}

// Apply plans and applies a create or an update, and saves the new state. If the plan fails, it returns the plan.
func (i *Instance) Apply(arguments string) Result {
	i.t.Helper()
	config := i.config(arguments)
	planned, plan := i.plan(config)
	if planned.Errors != "" {
		return planned
	}
	return i.apply(config, plan)
}

// Destroy deletes the resource without planning again, as the apply of a saved plan does.
func (i *Instance) Destroy() Result {
	i.t.Helper()
	return i.destroy(i.Private)
}

// DestroyTainted deletes the resource as Terraform does before it creates a tainted resource again with the given
// arguments. The delete then receives the private state of the planned create.
func (i *Instance) DestroyTainted(arguments string) Result {
	i.t.Helper()
	successor := *i
	successor.State = i.null()
	successor.Private = nil
	successor.identity = nil
	planned, plan := successor.plan(i.config(arguments))
	planned.Succeeded()
	return i.destroy(plan.PlannedPrivate)
}

func (i *Instance) destroy(private []byte) Result {
	i.t.Helper()
	return i.apply(i.null(), &tfprotov6.PlanResourceChangeResponse{
		PlannedState:   i.encode(i.null()),
		PlannedPrivate: private,
	})
}

func (i *Instance) apply(config cty.Value, plan *tfprotov6.PlanResourceChangeResponse) Result {
	i.t.Helper()
	resp, err := i.start().ApplyResourceChange(i.t.Context(), &tfprotov6.ApplyResourceChangeRequest{
		TypeName:        i.typeName,
		Config:          i.encode(config),
		PriorState:      i.encode(i.State),
		PlannedState:    plan.PlannedState,
		PlannedPrivate:  plan.PlannedPrivate,
		PlannedIdentity: plan.PlannedIdentity,
	})
	require.NoError(i.t, err)
	result := i.result(resp.NewState, resp.Diagnostics)
	if config.IsNull() && result.Errors != "" {
		return result // Terraform keeps the state of a resource that it failed to delete.
	}
	i.save(result.Value, resp.Private, resp.NewIdentity)
	return result
}

func (i *Instance) save(state cty.Value, private []byte, identity *tfprotov6.ResourceIdentityData) {
	i.State = state
	i.Private = private
	i.identity = identity
}

// Refresh reads the resource, and saves the new state if that succeeds.
func (i *Instance) Refresh() Result {
	i.t.Helper()
	resp, err := i.start().ReadResource(i.t.Context(), &tfprotov6.ReadResourceRequest{
		TypeName:        i.typeName,
		CurrentState:    i.encode(i.State),
		CurrentIdentity: i.identity,
		Private:         i.Private,
	})
	require.NoError(i.t, err)
	result := i.result(resp.NewState, resp.Diagnostics)
	if result.Errors == "" {
		i.save(result.Value, resp.Private, resp.NewIdentity)
	}
	return result
}

// Import imports the resource, and saves its state if that succeeds.
func (i *Instance) Import(id string) Result {
	i.t.Helper()
	resp, err := i.start().ImportResourceState(i.t.Context(), &tfprotov6.ImportResourceStateRequest{
		TypeName: i.typeName,
		ID:       id,
	})
	require.NoError(i.t, err)
	if len(resp.ImportedResources) == 0 {
		return i.result(nil, resp.Diagnostics)
	}
	imported := resp.ImportedResources[0]
	i.save(i.decode(imported.State), imported.Private, imported.Identity)
	return i.result(imported.State, resp.Diagnostics)
}

// Move converts the JSON state of another provider's resource, and saves the result.
func (i *Instance) Move(provider, typeName, state string) Result {
	i.t.Helper()
	resp, err := i.start().MoveResourceState(i.t.Context(), &tfprotov6.MoveResourceStateRequest{
		SourceProviderAddress: "registry.terraform.io/hashicorp/" + provider,
		SourceTypeName:        typeName,
		SourceState:           &tfprotov6.RawState{JSON: []byte(state)},
		TargetTypeName:        i.typeName,
	})
	require.NoError(i.t, err)
	i.save(i.decode(resp.TargetState), resp.TargetPrivate, resp.TargetIdentity)
	return i.result(resp.TargetState, resp.Diagnostics)
}

// Read reads a data source.
func (i *Instance) Read(arguments string) Result {
	i.t.Helper()
	resp, err := i.start().ReadDataSource(i.t.Context(), &tfprotov6.ReadDataSourceRequest{
		TypeName: i.typeName,
		Config:   i.encode(i.config(arguments)),
	})
	require.NoError(i.t, err)
	return i.result(resp.State, resp.Diagnostics)
}

// Open opens an ephemeral resource.
func (i *Instance) Open(arguments string) Result {
	i.t.Helper()
	resp, err := i.start().OpenEphemeralResource(i.t.Context(), &tfprotov6.OpenEphemeralResourceRequest{
		TypeName: i.typeName,
		Config:   i.encode(i.config(arguments)),
	})
	require.NoError(i.t, err)
	return i.result(resp.Result, resp.Diagnostics)
}
