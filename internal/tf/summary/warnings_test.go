package summary

import (
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/stretchr/testify/require"
)

func TestWarnIfEmpty(t *testing.T) {
	for name, test := range map[string]struct {
		value    types.Object
		warnings int
	}{
		"null":        {types.ObjectNull(nil), 0},
		"unknown":     {types.ObjectUnknown(nil), 0},
		"unknown key": {object(t, keys{"a": unknown, "b": types.StringNull()}), 0},
		"only nulls":  {object(t, keys{"a": types.StringNull()}), 1},
	} {
		var resp validator.ObjectResponse
		req := validator.ObjectRequest{Path: path.Root("options"), ConfigValue: test.value}
		WarnIfEmpty{}.ValidateObject(t.Context(), req, &resp)
		require.Equal(t, test.warnings, resp.Diagnostics.WarningsCount(), name)
	}
}

func TestWarnIfNull(t *testing.T) {
	for value, warnings := range map[types.String]int{types.StringNull(): 1, text(""): 0, unknown: 0} {
		var resp validator.StringResponse
		req := validator.StringRequest{Path: path.Root("value"), ConfigValue: value}
		WarnIfNull("It is removed.").ValidateString(t.Context(), req, &resp)
		require.Equal(t, warnings, resp.Diagnostics.WarningsCount(), value)
	}
}
