// Package tftest calls a Kubernetes resource, data source or ephemeral resource through the provider protocol, as
// Terraform would, but inside the test's own process. Tests write arguments in HCL. The variable `unknown` stands for
// a value that is not known until apply.
package tftest

import (
	"context"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/ephemeral"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/stretchr/testify/require"
	"github.com/zclconf/go-cty/cty"

	"github.com/kubewright/terraform-provider-kubewright/internal/tf/config"
)

// Instance is one block of a configuration, with its state. Each call starts a new provider, as a command does.
type Instance struct {
	// Provider is the body of the provider block. A test may change it between calls.
	Provider string
	// State is null until an apply, an import or a move has saved it.
	State cty.Value
	// Private is the resource's private state.
	Private []byte

	t        *testing.T
	types    singleType
	typeName string
	schema   *tfprotov6.Schema
	identity *tfprotov6.ResourceIdentityData
}

// Resource returns an instance of a resource, given the body of the provider block.
func Resource(t *testing.T, r resource.Resource, providerBlock string) *Instance {
	return newInstance(t, singleType{resource: r}, providerBlock)
}

// DataSource returns an instance of a data source, given the body of the provider block.
func DataSource(t *testing.T, d datasource.DataSource, providerBlock string) *Instance {
	return newInstance(t, singleType{dataSource: d}, providerBlock)
}

// Ephemeral returns an instance of an ephemeral resource, given the body of the provider block.
func Ephemeral(t *testing.T, e ephemeral.EphemeralResource, providerBlock string) *Instance {
	return newInstance(t, singleType{ephemeral: e}, providerBlock)
}

func newInstance(t *testing.T, types singleType, providerBlock string) *Instance {
	t.Helper()
	i := &Instance{Provider: providerBlock, t: t, types: types}
	schemas, err := i.start().GetProviderSchema(t.Context(), &tfprotov6.GetProviderSchemaRequest{})
	require.NoError(t, err)
	require.Empty(t, schemas.Diagnostics)
	for _, byName := range []map[string]*tfprotov6.Schema{
		schemas.ResourceSchemas, schemas.DataSourceSchemas, schemas.EphemeralResourceSchemas,
	} {
		for name, schema := range byName {
			i.typeName = name
			i.schema = schema
		}
	}
	i.State = i.null()
	return i
}

// Configure reads the body of a provider block, which must be valid.
func Configure(t *testing.T, providerBlock string) config.Data {
	t.Helper()
	data, diags := config.Read(t.Context(), Value(t, providerBlock), "test")
	require.Empty(t, diags)
	return data
}

// start returns a configured provider.
func (i *Instance) start() tfprotov6.ProviderServer {
	i.t.Helper()
	p := i.types
	p.data = Configure(i.t, i.Provider)
	server := providerserver.NewProtocol6(p)()
	_, err := server.GetProviderSchema(i.t.Context(), &tfprotov6.GetProviderSchemaRequest{})
	require.NoError(i.t, err)
	_, err = server.ConfigureProvider(i.t.Context(), &tfprotov6.ConfigureProviderRequest{})
	require.NoError(i.t, err)
	return server
}

// singleType is a provider with one type.
type singleType struct {
	resource   resource.Resource
	dataSource datasource.DataSource
	ephemeral  ephemeral.EphemeralResource
	data       config.Data
}

func (singleType) Metadata(_ context.Context, _ provider.MetadataRequest, resp *provider.MetadataResponse) {
	resp.TypeName = "kubewright"
}

func (singleType) Schema(context.Context, provider.SchemaRequest, *provider.SchemaResponse) {}

func (p singleType) Configure(_ context.Context, _ provider.ConfigureRequest, resp *provider.ConfigureResponse) {
	resp.ResourceData = p.data
	resp.DataSourceData = p.data
	resp.EphemeralResourceData = p.data
}

func (p singleType) Resources(context.Context) []func() resource.Resource {
	return constructors(p.resource)
}

func (p singleType) DataSources(context.Context) []func() datasource.DataSource {
	return constructors(p.dataSource)
}

func (p singleType) EphemeralResources(context.Context) []func() ephemeral.EphemeralResource {
	return constructors(p.ephemeral)
}

func constructors[T any](value T) []func() T {
	if any(value) == nil {
		return nil
	}
	return []func() T{func() T { return value }}
}
