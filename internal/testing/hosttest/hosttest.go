// Package hosttest calls the host resources through the provider protocol, as Terraform would, but inside the test's
// own process. Tests write values as JSON, in which omitted attributes are null.
package hosttest

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/ephemeral"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/config"
)

// Unknown stands for an unknown value in a Result.
const Unknown = "(unknown)"

// Provider is a provider with a single type. Set exactly one of the constructors.
type Provider struct {
	Resource          func() resource.Resource
	DataSource        func() datasource.DataSource
	EphemeralResource func() ephemeral.EphemeralResource
	// Hosts come from sshtest.Serve. The provider also has a host "gone" that is marked as gone, and a host "down"
	// to which every connection fails.
	Hosts map[string]remote.Settings
}

// Client calls the single type of a provider.
type Client struct {
	t        *testing.T
	server   tfprotov6.ProviderServer
	typeName string
	schema   *tfprotov6.Schema
	// private is the private state of the last refresh.
	private []byte
}

// Start returns a client of the configured provider.
func (p Provider) Start(t *testing.T) *Client {
	t.Helper()
	server := providerserver.NewProtocol6(&fakeProvider{Provider: p, data: p.readConfig(t)})()
	c := &Client{t: t, server: server}
	schemas, err := server.GetProviderSchema(t.Context(), &tfprotov6.GetProviderSchemaRequest{})
	require.NoError(t, err)
	require.Empty(t, schemas.Diagnostics)
	for _, byName := range []map[string]*tfprotov6.Schema{
		schemas.ResourceSchemas, schemas.DataSourceSchemas, schemas.EphemeralResourceSchemas,
	} {
		for name, schema := range byName {
			c.typeName = name
			c.schema = schema
		}
	}
	configured, err := server.ConfigureProvider(t.Context(), &tfprotov6.ConfigureProviderRequest{})
	require.NoError(t, err)
	require.Empty(t, configured.Diagnostics)
	return c
}

func (p Provider) readConfig(t *testing.T) config.Data {
	hosts := map[string]any{"gone": map[string]bool{"gone": true}, "down": map[string]string{}}
	for name, settings := range p.Hosts {
		hosts[name] = map[string]string{
			"address":     settings.Address,
			"user":        settings.User,
			"private_key": settings.PrivateKey,
			"host_key":    settings.HostKey,
		}
	}
	text, err := json.Marshal(map[string]any{"hosts": hosts})
	require.NoError(t, err)
	block, err := tfprotov6.RawState{JSON: text}.Unmarshal(config.Schema().Type().TerraformType(t.Context()))
	require.NoError(t, err)
	data, diags := config.Read(t.Context(), block, "test")
	require.Empty(t, diags)
	return data
}

// Result is the response to a call.
type Result struct {
	// Value is the new state, the plan or the result of an ephemeral resource.
	Value tftypes.Value
	// Errors and Warnings have the attribute path, summary and detail of each diagnostic.
	Errors, Warnings string
	RequiresReplace  bool
}

// Get returns an attribute of the value: a string as it is, and anything else as JSON.
func (r Result) Get(name string) string {
	value := toGo(attributes(r.Value)[name])
	if text, ok := value.(string); ok {
		return text
	}
	text, _ := json.Marshal(value)
	return string(text)
}

func (c *Client) result(value *tfprotov6.DynamicValue, diags []*tfprotov6.Diagnostic) Result {
	result := Result{Value: c.Value("null")}
	if value != nil {
		var err error
		result.Value, err = value.Unmarshal(c.schema.ValueType())
		require.NoError(c.t, err)
	}
	for _, d := range diags {
		line := strings.TrimSpace(d.Attribute.String()+" "+d.Summary+": "+d.Detail) + "\n"
		if d.Severity == tfprotov6.DiagnosticSeverityError {
			result.Errors += line
		} else {
			result.Warnings += line
		}
	}
	return result
}

type fakeProvider struct {
	Provider
	data config.Data
}

func (*fakeProvider) Metadata(_ context.Context, _ provider.MetadataRequest, resp *provider.MetadataResponse) {
	resp.TypeName = "kubewright"
}

func (*fakeProvider) Schema(context.Context, provider.SchemaRequest, *provider.SchemaResponse) {}

func (p *fakeProvider) Configure(_ context.Context, _ provider.ConfigureRequest, resp *provider.ConfigureResponse) {
	resp.ResourceData = p.data
	resp.DataSourceData = p.data
	resp.EphemeralResourceData = p.data
}

func (p *fakeProvider) Resources(context.Context) []func() resource.Resource {
	return listOf(p.Resource)
}

func (p *fakeProvider) DataSources(context.Context) []func() datasource.DataSource {
	return listOf(p.DataSource)
}

func (p *fakeProvider) EphemeralResources(context.Context) []func() ephemeral.EphemeralResource {
	return listOf(p.EphemeralResource)
}

func listOf[T any](constructor func() T) []func() T {
	if constructor == nil {
		return nil
	}
	return []func() T{constructor}
}
