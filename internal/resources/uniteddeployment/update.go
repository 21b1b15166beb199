package uniteddeployment

import (
	"context"
	"maps"
	"slices"

	fwattr "github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/lifecycle"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/openyurt"
)

// RequiresReplace names the arguments whose changes OpenYurt or Kubernetes would not carry out in place.
func (m *model) RequiresReplace(_ context.Context, prior *model, imported bool) (replacements []lifecycle.Replacement) {
	if !m.Selector.Equal(prior.Selector) {
		replacements = append(replacements, lifecycle.Replacement{Argument: "selector"})
	}
	if imported { // An imported template has the webhook's defaults, which the configuration need not repeat.
		return replacements
	}
	check := func(template openyurt.Template, before, after types.Dynamic) {
		if specRequiresReplace(before, after, template.ImmutableFields(prior.Kind.ValueString())) {
			replacements = append(replacements, lifecycle.Replacement{Argument: template.Argument()})
		}
	}
	check(openyurt.Template{Kind: object.Deployment}, prior.DeploymentSpec, m.DeploymentSpec)
	check(openyurt.Template{Kind: object.StatefulSet}, prior.StatefulSetSpec, m.StatefulSetSpec)
	return replacements
}

// specRequiresReplace reports whether a spec was added or removed, or any of its immutable fields has changed.
func specRequiresReplace(prior, planned types.Dynamic, immutable []string) bool {
	if planned.IsUnknown() || planned.IsUnderlyingValueUnknown() {
		return false
	}
	before := fieldsOf(prior)
	after := fieldsOf(planned)
	if (len(before) == 0) != (len(after) == 0) {
		return true
	}
	return slices.ContainsFunc(
		immutable,
		func(field string) bool { return !attr.SameContent(before[field], after[field]) },
	)
}

// fieldsOf returns the fields of an object or a map, some of which may be unknown. A null value has none.
func fieldsOf(value types.Dynamic) map[string]fwattr.Value {
	switch value := value.UnderlyingValue().(type) {
	case types.Object:
		return value.Attributes()
	case types.Map:
		return value.Elements()
	default:
		return nil
	}
}

// ValidateUpdate rejects the removal of a pool whose StatefulSet has PVCs. Unknown pools are checked later,
// when Terraform plans again during the apply.
func (m *model) ValidateUpdate(ctx context.Context, prior *model) error {
	before, err := prior.Reconciler(ctx, nil)
	if err != nil || m.AllowDataLoss.ValueBool() || m.Pools.IsUnknown() || !attr.IsKnown(m.PoolSelector) {
		return nil
	}
	pools := slices.Collect(maps.Keys(m.Pools.Elements()))
	return before.ValidatePoolChange(pools, attr.StringMap(m.PoolSelector))
}
