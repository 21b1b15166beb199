// Package modeltest builds a resource's Terraform model from arguments, for table tests.
package modeltest

import (
	"maps"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
)

// Read returns the model of a resource that has these arguments. All other attributes are null.
func Read[M any](t *testing.T, r resource.Resource, arguments attr.Arguments) *M {
	t.Helper()
	s := schemaOf(t, r)
	for name := range arguments {
		require.Contains(t, s.Attributes, name)
	}

	values := map[string]tftypes.Value{}
	for name, attribute := range s.Attributes {
		value, err := attr.ConvertTo(t.Context(), attribute.GetType(), arguments[name])
		require.NoError(t, err, name)
		values[name], err = value.ToTerraformValue(t.Context())
		require.NoError(t, err, name)
	}
	return modelOf[M](t, s, tftypes.NewValue(s.Type().TerraformType(t.Context()), values))
}

// FromYAML is like Read, for arguments that are written as YAML or JSON.
func FromYAML[M any](t *testing.T, r resource.Resource, arguments string) *M {
	t.Helper()
	s := schemaOf(t, r)
	text, err := yaml.YAMLToJSON([]byte(arguments))
	require.NoError(t, err)
	raw, err := tftypes.ValueFromJSONWithOpts(text, s.Type().TerraformType(t.Context()), tftypes.ValueFromJSONOpts{})
	require.NoError(t, err)
	return modelOf[M](t, s, raw)
}

func schemaOf(t *testing.T, r resource.Resource) schema.Schema {
	t.Helper()
	var response resource.SchemaResponse
	r.Schema(t.Context(), resource.SchemaRequest{}, &response)
	require.Empty(t, response.Schema.ValidateImplementation(t.Context()))
	return response.Schema
}

func modelOf[M any](t *testing.T, s schema.Schema, raw tftypes.Value) *M {
	t.Helper()
	var model M
	require.Empty(t, tfsdk.Config{Schema: s, Raw: raw}.Get(t.Context(), &model))
	return &model
}

// With returns a copy of the arguments in which the changes replace or add entries.
func With(arguments, changes attr.Arguments) attr.Arguments {
	changed := maps.Clone(arguments)
	maps.Copy(changed, changes)
	return changed
}
