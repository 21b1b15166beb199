package provider

import (
	"github.com/hashicorp/terraform-plugin-framework-validators/listvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"
	corev1 "k8s.io/api/core/v1"
)

var isEffect = stringvalidator.OneOf("NoSchedule", "PreferNoSchedule", "NoExecute")

func tolerationsAttribute(description string) schema.Attribute {
	return schema.ListNestedAttribute{
		MarkdownDescription: description,
		Optional:            true,
		Validators:          []validator.List{listvalidator.NoNullValues()},
		NestedObject: schema.NestedAttributeObject{Attributes: map[string]schema.Attribute{
			"key":                optional("The taint's key. Without it, all are tolerated.", isLabelKey),
			"operator":           optional("`Equal` (the default) or `Exists`.", stringvalidator.OneOf("Equal", "Exists")),
			"value":              optional("The taint's value, for `Equal`.", isLabelValue),
			"effect":             optional("The taint's effect. Defaults to all.", isEffect),
			"toleration_seconds": amount("How long a `NoExecute` taint is tolerated. Defaults to for ever.", 0),
		}},
	}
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
