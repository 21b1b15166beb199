package outputs

import (
	"github.com/hashicorp/terraform-plugin-framework-validators/mapvalidator"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
)

// Attributes returns the schema of Model.
func Attributes() map[string]schema.Attribute {
	return map[string]schema.Attribute{
		"wait_for": attr.OptionalObjectList("Conditions or fields to wait for in addition to readiness. They apply "+
			"even with `wait = false`. Each entry sets either `condition` or `path`.",
			map[string]schema.Attribute{
				"object":    objectAttribute(),
				"condition": attr.OptionalString(attr.ConditionDescription, attr.ConditionValidators...),
				"path":      attr.OptionalString(attr.PathDescription, attr.IsPath),
				"value":     attr.OptionalString(attr.ValueDescription),
			}),
		"outputs": schema.MapNestedAttribute{
			MarkdownDescription: "Fields to read from the live objects into `results`, under names that you " +
				"choose. An apply waits until each field has a value that is not empty.",
			Optional:   true,
			Validators: []validator.Map{mapvalidator.NoNullValues()},
			NestedObject: schema.NestedAttributeObject{Attributes: map[string]schema.Attribute{
				"object": objectAttribute(),
				"path":   attr.RequiredString(attr.PathDescription, attr.IsPath),
				"sensitive": attr.OptionalBool("Whether to put the value in `sensitive_results` instead of " +
					"`results`. Values from Secrets, from write-only sources and from a release with " +
					"`set_sensitive`, `set_wo` or `reuse_values` always go there. Defaults to `false`."),
			}},
		},
		"results": schema.MapAttribute{
			MarkdownDescription: "The values of `outputs`, by name. A value that is not a string is encoded as " +
				"JSON. A path with `[*]` always gives a JSON list.",
			Computed:    true,
			ElementType: types.StringType,
		},
		"sensitive_results": schema.MapAttribute{
			MarkdownDescription: "The sensitive values of `outputs`, by name. A Secret's data is decoded from base64.",
			Computed:            true,
			Sensitive:           true,
			ElementType:         types.StringType,
		},
	}
}

func objectAttribute() schema.Attribute {
	const optional = " It may be omitted if the resource has only one object."
	return attr.OptionalString(attr.ObjectDescription+optional, attr.IsObjectID)
}
