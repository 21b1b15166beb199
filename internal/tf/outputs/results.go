package outputs

import (
	"context"
	"slices"

	fwattr "github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/diagnostics"
)

// results holds the elements of `results` and `sensitive_results`.
type results struct{ plain, sensitive map[string]fwattr.Value }

func (m *Model) results() results {
	return results{m.Results.Elements(), m.SensitiveResults.Elements()}
}

func (m *Model) setResults(r results) {
	m.Results = types.MapValueMust(types.StringType, r.plain)
	m.SensitiveResults = types.MapValueMust(types.StringType, r.sensitive)
}

// mapFor returns the map that holds an output of the given object.
func (r results) mapFor(o output, source object.ID, allSensitive bool) map[string]fwattr.Value {
	if o.sensitive || allSensitive || source.GroupKind() == object.Secret {
		return r.sensitive
	}
	return r.plain
}

// PlanUnknown plans the results while the objects are unknown.
func (m *Model) PlanUnknown() {
	m.Results = types.MapUnknown(types.StringType)
	m.SensitiveResults = types.MapUnknown(types.StringType)
}

// Change is what a planned apply does to a resource's objects.
type Change struct {
	Objects []object.ID
	// Writes reports whether the apply may write an object.
	Writes func(object.ID) bool
	// Sensitive is true if any object may hold a sensitive or write-only value.
	Sensitive bool
	// Prior is nil if all results may change.
	Prior *Model
}

// PlanResults keeps a result known if the apply cannot change it, so that resources that depend on it do not show
// changes too.
func (m *Model) PlanResults(ctx context.Context, c Change) error {
	outputs, err := m.outputs(ctx)
	if err != nil {
		return err
	}
	planned := results{map[string]fwattr.Value{}, map[string]fwattr.Value{}}
	for _, o := range outputs {
		source, err := engine.Pick(o.object, c.Objects)
		if err != nil {
			return diagnostics.InArgument("outputs", err)
		}
		values := planned.mapFor(o, source, c.Sensitive)
		values[o.name] = types.StringUnknown()
		if c.Prior == nil || c.Writes(source) || o.path.IsUnder("status") {
			continue
		}
		previous := c.Prior.results().mapFor(o, source, c.Sensitive)[o.name]
		isSameOutput := m.Outputs.Elements()[o.name].Equal(c.Prior.Outputs.Elements()[o.name])
		if previous != nil && isSameOutput {
			values[o.name] = previous
		}
	}
	m.setResults(planned)
	return nil
}

// Observe reads the results from the live objects. If a field is missing, its result keeps its previous value, or
// becomes null if it was unknown. A result that is sensitive already stays so, whatever allSensitive is.
func (m *Model) Observe(ctx context.Context, result engine.Result, allSensitive bool, observer attr.Observer) error {
	outputs, err := m.outputs(ctx)
	observed := m.results()
	ids := result.Inventory.IDs()
	for _, o := range outputs {
		source, _ := engine.Pick(o.object, ids) // After a failure, the object may not be in the inventory.
		values := observed.mapFor(o, source, allSensitive || observed.sensitive[o.name] != nil)
		isKnown := values[o.name] != nil && !values[o.name].IsUnknown()
		if !isKnown {
			values[o.name] = types.StringNull()
		}
		live := result.Live[source]
		if live == nil || (isKnown && !observer.Refresh) {
			continue
		}
		if value, _ := o.path.Read(live); value != "" {
			values[o.name] = types.StringValue(value)
		}
	}
	m.setResults(observed)
	return err
}

// Refresh is Observe for a refresh. The results keep their values after an apply that failed or was killed: state
// then has the earlier outputs, which may read a field that the apply has set to a write-only value.
func (m *Model) Refresh(ctx context.Context, result engine.Result, findings []drift.Finding, allSensitive bool) error {
	isUnrecordedWrite := func(finding drift.Finding) bool {
		return finding.Field != nil && slices.Contains(finding.Field.Managers, ownership.FieldManager)
	}
	if result.Inventory.Unfinished || slices.ContainsFunc(findings, isUnrecordedWrite) {
		result.Live = nil
	}
	return m.Observe(ctx, result, allSensitive, attr.Observer{Refresh: true})
}
