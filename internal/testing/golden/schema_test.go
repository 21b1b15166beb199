package golden

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// outline holds, for each type and attribute, what configurations and state depend on. Descriptions are left out.
type outline map[string]string

// Types and optional attributes may be added. The provider block is pinned by TestProviderBlock instead.
func TestSchemas(t *testing.T) {
	text, err := os.ReadFile("testdata/schemas.txt")
	require.NoError(t, err)
	pinned := outline{}
	for line := range strings.Lines(string(text)) {
		name, shape, _ := strings.Cut(strings.TrimSpace(line), ": ")
		pinned[name] = shape
	}
	require.NotEmpty(t, pinned)

	served := servedOutline(t)
	for name, shape := range pinned {
		assert.Equal(t, shape, served[name], name)
	}
	for name, shape := range served {
		parent := name[:max(strings.LastIndex(name, "."), 0)]
		if pinned[name] == "" && pinned[parent] != "" {
			assert.NotContains(t, shape, "required", "%s is new, so no existing configuration sets it", name)
		}
	}
}

func servedOutline(t *testing.T) outline {
	tf := newTerraform(t)
	o := outline{}
	o.addSchemas("resource", tf.schemas.ResourceSchemas)
	o.addSchemas("data", tf.schemas.DataSourceSchemas)
	o.addSchemas("ephemeral", tf.schemas.EphemeralResourceSchemas)
	o.addSchemas("list", tf.schemas.ListResourceSchemas)
	for name, action := range tf.schemas.ActionSchemas {
		o.addSchemas("action", map[string]*tfprotov6.Schema{name: action.Schema})
	}
	for name, function := range tf.schemas.Functions {
		o.addFunction(name, function)
	}
	request := &tfprotov6.GetResourceIdentitySchemasRequest{}
	identities, err := tf.server.GetResourceIdentitySchemas(t.Context(), request)
	require.NoError(t, err)
	require.Empty(t, errorsIn(identities.Diagnostics))
	for name, identity := range identities.IdentitySchemas {
		o["identity "+name] = fmt.Sprint("version ", identity.Version)
		for _, a := range identity.IdentityAttributes {
			flags := word(a.RequiredForImport, "required") + word(a.OptionalForImport, "optional")
			o["identity "+name+"."+a.Name] = typeName(a.Type) + flags
		}
	}
	return o
}

func (o outline) addSchemas(category string, schemas map[string]*tfprotov6.Schema) {
	for name, schema := range schemas {
		o[category+" "+name] = fmt.Sprint("version ", schema.Version)
		o.addAttributes(category+" "+name, schema.Block.Attributes)
	}
}

func (o outline) addAttributes(parent string, attributes []*tfprotov6.SchemaAttribute) {
	for _, a := range attributes {
		name := parent + "." + a.Name
		if a.NestedType == nil {
			o[name] = typeName(a.Type)
		} else {
			o[name] = "nested(" + strings.ToLower(a.NestedType.Nesting.String()) + ")"
			o.addAttributes(name, a.NestedType.Attributes)
		}
		o[name] += word(a.Required, "required") + word(a.Optional, "optional") + word(a.Computed, "computed")
		o[name] += word(a.Sensitive, "sensitive") + word(a.WriteOnly, "write-only")
	}
}

func (o outline) addFunction(name string, function *tfprotov6.Function) {
	var parameters []string
	for _, parameter := range function.Parameters {
		parameters = append(parameters, typeName(parameter.Type)+word(parameter.AllowNullValue, "nullable"))
	}
	o["function "+name] = "(" + strings.Join(parameters, ", ") + ") " + typeName(function.Return.Type)
	if function.VariadicParameter != nil {
		o["function "+name+".variadic"] = typeName(function.VariadicParameter.Type)
	}
}

func typeName(t tftypes.Type) string {
	spelling := strings.NewReplacer("tftypes.", "", "PseudoType", "", "[", "(", "]", ")")
	return strings.ToLower(spelling.Replace(t.String()))
}

func word(holds bool, text string) string {
	if holds {
		return " " + text
	}
	return ""
}
