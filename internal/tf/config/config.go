// Package config reads the provider block (clusters, hosts and registries) into the Data that resources receive.
//
// Terraform drops an unknown key of a nested attribute before the provider sees it, but passes a dynamic
// attribute on unchanged. So the block is described by a typed schema, shown to Terraform as dynamic
// attributes, and converted to the typed schema here.
package config

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// Dynamic returns the schema to show to Terraform. Each description lists the keys that the attribute takes.
func Dynamic(typed schema.Schema) schema.Schema {
	dynamic := typed
	dynamic.Attributes = map[string]schema.Attribute{}
	for name, attribute := range typed.Attributes {
		dynamic.Attributes[name] = schema.DynamicAttribute{
			MarkdownDescription: describe(attribute, "  "),
			Required:            attribute.IsRequired(),
			Optional:            attribute.IsOptional(),
			Sensitive:           holdsSecret(attribute),
		}
	}
	return dynamic
}

// Convert converts a value of the dynamic schema to the typed schema, as Terraform would have done. Unlike
// Terraform, it rejects unknown keys. Its errors contain no values.
func Convert(ctx context.Context, typed schema.Schema, raw tftypes.Value) (tfsdk.Config, diag.Diagnostics) {
	var c converter
	converted := c.convert(path.Empty(), raw, typed.Type().TerraformType(ctx))
	return tfsdk.Config{Schema: typed, Raw: converted}, c.diags
}

// WithoutPaths removes the attribute paths from diagnostics, so their text must name the setting. If a diagnostic
// has a path, Terraform quotes the attribute's source code, including any password that is written there.
func WithoutPaths(diags diag.Diagnostics) (plain diag.Diagnostics) {
	for _, d := range diags {
		if d.Severity() == diag.SeverityWarning {
			plain.AddWarning(d.Summary(), d.Detail())
		} else {
			plain.AddError(d.Summary(), d.Detail())
		}
	}
	return plain
}

// keysOf returns the children of a nested attribute, or nil if the attribute is not nested.
func keysOf(attribute schema.Attribute) map[string]schema.Attribute {
	nested, ok := attribute.(schema.NestedAttribute)
	if !ok {
		return nil
	}
	keys := map[string]schema.Attribute{}
	for name, child := range nested.GetNestedObject().GetAttributes() {
		keys[name] = child
	}
	return keys
}

func holdsSecret(attribute schema.Attribute) bool {
	for _, child := range keysOf(attribute) {
		if holdsSecret(child) {
			return true
		}
	}
	return attribute.IsSensitive()
}
