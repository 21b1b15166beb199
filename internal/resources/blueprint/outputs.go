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
	m.Results, m.SensitiveResults = types.MapValueMust(types.StringType, r.plain), types.MapValueMust(types.StringType, r.sensitive)
}

func (r results) home(o output, source object.ID) map[string]fwattr.Value {
	if o.sensitive || source.GroupKind() == object.Secret {
		return r.sensitive
	}
	return r.plain
}

// planResults keeps a result known if this apply cannot change it, so that what depends on it
// does not show as changing too.
func (m *model) planResults(ctx context.Context, plan *engine.Plan, prior *model, hasDrifted func(object.ID) bool) error {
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
			return diagnostics.InArgument("outputs", fmt.Errorf("%s would copy a write-only value into state", o.name))
		}
		planned.home(o, source)[o.name] = types.StringUnknown()
		if prior == nil || plan.IsChanged(source) || o.path.Under("status") || hasDrifted(source) {
			continue
		}
		if known := prior.results().home(o, source)[o.name]; known != nil && m.Outputs.Elements()[o.name].Equal(prior.Outputs.Elements()[o.name]) {
			planned.home(o, source)[o.name] = known
		}
	}
	m.setResults(planned)
	return nil
}

// observe leaves a result as it was if its field is missing for the moment.
func (m *model) observe(ctx context.Context, result engine.Result, refresh bool) error {
	outputs, err := m.outputs(ctx)
	observed, ids := m.results(), result.Inventory.IDs()
	for _, o := range outputs {
		source, _ := engine.Pick(o.object, ids) // After a failure, the object may not be there.
		home := observed.home(o, source)
		if live := result.Live[source]; live != nil && (refresh || home[o.name] == nil || home[o.name].IsUnknown()) {
			if value, _ := o.path.Read(live); value != "" {
				home[o.name] = types.StringValue(value)
			}
		}
	}
	for _, home := range []map[string]fwattr.Value{observed.plain, observed.sensitive} {
		for name, value := range home {
			if value.IsUnknown() {
				home[name] = types.StringNull()
			}
		}
	}
	m.setResults(observed)
	return err
}
