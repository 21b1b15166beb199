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

// Identity names the blueprint's first object in alphabetical order. An import by identity reads only that object.
func (m *model) Identity() map[string]types.String {
	names := append(slices.Sorted(maps.Keys(m.Objects.Elements())), "")
	return map[string]types.String{"cluster": m.Cluster, "object": types.StringValue(names[0])}
}

// declare adds the objects and the expectations to a declaration. The configuration must have no unknown values.
func (m *model) declare(ctx context.Context, declaration *engine.Declaration) (err error) {
	declaration.Namespace = cmp.Or(m.Namespace.ValueString(), attr.DefaultNamespace)
	declaration.OwnImported = m.OwnImportedFields.ValueBool()
	declaration.Expectations, err = m.expectations(ctx)
	if err != nil {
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

// expectations returns the conditions that an apply waits for: each entry of wait_for is met, and each output has a
// value.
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
		expectations = append(expectations, engine.Expectation{
			Argument: "outputs",
			Object:   o.object,
			Rule:     readiness.Field(o.path, nil),
		})
	}
	return expectations, err
}

// planUnknown plans the computed attributes while the objects are unknown.
func (m *model) planUnknown() {
	m.Results = types.MapUnknown(types.StringType)
	m.SensitiveResults = types.MapUnknown(types.StringType)
	m.SourceDigest = types.StringNull()
	if m.readsFiles() {
		m.SourceDigest = types.StringUnknown()
	}
}

// digestOf returns the value of source_digest for a plan.
func (m *model) digestOf(plan *engine.Plan) types.String {
	if !m.readsFiles() {
		return types.StringNull()
	}
	return types.StringValue(plan.Digest())
}

// matchesSources reports whether the files declare the same objects as when this model was planned.
func (m *model) matchesSources(plan *engine.Plan) bool {
	return m.SourceDigest.Equal(m.digestOf(plan))
}
