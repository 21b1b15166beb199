package blueprint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/diagnostics"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/lifecycle"
)

type model struct {
	lifecycle.SharedModel
	sourceModel
	Namespace         types.String `tfsdk:"namespace"`
	WaitFor           types.List   `tfsdk:"wait_for"`
	Outputs           types.Map    `tfsdk:"outputs"`
	OwnImportedFields types.Bool   `tfsdk:"own_imported_fields"`

	Results          types.Map    `tfsdk:"results"`
	SensitiveResults types.Map    `tfsdk:"sensitive_results"`
	SourceDigest     types.String `tfsdk:"source_digest"`
}

// Identity goes by the first object, which for a blueprint that can be imported is the only one.
func (m *model) Identity() map[string]types.String {
	names := append(slices.Sorted(maps.Keys(m.Objects.Elements())), "")
	return map[string]types.String{"cluster": m.Cluster, "object": types.StringValue(names[0])}
}

// declare adds the objects, and what to wait for, from a configuration that is wholly known.
func (m *model) declare(ctx context.Context, declaration *engine.Declaration) (err error) {
	declaration.Namespace = cmp.Or(m.Namespace.ValueString(), attr.DefaultNamespace)
	declaration.OwnImported = m.OwnImportedFields.ValueBool()
	if declaration.Expectations, err = m.expectations(ctx); err != nil {
		return err
	}
	documents, err := m.documents(ctx)
	declaration.Objects = engine.Objects(documents...)
	if m.isWriteOnly() {
		version := fmt.Sprintf("%q %q", m.WOVersion.ValueString(), attr.StringMap(m.TemplateVariables))
		for i := range declaration.Objects {
			declaration.Objects[i].WriteOnlyVersion = &version
		}
	}
	return err
}

func (m *model) expectations(ctx context.Context) ([]engine.Expectation, error) {
	var waits []struct {
		attr.WaitModel
		Object types.String `tfsdk:"object"`
	}
	if err := diagnostics.AsError(m.WaitFor.ElementsAs(ctx, &waits, false)); err != nil {
		return nil, err
	}
	var expectations []engine.Expectation
	for _, wait := range waits {
		id, idErr := attr.OptionalID(wait.Object)
		rule, ruleErr := wait.Rule()
		if err := errors.Join(idErr, ruleErr); err != nil {
			return nil, diagnostics.InArgument("wait_for", err)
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
func (m *model) planComputed(ctx context.Context, plan *engine.Plan, prior *model, hasDrifted func(object.ID) bool) error {
	if plan == nil {
		m.Results, m.SensitiveResults = types.MapUnknown(types.StringType), types.MapUnknown(types.StringType)
		if m.SourceDigest = types.StringNull(); m.hasOutsideSources() {
			m.SourceDigest = types.StringUnknown()
		}
		return nil
	}
	m.SourceDigest = m.digestOf(plan)
	return m.planResults(ctx, plan, prior, hasDrifted)
}

func (m *model) digestOf(plan *engine.Plan) types.String {
	if !m.hasOutsideSources() {
		return types.StringNull()
	}
	return types.StringValue(plan.Digest())
}

// matchesSources reports whether the files still hold what they held when the receiver was planned.
func (m *model) matchesSources(plan *engine.Plan) bool {
	return m.SourceDigest.Equal(m.digestOf(plan))
}
