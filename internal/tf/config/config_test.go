package config_test

import (
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/terraform-plugin-framework-validators/int64validator"
	"github.com/hashicorp/terraform-plugin-framework-validators/listvalidator"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/stretchr/testify/require"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/msgpack"

	"github.com/kubewright/terraform-provider-kubewright/internal/tf/config"
)

var typed = schema.Schema{Attributes: map[string]schema.Attribute{
	"hosts": schema.MapNestedAttribute{
		MarkdownDescription: "Hosts.",
		Optional:            true,
		NestedObject: schema.NestedAttributeObject{Attributes: map[string]schema.Attribute{
			"address": schema.StringAttribute{Optional: true, MarkdownDescription: "Where."},
			"agent":   schema.BoolAttribute{Optional: true, MarkdownDescription: "Whether."},
			"port": schema.Int64Attribute{
				Optional: true, MarkdownDescription: "Which.", Validators: []validator.Int64{int64validator.AtLeast(1)},
			},
			"exec": schema.SingleNestedAttribute{
				Optional: true, MarkdownDescription: "How.",
				Attributes: map[string]schema.Attribute{
					"args": schema.ListAttribute{
						Optional: true, ElementType: types.StringType, MarkdownDescription: "A.",
					},
					"env": schema.MapAttribute{
						Optional: true, Sensitive: true, ElementType: types.StringType, MarkdownDescription: "E.",
					},
				},
			},
		}},
	},
	"registries": schema.ListNestedAttribute{
		MarkdownDescription: "Registries.",
		Optional:            true,
		Validators:          []validator.List{listvalidator.NoNullValues()},
		NestedObject: schema.NestedAttributeObject{Attributes: map[string]schema.Attribute{
			"url": schema.StringAttribute{Required: true, MarkdownDescription: "Its URL."},
		}},
	},
}}

// constraint is what Terraform makes of typed.
var constraint = optional(map[string]cty.Type{
	"hosts": cty.Map(optional(map[string]cty.Type{
		"address": cty.String,
		"agent":   cty.Bool,
		"port":    cty.Number,
		"exec":    optional(map[string]cty.Type{"args": cty.List(cty.String), "env": cty.Map(cty.String)}),
	})),
	"registries": cty.List(cty.Object(map[string]cty.Type{"url": cty.String})),
})

func optional(attributes map[string]cty.Type) cty.Type {
	var names []string
	for name := range attributes {
		names = append(names, name)
	}
	return cty.ObjectWithOptionalAttrs(attributes, names)
}

// evaluate reads the attributes of a block. The variables have the types that no literal has.
func evaluate(t *testing.T, attributes string) cty.Value {
	t.Helper()
	expression, diags := hclsyntax.ParseExpression([]byte("{"+attributes+"}"), "test", hcl.InitialPos)
	require.Empty(t, diags)
	value, diags := expression.Value(&hcl.EvalContext{Variables: map[string]cty.Value{
		"unknown":      cty.DynamicVal,
		"unknown_host": cty.UnknownVal(cty.Object(map[string]cty.Type{"address": cty.String})),
		"unknown_typo": cty.UnknownVal(cty.Object(map[string]cty.Type{"addrss": cty.String})),
		"unknown_text": cty.UnknownVal(cty.String),
		"null_string":  cty.NullVal(cty.String),
		"a_map":        cty.MapVal(map[string]cty.Value{"address": cty.StringVal("a"), "port": cty.StringVal("22")}),
		"a_set":        cty.SetVal([]cty.Value{cty.NumberIntVal(2), cty.NumberIntVal(1)}),
	}})
	require.Empty(t, diags)
	return value
}

// send passes a value through the plugin protocol.
func send(t *testing.T, value cty.Value) tftypes.Value {
	t.Helper()
	encoded, err := msgpack.Marshal(value, cty.DynamicPseudoType)
	require.NoError(t, err)
	received, err := tfprotov6.DynamicValue{MsgPack: encoded}.Unmarshal(tftypes.DynamicPseudoType)
	require.NoError(t, err)
	return received
}

func details(diags diag.Diagnostics) (all []string) {
	for _, d := range diags {
		all = append(all, d.Detail())
	}
	return all
}

