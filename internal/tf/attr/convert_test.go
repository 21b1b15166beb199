package attr

import (
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest/property"
)

func TestAnyValueSurvivesTheProtocol(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		want := property.Value(4).Draw(r, "value")
		sent, err := FromGo(t.Context(), want).ToTerraformValue(t.Context())
		require.NoError(r, err)
		wire, err := tfprotov6.NewDynamicValue(tftypes.DynamicPseudoType, sent)
		require.NoError(r, err)
		received, err := wire.Unmarshal(tftypes.DynamicPseudoType)
		require.NoError(r, err)
		value, err := types.DynamicType.ValueFromTerraform(t.Context(), received)
		require.NoError(r, err)
		got, err := ToGo(value)
		require.NoError(r, err)
		require.Equal(r, want, got)
	})
}

func TestCollectionsAndUnknowns(t *testing.T) {
	set := types.SetValueMust(types.StringType, []attr.Value{types.StringValue("a")})
	value, err := ToGo(types.MapValueMust(set.Type(t.Context()), map[string]attr.Value{"set": set}))
	require.NoError(t, err)
	require.Equal(t, map[string]any{"set": []any{"a"}}, value)

	_, err = ToGo(types.DynamicValue(types.ListValueMust(types.StringType, []attr.Value{types.StringUnknown()})))
	require.ErrorIs(t, err, ErrUnknown)
}

func TestSizeLimit(t *testing.T) {
	half := strings.Repeat("x", object.MaxBytes/2+1)
	for _, value := range []any{[]any{half, half}, map[string]any{half: half}} {
		_, err := ToGo(FromGo(t.Context(), value))
		require.ErrorIs(t, err, object.ErrTooLarge)
	}
}

func TestNestingLimit(t *testing.T) {
	var value any = "bottom"
	for range object.MaxDepth + 1 {
		value = []any{value}
	}
	_, err := ToGo(FromGo(t.Context(), value))
	require.ErrorIs(t, err, object.ErrTooDeep)
}

func TestIsKnownChecksEveryAttribute(t *testing.T) {
	host := func(address types.String) attr.Value {
		return types.ObjectValueMust(
			map[string]attr.Type{"port": types.Int64Type, "address": types.StringType},
			map[string]attr.Value{"port": types.Int64Value(22), "address": address})
	}
	for range 20 { // Map iteration order is random.
		require.False(t, IsKnown(host(types.StringUnknown())))
	}
	require.True(t, IsKnown(host(types.StringNull())))
}
