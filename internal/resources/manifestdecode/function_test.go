package manifestdecode

import (
	"testing"

	fwattr "github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
)

func run(t *testing.T, text string) function.RunResponse {
	req := function.RunRequest{Arguments: function.NewArgumentsData([]fwattr.Value{types.StringValue(text)})}
	resp := function.RunResponse{Result: function.NewResultData(types.DynamicUnknown())}
	New().Run(t.Context(), req, &resp)
	return resp
}

func TestDecode(t *testing.T) {
	const namespace = "{apiVersion: v1, kind: Namespace, metadata: {name: a}}"
	decoded := map[string]any{"apiVersion": "v1", "kind": "Namespace", "metadata": map[string]any{"name": "a"}}
	for text, want := range map[string][]any{
		"":                                     {},
		namespace + "\n---\n---\n" + namespace: {decoded, decoded},
		"{apiVersion: v1, kind: List, items: [" + namespace + "]}": {decoded},
	} {
		resp := run(t, text)
		require.Nil(t, resp.Error)
		got, err := attr.ToGo(resp.Result.Value())
		require.NoError(t, err)
		require.Equal(t, want, got)
	}
}

func TestInvalidManifestIsAnArgumentError(t *testing.T) {
	resp := run(t, "{apiVersion: v1, metadata: {name: a}}")
	require.ErrorContains(t, resp.Error, "kind")
	require.Equal(t, new(int64(0)), resp.Error.FunctionArgument)
}
