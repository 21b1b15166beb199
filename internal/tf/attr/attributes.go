// Package attr holds the attributes and validators that several types share, and converts between Terraform values
// and Go values.
package attr

import (
	"math"

	"github.com/hashicorp/terraform-plugin-framework-validators/int64validator"
	"github.com/hashicorp/terraform-plugin-framework-validators/listvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/mapvalidator"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

// RequiredString returns a required string attribute.
func RequiredString(description string, validators ...validator.String) schema.StringAttribute {
	return schema.StringAttribute{MarkdownDescription: description, Required: true, Validators: validators}
}

// OptionalString returns an optional string attribute.
func OptionalString(description string, validators ...validator.String) schema.StringAttribute {
	return schema.StringAttribute{MarkdownDescription: description, Optional: true, Validators: validators}
}

// ComputedString returns a computed string attribute.
func ComputedString(description string) schema.StringAttribute {
	return schema.StringAttribute{MarkdownDescription: description, Computed: true}
}

// OptionalBool returns an optional bool attribute.
func OptionalBool(description string) schema.BoolAttribute {
	return schema.BoolAttribute{MarkdownDescription: description, Optional: true}
}

// OptionalInt returns an optional integer attribute whose value is at least the given minimum and fits 32 bits.
func OptionalInt(description string, minimum int64) schema.Int64Attribute {
	return schema.Int64Attribute{
		MarkdownDescription: description,
		Optional:            true,
		Validators:          []validator.Int64{int64validator.Between(minimum, math.MaxInt32)},
	}
}

// ComputedInt returns a computed integer attribute.
func ComputedInt(description string) schema.Int64Attribute {
	return schema.Int64Attribute{MarkdownDescription: description, Computed: true}
}

// OptionalStringList returns an optional list of strings that rejects null elements.
func OptionalStringList(description string) schema.ListAttribute {
	return schema.ListAttribute{
		MarkdownDescription: description,
		Optional:            true,
		ElementType:         types.StringType,
		Validators:          []validator.List{listvalidator.NoNullValues()},
	}
}

// OptionalStringMap returns an optional map of strings that rejects null elements.
func OptionalStringMap(description string, validators ...validator.Map) schema.MapAttribute {
	return schema.MapAttribute{
		MarkdownDescription: description,
		Optional:            true,
		ElementType:         types.StringType,
		Validators:          append(validators, mapvalidator.NoNullValues()),
	}
}

// OptionalObjectList returns an optional list of objects that rejects null elements.
func OptionalObjectList(description string, attributes map[string]schema.Attribute) schema.ListNestedAttribute {
	return schema.ListNestedAttribute{
		MarkdownDescription: description,
		Optional:            true,
		Validators:          []validator.List{listvalidator.NoNullValues()},
		NestedObject:        schema.NestedAttributeObject{Attributes: attributes},
	}
}

// Labels returns an optional map of Kubernetes labels.
func Labels(description string) schema.MapAttribute {
	return OptionalStringMap(description, mapvalidator.KeysAre(IsLabelKey), mapvalidator.ValueStringsAre(isLabelValue))
}

// Annotations returns an optional map of Kubernetes annotations.
func Annotations(description string) schema.MapAttribute {
	return OptionalStringMap(description, mapvalidator.KeysAre(IsLabelKey))
}

// StringField returns a string attribute of an object. The result is null if the object or the attribute is null.
func StringField(object types.Object, name string) types.String {
	text, _ := object.Attributes()[name].(types.String)
	return text
}
