package tftest

import (
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/stretchr/testify/require"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/msgpack"
)

// Value evaluates HCL arguments, separated by commas or line breaks, to an object.
func Value(t *testing.T, arguments string) tftypes.Value {
	t.Helper()
	encoded, err := msgpack.Marshal(evaluate(t, arguments), cty.DynamicPseudoType)
	require.NoError(t, err)
	value, err := tfprotov6.DynamicValue{MsgPack: encoded}.Unmarshal(tftypes.DynamicPseudoType)
	require.NoError(t, err)
	return value
}

func evaluate(t *testing.T, arguments string) cty.Value {
	t.Helper()
	expression, diags := hclsyntax.ParseExpression([]byte("{"+arguments+"\n}"), "test", hcl.InitialPos)
	require.Empty(t, diags)
	value, diags := expression.Value(&hcl.EvalContext{Variables: map[string]cty.Value{"unknown": cty.DynamicVal}})
	require.Empty(t, diags)
	return value
}

// constraint returns the type to which Terraform converts a configuration. Every attribute is optional in it.
func constraint(t tftypes.Type) cty.Type {
	switch t := t.(type) {
	case tftypes.List:
		return cty.List(constraint(t.ElementType))
	case tftypes.Set:
		return cty.Set(constraint(t.ElementType))
	case tftypes.Map:
		return cty.Map(constraint(t.ElementType))
	case tftypes.Object:
		attributes := map[string]cty.Type{}
		var names []string
		for name, attribute := range t.AttributeTypes {
			attributes[name] = constraint(attribute)
			names = append(names, name)
		}
		return cty.ObjectWithOptionalAttrs(attributes, names)
	}
	switch {
	case t.Is(tftypes.String):
		return cty.String
	case t.Is(tftypes.Number):
		return cty.Number
	case t.Is(tftypes.Bool):
		return cty.Bool
	default:
		return cty.DynamicPseudoType
	}
}

func (i *Instance) valueType() cty.Type {
	return constraint(i.schema.ValueType()).WithoutOptionalAttributesDeep()
}

func (i *Instance) null() cty.Value { return cty.NullVal(i.valueType()) }

func (i *Instance) config(arguments string) cty.Value {
	i.t.Helper()
	value, err := convert.Convert(evaluate(i.t, arguments), constraint(i.schema.ValueType()))
	require.NoError(i.t, err)
	return value
}

// propose fills the computed attributes that a configuration omits with their values in state.
func (i *Instance) propose(config cty.Value) cty.Value {
	if config.IsNull() || i.State.IsNull() {
		return config
	}
	proposed := config.AsValueMap()
	for _, attribute := range i.schema.Block.Attributes {
		if attribute.Computed && proposed[attribute.Name].IsNull() {
			proposed[attribute.Name] = i.State.GetAttr(attribute.Name)
		}
	}
	return cty.ObjectVal(proposed)
}

func (i *Instance) encode(value cty.Value) *tfprotov6.DynamicValue {
	i.t.Helper()
	encoded, err := msgpack.Marshal(value, i.valueType())
	require.NoError(i.t, err)
	return &tfprotov6.DynamicValue{MsgPack: encoded}
}

func (i *Instance) decode(encoded *tfprotov6.DynamicValue) cty.Value {
	i.t.Helper()
	if encoded == nil {
		return i.null()
	}
	value, err := msgpack.Unmarshal(encoded.MsgPack, i.valueType())
	require.NoError(i.t, err)
	return value
}
