// Package summary plans computed attributes that describe the effect of nested arguments in words.
//
// Terraform drops a misspelt key of a nested argument before the provider sees it. If the default that then applies
// loses data or removes a safeguard, a summary shows that default in the plan. Unlike a warning, it is part of a
// saved plan and Terraform never folds it away. A summary contains names, but no other argument values.
package summary

import (
	"context"

	fwattr "github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
)

const whenSet = " After an import, or in state from an earlier provider version, it is null until an argument changes."

// modifier plans a summary from the resource's arguments, any part of which may be unknown.
type modifier[T fwattr.Value] func(arguments types.Object) T

func (modifier[T]) Description(context.Context) string { return "is computed from the arguments" }

func (m modifier[T]) MarkdownDescription(ctx context.Context) string { return m.Description(ctx) }

func (m modifier[T]) plan(ctx context.Context, config tfsdk.Config, state tfsdk.State, prior, planned T) (
	T, diag.Diagnostics,
) {
	var arguments, priorArguments types.Object
	diags := config.Get(ctx, &arguments)
	summary := m(arguments)
	if state.Raw.IsNull() || !prior.IsNull() {
		return summary, diags
	}

	// A state without a summary must still give an empty plan, so the summary is added only if an update is certain. An
	// unknown argument may turn out unchanged, and the plan during the apply would then leave the summary null.
	diags.Append(state.Get(ctx, &priorArguments)...)
	argumentChanged := planned.IsUnknown() && config.Raw.IsFullyKnown()
	summaryChanged := attr.IsKnown(summary) && !summary.Equal(m(priorArguments))
	if argumentChanged || summaryChanged {
		return summary, diags
	}
	return planned, diags
}

type mapModifier struct{ modifier[types.Map] }

func (m mapModifier) PlanModifyMap(ctx context.Context, req planmodifier.MapRequest, resp *planmodifier.MapResponse) {
	resp.PlanValue, resp.Diagnostics = m.plan(ctx, req.Config, req.State, req.StateValue, req.PlanValue)
}

type objectModifier struct{ modifier[types.Object] }

func (m objectModifier) PlanModifyObject(
	ctx context.Context, req planmodifier.ObjectRequest, resp *planmodifier.ObjectResponse,
) {
	resp.PlanValue, resp.Diagnostics = m.plan(ctx, req.Config, req.State, req.StateValue, req.PlanValue)
}

// field returns an attribute of an object. The result is unknown if the object is unknown, and null if it is null.
func field(value fwattr.Value, name string) fwattr.Value {
	if value.IsUnknown() {
		return types.StringUnknown()
	}
	object, _ := value.(types.Object)
	if found := object.Attributes()[name]; found != nil {
		return found
	}
	return types.StringNull()
}

func elements(value fwattr.Value) []fwattr.Value {
	list, _ := value.(types.List)
	return list.Elements()
}
