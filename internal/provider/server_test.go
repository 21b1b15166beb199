package provider

import (
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// withUnknownElement returns a configuration in which a list or map has one element, which is unknown.
func withUnknownElement(schema *tfprotov6.Schema, list *tfprotov6.SchemaAttribute) tftypes.Value {
	values := map[string]tftypes.Value{}
	for name, valueType := range schema.ValueType().(tftypes.Object).AttributeTypes {
		values[name] = tftypes.NewValue(valueType, nil)
	}
	for _, attribute := range schema.Block.Attributes {
		if attribute.Required {
			values[attribute.Name] = tftypes.NewValue(attribute.ValueType(), tftypes.UnknownValue)
		}
	}
	switch collection := list.ValueType().(type) {
	case tftypes.List:
		elements := []tftypes.Value{tftypes.NewValue(collection.ElementType, tftypes.UnknownValue)}
		values[list.Name] = tftypes.NewValue(collection, elements)
	case tftypes.Map:
		elements := map[string]tftypes.Value{"a": tftypes.NewValue(collection.ElementType, tftypes.UnknownValue)}
		values[list.Name] = tftypes.NewValue(collection, elements)
	}
	return tftypes.NewValue(schema.ValueType(), values)
}

func TestEveryListOfObjectsTakesAnUnknownElement(t *testing.T) {
	s := NewServer("test").(server)
	writeOnly := &tfprotov6.ValidateResourceConfigClientCapabilities{WriteOnlyAttributesAllowed: true}
	tried := 0
	for name, schema := range s.schemas(t.Context()).ResourceSchemas {
		for _, list := range schema.Block.Attributes {
			if list.NestedType == nil || list.Computed ||
				list.NestedType.Nesting == tfprotov6.SchemaObjectNestingModeSingle {
				continue
			}
			config, err := tfprotov6.NewDynamicValue(schema.ValueType(), withUnknownElement(schema, list))
			require.NoError(t, err)
			resp, err := s.ValidateResourceConfig(t.Context(), &tfprotov6.ValidateResourceConfigRequest{
				TypeName:           name,
				Config:             &config,
				ClientCapabilities: writeOnly,
			})
			require.NoError(t, err)
			for _, d := range resp.Diagnostics {
				steps := d.Attribute.Steps()
				isAboutList := len(steps) > 1 && steps[0] == tftypes.AttributeName(list.Name)
				assert.False(t, isAboutList || d.Summary == "Value Conversion Error", "%s.%s: %+v", name, list.Name, d)
			}
			tried++
		}
	}
	require.Greater(t, tried, 20)
}
