package blueprint

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	fwattr "github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/diagnostics"
)

// output is a parsed entry of `outputs`.
type output struct {
	name      string
	object    *object.ID
	path      object.Path
	sensitive bool
}

func (m *model) outputs(ctx context.Context) ([]output, error) {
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
		outputs = append(outputs, output{name, id, path, entry.Sensitive.ValueBool() || m.isWriteOnly()})
	}
	slices.SortFunc(outputs, func(a, b output) int { return strings.Compare(a.name, b.name) })
	return outputs, nil
}

// results holds the elements of `results` and `sensitive_results`.
type results struct{ plain, sensitive map[string]fwattr.Value }

func (m *model) results() results {
	return results{m.Results.Elements(), m.SensitiveResults.Elements()}
}

func (m *model) setResults(r results) {
	m.Results = types.MapValueMust(types.StringType, r.plain)
	m.SensitiveResults = types.MapValueMust(types.StringType, r.sensitive)
}

// mapFor returns the map that holds an output of the given object.
func (r results) mapFor(o output, source object.ID) map[string]fwattr.Value {
	if o.sensitive || source.GroupKind() == object.Secret {
		return r.sensitive
	}
	return r.plain
}

// planResults keeps a result known if this apply cannot change it, so that resources that depend on it do not show
// changes too. If prior is nil, all results are unknown.
func (m *model) planResults(
	ctx context.Context, plan *engine.Plan, prior *model, hasDrifted func(object.ID) bool,
) error {
	outputs, err := m.outputs(ctx)
	if err != nil {
		return err
	}
	planned := results{map[string]fwattr.Value{}, map[string]fwattr.Value{}}
	for _, o := range outputs {
		source, err := plan.Pick(o.object)
		if err != nil {
			return diagnostics.InArgument("outputs", err)
		}
		if m.isWriteOnly() && plan.Declares(source, o.path) {
			return diagnostics.InArgument("outputs", fmt.Errorf("%s would copy a write-only value into state: "+
				"remove the output, or read a field that the manifest does not declare", o.name))
		}
		planned.mapFor(o, source)[o.name] = types.StringUnknown()
		if prior == nil || plan.IsChanged(source) || o.path.IsUnder("status") || hasDrifted(source) {
			continue
		}
		previous := prior.results().mapFor(o, source)[o.name]
		isSameOutput := m.Outputs.Elements()[o.name].Equal(prior.Outputs.Elements()[o.name])
		if previous != nil && isSameOutput {
			planned.mapFor(o, source)[o.name] = previous
		}
	}
	m.setResults(planned)
	return nil
}

// observe reads the results from the live objects. If a field is missing, its result keeps its previous value, or
// becomes null if it was unknown.
func (m *model) observe(ctx context.Context, result engine.Result, observer attr.Observer) error {
	outputs, err := m.outputs(ctx)
	observed := m.results()
	ids := result.Inventory.IDs()
	for _, o := range outputs {
		source, _ := engine.Pick(o.object, ids) // After a failure, the object may not be in the inventory.
		live := result.Live[source]
		values := observed.mapFor(o, source)
		isKnown := values[o.name] != nil && !values[o.name].IsUnknown()
		if live == nil || (isKnown && !observer.Refresh) {
			continue
		}
		value, _ := o.path.Read(live)
		if value != "" {
			values[o.name] = types.StringValue(value)
		}
	}
	setUnknownToNull(observed.plain)
	setUnknownToNull(observed.sensitive)
	m.setResults(observed)
	return err
}

func setUnknownToNull(values map[string]fwattr.Value) {
	for name, value := range values {
		if value.IsUnknown() {
			values[name] = types.StringNull()
		}
	}
}
