package provider

import (
	"context"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"github.com/kubewright/terraform-provider-kubewright/internal/tf/diagnostics"
)

// NewServer returns the provider's protocol server.
func NewServer(version string) tfprotov6.ProviderServer {
	return server{providerserver.NewProtocol6(New(version)())().(frameworkServer)}
}

type frameworkServer interface {
	tfprotov6.ProviderServer
	tfprotov6.ListResourceServer
	tfprotov6.ActionServer
}

// server corrects the framework's validation of the types that have lists or maps of objects.
type server struct{ frameworkServer }

func (s server) ValidateResourceConfig(ctx context.Context, req *tfprotov6.ValidateResourceConfigRequest) (
	*tfprotov6.ValidateResourceConfigResponse, error,
) {
	resp, err := s.frameworkServer.ValidateResourceConfig(ctx, req)
	if err == nil && hasAttribute(resp.Diagnostics) {
		resp.Diagnostics = withoutPremature(resp.Diagnostics, s.schemas(ctx).ResourceSchemas[req.TypeName], req.Config)
	}
	return resp, err
}

func (s server) ValidateDataResourceConfig(ctx context.Context, req *tfprotov6.ValidateDataResourceConfigRequest) (
	*tfprotov6.ValidateDataResourceConfigResponse, error,
) {
	resp, err := s.frameworkServer.ValidateDataResourceConfig(ctx, req)
	if err == nil && hasAttribute(resp.Diagnostics) {
		schema := s.schemas(ctx).DataSourceSchemas[req.TypeName]
		resp.Diagnostics = withoutPremature(resp.Diagnostics, schema, req.Config)
	}
	return resp, err
}

func hasAttribute(diags []*tfprotov6.Diagnostic) bool {
	return slices.ContainsFunc(diags, func(d *tfprotov6.Diagnostic) bool { return d.Attribute != nil })
}

func (s server) schemas(ctx context.Context) *tfprotov6.GetProviderSchemaResponse {
	resp, _ := s.GetProviderSchema(ctx, &tfprotov6.GetProviderSchemaRequest{}) // The framework returns no error.
	return resp
}

func withoutPremature(
	diags []*tfprotov6.Diagnostic, schema *tfprotov6.Schema, config *tfprotov6.DynamicValue,
) []*tfprotov6.Diagnostic {
	value, err := config.Unmarshal(schema.ValueType())
	if err != nil {
		return diags
	}
	return diagnostics.WithoutPremature(diags, value)
}