// The reference is the library with which Terraform converts.
func TestConvertAgreesWithTerraform(t *testing.T) {
	blocks := []string{
		`hosts = null, registries = null`, `hosts = {}, registries = []`, `hosts = unknown, registries = unknown`,
		`hosts = { a = null, b = {}, c = unknown }`, `hosts = { a = unknown_host }`, `hosts = { a = a_map }`,
		`hosts = unknown_text`, `hosts = { a = unknown_text }`, `registries = unknown_host`,
		`hosts = []`, `hosts = { a = "a" }`, `registries = {}`, `registries = [{ url = 1 }, { url = "a" }]`,
	}
	for _, value := range []string{
		`null`, `null_string`, `unknown`, `""`, `"a"`, `"22"`, `" 22"`, `"2e1"`, `"true"`, `"True"`, `"false"`, `"1"`,
		`"0"`, `22`, `1`, `0.1`, `1e30`, `true`, `false`, `[]`, `[1, "a", null]`, `[unknown]`, `[[]]`, `a_set`, `{}`,
		`{ a = 1, b = true }`, `a_map`, `unknown_text`,
	} {
		for _, key := range []string{"address", "agent", "port"} {
			blocks = append(blocks, "hosts = { a = { "+key+" = "+value+" } }")
		}
		if value == "null_string" { // Terraform refuses a null of another type, which does no harm.
			continue
		}
		for _, key := range []string{"args", "env"} {
			blocks = append(blocks, "hosts = { a = { exec = { "+key+" = "+value+" } } }")
		}
	}
	for _, block := range blocks {
		t.Run(block, func(t *testing.T) {
			value := evaluate(t, block)
			got, diags := config.Convert(t.Context(), typed, send(t, value))
			want, err := convert.Convert(value, constraint)
			if err != nil {
				require.Len(t, diags, 1)
				require.Equal(t, "Invalid provider setting", diags[0].Summary())
				return
			}
			require.Empty(t, diags)
			require.True(t, send(t, want).Equal(got.Raw), "want %#v, got %s", want, got.Raw)
		})
	}
}

func TestValidate(t *testing.T) {
	for block, want := range map[string][]string{
		`hosts = { a = { port = "22" } }, registries = [{ url = unknown }]`: nil,

		`hosts = { a = { addrss = "a", Port = null } }`: {
			`hosts["a"] has no setting "Port". Did you mean "port"?`,
			`hosts["a"] has no setting "addrss". Did you mean "address"?`,
		},
		`hosts = { a = { exec = { envs = unknown } } }`: {`hosts["a"].exec has no setting "envs". Did you mean "env"?`},
		`hosts = { a = unknown_typo }`: {
			`hosts["a"] has no setting "addrss". Did you mean "address"?`,
		},
		`hosts = { a = { role = "secret" } }`: {
			`hosts["a"] has no setting "role". Remove it, or use one of: address, agent, exec, port.`,
		},
		`hosts = { a = { port = "secret" } }`: {`hosts["a"].port must be a number, but is a string.`},
		`hosts = { a = { port = 0 } }`:        {`hosts["a"].port value must be at least 1`},
		`hosts = { a = { port = 1.5 } }`:      {`is not an integer`},
		`registries = { url = "a" }`:          {`registries must be a list, but is an object.`},
		`registries = [{}]`:                   {`Must set a configuration value for the registries[0].url attribute`},
	} {
		t.Run(block, func(t *testing.T) {
			diags := config.Validate(t.Context(), typed, send(t, evaluate(t, block)))
			require.Len(t, diags, len(want), details(diags))
			for i, d := range diags {
				require.Contains(t, d.Detail(), want[i])
				require.NotContains(t, d.Detail(), "secret")
				require.NotImplements(t, (*diag.DiagnosticWithPath)(nil), d)
			}
		})
	}
}

func TestValidateRunsTheValidatorsOfCollections(t *testing.T) {
	diags := config.Validate(t.Context(), typed, send(t, evaluate(t, `registries = [null]`)))
	require.Contains(t, details(diags), "registries: This attribute contains a null value.")
}

func TestDynamicDocumentsEveryKey(t *testing.T) {
	require.Equal(t, map[string]schema.Attribute{
		"hosts": schema.DynamicAttribute{
			Optional:  true,
			Sensitive: true,
			MarkdownDescription: "Hosts. A map of objects with these keys:\n" +
				"  - `address` (String) Where.\n" +
				"  - `agent` (Boolean) Whether.\n" +
				"  - `exec` (Object) How. An object with these keys:\n" +
				"    - `args` (List of String) A.\n" +
				"    - `env` (Map of String, Sensitive) E.\n" +
				"  - `port` (Number) Which.",
		},
		"registries": schema.DynamicAttribute{
			Optional: true,
			MarkdownDescription: "Registries. A list of objects with these keys:\n" +
				"  - `url` (String, Required) Its URL.",
		},
	}, config.Dynamic(typed).Attributes)
}
