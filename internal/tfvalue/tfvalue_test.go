package tfvalue

import (
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

func TestRoundTrip(t *testing.T) {
	value := map[string]any{
		"numbers": []any{int64(9007199254740993), int64(0), 0.1, 1e300},
		"empty":   []any{"", false, nil, []any{}, map[string]any{}},
	}
	back, err := ToGo(types.DynamicValue(FromGo(t.Context(), value)))
	require.NoError(t, err)
	require.Equal(t, value, back)
}

func TestCollectionsAndUnknowns(t *testing.T) {
	set := types.SetValueMust(types.StringType, []attr.Value{types.StringValue("a")})
	value, err := ToGo(types.MapValueMust(set.Type(t.Context()), map[string]attr.Value{"set": set}))
	require.NoError(t, err)
	require.Equal(t, map[string]any{"set": []any{"a"}}, value)

	_, err = ToGo(types.DynamicValue(types.ListValueMust(types.StringType, []attr.Value{types.StringUnknown()})))
	require.ErrorIs(t, err, ErrUnknown)
}

func TestNestingLimit(t *testing.T) {
	var value any = "bottom"
	for range object.MaxDepth + 1 {
		value = []any{value}
	}
	_, err := ToGo(FromGo(t.Context(), value))
	require.ErrorIs(t, err, object.ErrTooDeep)
}
