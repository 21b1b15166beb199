// Package modeltest builds a resource's Terraform model from arguments, for table tests.
package modeltest

import (
	"maps"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
)

// Read returns the model of a resource that has these arguments. All other attributes are null.
func Read[M any](t *testing.T, r resource.Resource, arguments attr.Arguments) *M {
	t.Helper()
	var response resource.SchemaResponse
	r.Schema(t.Context(), resource.SchemaRequest{}, &response)
	s := response.Schema
	require.Empty(t, s.ValidateImplementation(t.Context()))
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
	config := tfsdk.Config{Schema: s, Raw: tftypes.NewValue(s.Type().TerraformType(t.Context()), values)}
	var model M
	require.Empty(t, config.Get(t.Context(), &model))
	return &model
}

// With returns a copy of the arguments in which the changes replace or add entries.
func With(arguments, changes attr.Arguments) attr.Arguments {
	changed := maps.Clone(arguments)
	maps.Copy(changed, changes)
	return changed
}
