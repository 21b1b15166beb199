package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
	corev1 "k8s.io/api/core/v1"
)

var isEffect = stringvalidator.OneOf("NoSchedule", "PreferNoSchedule", "NoExecute")

func taintsAttribute(description string) schema.Attribute {
	return objectList(description, map[string]schema.Attribute{
		"key":    required("The taint's key.", isLabelKey),
		"value":  optional("Its value.", isLabelValue),
		"effect": required("`NoSchedule`, `PreferNoSchedule` or `NoExecute`.", isEffect),
	})
}

type taintModel struct {
	Key    string  `tfsdk:"key"`
	Value  *string `tfsdk:"value"`
	Effect string  `tfsdk:"effect"`
}

// taintsIn returns nil only for null.
func taintsIn(ctx context.Context, list types.List) ([]corev1.Taint, error) {
	var models []taintModel
	if err := asError(list.ElementsAs(ctx, &models, false)); list.IsNull() || err != nil {
		return nil, err
	}
	taints := make([]corev1.Taint, len(models))
	for i, m := range models {
		taints[i] = corev1.Taint{Key: m.Key, Value: types.StringPointerValue(m.Value).ValueString(), Effect: corev1.TaintEffect(m.Effect)}
	}
	return taints, nil
}

func tolerationsAttribute(description string) schema.Attribute {
	return objectList(description, map[string]schema.Attribute{
		"key":                optional("The taint's key. Without it, all are tolerated.", isLabelKey),
		"operator":           optional("`Equal` (the default) or `Exists`.", stringvalidator.OneOf("Equal", "Exists")),
		"value":              optional("The taint's value, for `Equal`.", isLabelValue),
		"effect":             optional("The taint's effect. Defaults to all.", isEffect),
		"toleration_seconds": amount("How long a `NoExecute` taint is tolerated. Defaults to for ever.", 0),
	})
}

type tolerationModel struct {
	Key      types.String `tfsdk:"key"`
	Operator types.String `tfsdk:"operator"`
	Value    types.String `tfsdk:"value"`
	Effect   types.String `tfsdk:"effect"`
	Seconds  *int64       `tfsdk:"toleration_seconds"`
}

func tolerationsOf(models []tolerationModel) (tolerations []corev1.Toleration) {
	for _, m := range models {
		tolerations = append(tolerations, corev1.Toleration{
			Key: m.Key.ValueString(), Operator: corev1.TolerationOperator(m.Operator.ValueString()), Value: m.Value.ValueString(),
			Effect: corev1.TaintEffect(m.Effect.ValueString()), TolerationSeconds: m.Seconds,
		})
	}
	return tolerations
}

func describeTolerations(tolerations []corev1.Toleration) (found []arguments) {
	for _, t := range tolerations {
		found = append(found, arguments{
			"key": orNull(t.Key), "operator": orNull(t.Operator), "value": orNull(t.Value), "effect": orNull(t.Effect), "toleration_seconds": t.TolerationSeconds,
		})
	}
	return found
}
