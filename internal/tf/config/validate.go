package config

import (
	"context"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/kubewright/terraform-provider-kubewright/internal/tf/diagnostics"
)

// Validate converts a value of the dynamic schema, and checks the typed schema's required keys and validators.
func Validate(ctx context.Context, typed schema.Schema, raw tftypes.Value) diag.Diagnostics {
	converted, diags := Convert(ctx, typed, raw)
	if diags.HasError() {
		return diags
	}
	found, err := runValidators(ctx, typed, converted.Raw)
	if err != nil {
		diags.AddError("Cannot validate the provider block", err.Error())
	}
	for _, d := range found {
		detail := d.Detail
		at := pathOf(d.Attribute).String()
		if !strings.Contains(d.Summary+detail, at) {
			detail = at + ": " + detail
		}
		if d.Severity == tfprotov6.DiagnosticSeverityWarning {
			diags.AddWarning(d.Summary, detail)
		} else {
			diags.AddError(d.Summary, detail)
		}
	}
	return diags
}

// runValidators calls an in-process provider server, because the framework does not export its validation.
func runValidators(ctx context.Context, typed schema.Schema, value tftypes.Value) ([]*tfprotov6.Diagnostic, error) {
	encoded, err := tfprotov6.NewDynamicValue(value.Type(), value)
	if err != nil {
		return nil, fmt.Errorf("encoding the provider's settings: %w", err)
	}
	server := providerserver.NewProtocol6(schemaOnly{typed})()
	resp, err := server.ValidateProviderConfig(ctx, &tfprotov6.ValidateProviderConfigRequest{Config: &encoded})
	if err != nil {
		return nil, err
	}
	return diagnostics.WithoutPremature(resp.Diagnostics, value), nil
}

func pathOf(attribute *tftypes.AttributePath) path.Path {
	at := path.Empty()
	for _, step := range attribute.Steps() {
		switch step := step.(type) {
		case tftypes.AttributeName:
			at = at.AtName(string(step))
		case tftypes.ElementKeyString:
			at = at.AtMapKey(string(step))
		case tftypes.ElementKeyInt:
			at = at.AtListIndex(int(step))
		}
	}
	return at
}

// schemaOnly is a provider that has nothing but a schema.
type schemaOnly struct{ schema schema.Schema }

func (p schemaOnly) Schema(_ context.Context, _ provider.SchemaRequest, resp *provider.SchemaResponse) {
	resp.Schema = p.schema
}

func (schemaOnly) Metadata(context.Context, provider.MetadataRequest, *provider.MetadataResponse) {}

func (schemaOnly) Configure(context.Context, provider.ConfigureRequest, *provider.ConfigureResponse) {
}

func (schemaOnly) DataSources(context.Context) []func() datasource.DataSource { return nil }

func (schemaOnly) Resources(context.Context) []func() resource.Resource { return nil }
