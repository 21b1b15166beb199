package provider

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
	"github.com/kubewright/terraform-provider-kubewright/internal/tfvalue"
)

type blueprintResource struct {
	lifecycle[*blueprintModel]
}

var (
	_ resource.ResourceWithValidateConfig = (*blueprintResource)(nil)
	_ resource.ResourceWithMoveState      = (*blueprintResource)(nil)
)

func newBlueprintResource() kubernetesResource {
	return &blueprintResource{lifecycle[*blueprintModel]{
		name: "blueprint_resource", schema: blueprintSchema(), newModel: func() *blueprintModel { return &blueprintModel{} },
		driver: blueprintDriver{},
	}}
}

func (r *blueprintResource) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	var config blueprintModel
	if resp.Diagnostics.Append(req.Config.Get(ctx, &config)...); !resp.Diagnostics.HasError() {
		report(&resp.Diagnostics, "Invalid source", config.validate())
	}
}

type blueprintModel struct {
	sharedModel
	sourceModel
	Namespace         types.String `tfsdk:"namespace"`
	WaitFor           types.List   `tfsdk:"wait_for"`
	Outputs           types.Map    `tfsdk:"outputs"`
	OwnImportedFields types.Bool   `tfsdk:"own_imported_fields"`

	Results          types.Map    `tfsdk:"results"`
	SensitiveResults types.Map    `tfsdk:"sensitive_results"`
	SourceDigest     types.String `tfsdk:"source_digest"`
}

// identity goes by the first object, which for a blueprint that can be imported is the only one.
func (m *blueprintModel) identity() map[string]types.String {
	names := append(slices.Sorted(maps.Keys(m.Objects.Elements())), "")
	return map[string]types.String{"cluster": m.Cluster, "object": types.StringValue(names[0])}
}

// declare adds the objects, and what to wait for, from a configuration that is wholly known.
func (m *blueprintModel) declare(ctx context.Context, declaration *engine.Declaration) (err error) {
	declaration.Namespace, declaration.OwnImported = m.Namespace.ValueString(), m.OwnImportedFields.ValueBool()
	if declaration.WriteOnly = m.isWriteOnly(); declaration.WriteOnly {
		declaration.Version = fmt.Sprintf("%q %q", m.WOVersion.ValueString(), tfvalue.StringMap(m.TemplateVariables))
	}
	if declaration.Expectations, err = m.expectations(ctx); err != nil {
		return err
	}
	declaration.Documents, err = m.documents(ctx)
	return err
}

func (m *blueprintModel) expectations(ctx context.Context) ([]engine.Expectation, error) {
	var waits []struct {
		waitModel
		Object types.String `tfsdk:"object"`
	}
	if err := asError(m.WaitFor.ElementsAs(ctx, &waits, false)); err != nil {
		return nil, err
	}
	var expectations []engine.Expectation
	for _, wait := range waits {
		id, idErr := optionalID(wait.Object)
		rule, ruleErr := wait.rule()
		if err := errors.Join(idErr, ruleErr); err != nil {
			return nil, inArgument("wait_for", err)
		}
		expectations = append(expectations, engine.Expectation{Argument: "wait_for", Object: id, Rule: rule})
	}
	outputs, err := m.outputs(ctx)
	for _, o := range outputs {
		expectations = append(expectations, engine.Expectation{Argument: "outputs", Object: o.object, Rule: readiness.Field(o.path, nil)})
	}
	return expectations, err
}

// planComputed is given no plan while the objects are unknown, and no prior for a create or while the cluster is unknown.
func (m *blueprintModel) planComputed(ctx context.Context, plan *engine.Plan, prior *blueprintModel) error {
	if plan == nil {
		m.Results, m.SensitiveResults = types.MapUnknown(types.StringType), types.MapUnknown(types.StringType)
		if m.SourceDigest = types.StringNull(); m.hasOutsideSources() {
			m.SourceDigest = types.StringUnknown()
		}
		return nil
	}
	m.SourceDigest = m.digestOf(plan)
	return m.planResults(ctx, plan, prior)
}

func (m *blueprintModel) digestOf(plan *engine.Plan) types.String {
	if !m.hasOutsideSources() {
		return types.StringNull()
	}
	return types.StringValue(plan.Digest())
}

// matchesSources reports whether the files still hold what they held when the receiver was planned.
func (m *blueprintModel) matchesSources(plan *engine.Plan) bool {
	return m.SourceDigest.Equal(m.digestOf(plan))
}
