package provider

import (
	"math"

	"github.com/hashicorp/terraform-plugin-framework-validators/int64validator"
	"github.com/hashicorp/terraform-plugin-framework-validators/listvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/mapvalidator"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

// Most attributes of a resource are one of these.

func required(description string, validators ...validator.String) schema.StringAttribute {
	return schema.StringAttribute{MarkdownDescription: description, Required: true, Validators: validators}
}

func optional(description string, validators ...validator.String) schema.StringAttribute {
	return schema.StringAttribute{MarkdownDescription: description, Optional: true, Validators: validators}
}

func computed(description string) schema.StringAttribute {
	return schema.StringAttribute{MarkdownDescription: description, Computed: true}
}

func flag(description string) schema.BoolAttribute {
	return schema.BoolAttribute{MarkdownDescription: description, Optional: true}
}

func amount(description string, least int64) schema.Int64Attribute {
	return schema.Int64Attribute{MarkdownDescription: description, Optional: true, Validators: []validator.Int64{int64validator.Between(least, math.MaxInt32)}}
}

func count(description string) schema.Int64Attribute {
	return schema.Int64Attribute{MarkdownDescription: description, Computed: true}
}

func textList(description string) schema.ListAttribute {
	return schema.ListAttribute{MarkdownDescription: description, Optional: true, ElementType: types.StringType, Validators: []validator.List{listvalidator.NoNullValues()}}
}

func texts(description string, validators ...validator.Map) schema.MapAttribute {
	return schema.MapAttribute{MarkdownDescription: description, Optional: true, ElementType: types.StringType, Validators: append(validators, mapvalidator.NoNullValues())}
}

func objectList(description string, attributes map[string]schema.Attribute) schema.ListNestedAttribute {
	return schema.ListNestedAttribute{
		MarkdownDescription: description, Optional: true, Validators: []validator.List{listvalidator.NoNullValues()},
		NestedObject: schema.NestedAttributeObject{Attributes: attributes},
	}
}

func labelsAttribute(description string) schema.MapAttribute {
	return texts(description, mapvalidator.KeysAre(isLabelKey), mapvalidator.ValueStringsAre(isLabelValue))
}

func annotationsAttribute(description string) schema.MapAttribute {
	return texts(description, mapvalidator.KeysAre(isLabelKey))
}

const defaultNamespace = "default"

// orDefault leaves an unknown value unknown.
func orDefault(value types.String, fallback string) types.String {
	if value.IsNull() {
		return types.StringValue(fallback)
	}
	return value
}

// textIn returns an attribute of an object, either of which may be null.
func textIn(object types.Object, name string) types.String {
	text, _ := object.Attributes()[name].(types.String)
	return text
}
