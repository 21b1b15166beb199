// Package outputs implements what blueprints and Helm releases expect of their live objects, and read from them: the
// arguments wait_for and outputs, and the attributes results and sensitive_results.
package outputs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/diagnostics"
)

// Model is embedded in a resource's model. Its methods need fully known arguments.
type Model struct {
	WaitFor          types.List `tfsdk:"wait_for"`
	Outputs          types.Map  `tfsdk:"outputs"`
	Results          types.Map  `tfsdk:"results"`
	SensitiveResults types.Map  `tfsdk:"sensitive_results"`
}

// output is a parsed entry of `outputs`.
type output struct {
	name      string
	object    *object.ID
	path      object.Path
	sensitive bool
}

func (m *Model) outputs(ctx context.Context) ([]output, error) {
	var entries map[string]struct {
		Object    types.String `tfsdk:"object"`
		Path      string       `tfsdk:"path"`
		Sensitive types.Bool   `tfsdk:"sensitive"`
	}
	if err := diagnostics.AsError(m.Outputs.ElementsAs(ctx, &entries, false)); err != nil {
		return nil, err
	}
	var outputs []output
	for name, entry := range entries {
		id, idErr := attr.OptionalID(entry.Object)
		path, pathErr := object.ParsePath(entry.Path)
		if err := errors.Join(idErr, pathErr); err != nil {
			return nil, diagnostics.InArgument("outputs", err)
		}
		outputs = append(outputs, output{name, id, path, entry.Sensitive.ValueBool()})
	}
	slices.SortFunc(outputs, func(a, b output) int { return strings.Compare(a.name, b.name) })
	return outputs, nil
}

// Expectations returns the conditions that an apply waits for: each entry of wait_for is met, and each output has a
// value.
func (m *Model) Expectations(ctx context.Context) ([]engine.Expectation, error) {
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

// CheckWriteOnly fails if an output reads a field that the plan declares. It is for a plan whose objects may hold
// write-only values.
func (m *Model) CheckWriteOnly(ctx context.Context, plan *engine.Plan) error {
	outputs, err := m.outputs(ctx)
	for _, o := range outputs {
		source, pickErr := plan.Pick(o.object) // The expectations report an unknown object.
		if pickErr == nil && plan.Declares(source, o.path) {
			return diagnostics.InArgument("outputs", fmt.Errorf("%s would copy a write-only value into state: "+
				"remove the output, or read a field that the manifest does not declare", o.name))
		}
	}
	return err
}

// Sources returns those of a resource's objects that the outputs read.
func (m *Model) Sources(ctx context.Context, ids []object.ID) (sources []object.ID, _ error) {
	outputs, err := m.outputs(ctx)
	for _, o := range outputs {
		if source, err := engine.Pick(o.object, ids); err == nil {
			sources = append(sources, source)
		}
	}
	return sources, err
}
