package attr

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
	corev1 "k8s.io/api/core/v1"

	"github.com/kubewright/terraform-provider-kubewright/internal/tf/diagnostics"
)

var isEffect = stringvalidator.OneOf("NoSchedule", "PreferNoSchedule", "NoExecute")

// Taints returns an optional list of node taints.
func Taints(description string) schema.Attribute {
	return OptionalObjectList(description, map[string]schema.Attribute{
		"key":    RequiredString("The taint's key.", IsLabelKey),
		"value":  OptionalString("The taint's value. Defaults to none.", isLabelValue),
		"effect": RequiredString("The taint's effect: `NoSchedule`, `PreferNoSchedule` or `NoExecute`.", isEffect),
	})
}

type taintModel struct {
	Key    string  `tfsdk:"key"`
	Value  *string `tfsdk:"value"`
	Effect string  `tfsdk:"effect"`
}

// ReadTaints converts a Taints attribute. The result is nil only if the list is null.
func ReadTaints(ctx context.Context, list types.List) ([]corev1.Taint, error) {
	var models []taintModel
	err := diagnostics.AsError(list.ElementsAs(ctx, &models, false))
	if list.IsNull() || err != nil {
		return nil, err
	}
	taints := make([]corev1.Taint, len(models))
	for i, m := range models {
		taints[i] = corev1.Taint{
			Key:    m.Key,
			Value:  types.StringPointerValue(m.Value).ValueString(),
			Effect: corev1.TaintEffect(m.Effect),
		}
	}
	return taints, nil
}

// Tolerations returns an optional list of pod tolerations.
func Tolerations(description string) schema.Attribute {
	return OptionalObjectList(description, map[string]schema.Attribute{
		"key": OptionalString("The key of the taint to tolerate. Omit it, and set `operator` to `Exists`, "+
			"to tolerate every taint.", IsLabelKey),
		"operator": OptionalString("`Equal` (the default) tolerates the taint only if it has `value`. "+
			"`Exists` tolerates it with any value.", stringvalidator.OneOf("Equal", "Exists")),
		"value": OptionalString("The value that the taint must have, if `operator` is `Equal`.", isLabelValue),
		"effect": OptionalString("The effect to tolerate: `NoSchedule`, `PreferNoSchedule` or `NoExecute`. "+
			"Defaults to all effects.", isEffect),
		"toleration_seconds": OptionalInt("How many seconds a pod stays on a node after the node gets a "+
			"`NoExecute` taint. By default the pod is never evicted.", 0),
	})
}

// TolerationModel is an element of a Tolerations attribute.
type TolerationModel struct {
	Key      types.String `tfsdk:"key"`
	Operator types.String `tfsdk:"operator"`
	Value    types.String `tfsdk:"value"`
	Effect   types.String `tfsdk:"effect"`
	Seconds  *int64       `tfsdk:"toleration_seconds"`
}

// ReadTolerations converts the elements of a Tolerations attribute.
func ReadTolerations(models []TolerationModel) (tolerations []corev1.Toleration) {
	for _, m := range models {
		tolerations = append(tolerations, corev1.Toleration{
			Key:               m.Key.ValueString(),
			Operator:          corev1.TolerationOperator(m.Operator.ValueString()),
			Value:             m.Value.ValueString(),
			Effect:            corev1.TaintEffect(m.Effect.ValueString()),
			TolerationSeconds: m.Seconds,
		})
	}
	return tolerations
}

// TolerationArguments returns the value of a Tolerations attribute for an import.
func TolerationArguments(tolerations []corev1.Toleration) (found []Arguments) {
	for _, t := range tolerations {
		found = append(found, Arguments{
			"key":                NullIfZero(t.Key),
			"operator":           NullIfZero(t.Operator),
			"value":              NullIfZero(t.Value),
			"effect":             NullIfZero(t.Effect),
			"toleration_seconds": t.TolerationSeconds,
		})
	}
	return found
}
