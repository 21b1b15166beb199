package summary

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
)

const dropped = " Terraform drops a misspelt key here without an error, so check the spelling."

// WarnIfEmpty is a validator that warns if an object has no key set, as happens if all its keys are misspelt. An empty
// object is not an error, because a module may pass null for every key.
type WarnIfEmpty struct{}

// Description implements validator.Describer.
func (WarnIfEmpty) Description(context.Context) string { return "should set a key" }

// MarkdownDescription implements validator.Describer.
func (w WarnIfEmpty) MarkdownDescription(ctx context.Context) string { return w.Description(ctx) }

// ValidateObject implements validator.Object.
func (WarnIfEmpty) ValidateObject(_ context.Context, req validator.ObjectRequest, resp *validator.ObjectResponse) {
	if req.ConfigValue.IsNull() || req.ConfigValue.IsUnknown() {
		return
	}
	for _, value := range req.ConfigValue.Attributes() {
		if !value.IsNull() {
			return
		}
	}
	resp.Diagnostics.AddAttributeWarning(req.Path, req.Path.String()+" sets nothing", "It has no effect."+dropped)
}

// WarnIfNull is a validator that warns if a key is null. Use it for a key that is rarely omitted on purpose. The string
// is the warning's detail, and should describe the effect of omitting the key.
type WarnIfNull string

// Description implements validator.Describer.
func (WarnIfNull) Description(context.Context) string { return "should be set" }

// MarkdownDescription implements validator.Describer.
func (w WarnIfNull) MarkdownDescription(ctx context.Context) string { return w.Description(ctx) }

// ValidateString implements validator.String.
func (w WarnIfNull) ValidateString(_ context.Context, req validator.StringRequest, resp *validator.StringResponse) {
	if req.ConfigValue.IsNull() {
		resp.Diagnostics.AddAttributeWarning(req.Path, req.Path.String()+" is not set", string(w)+dropped)
	}
}
