package manifest

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestFromValue(t *testing.T) {
	named := map[string]any{"apiVersion": "v1", "kind": "A", "metadata": map[string]any{"name": "a"}}
	list := map[string]any{"kind": "AList", "items": []any{named}}
	documents, err := FromValue("definition", []any{named, nil, list})
	require.NoError(t, err)
	require.Len(t, documents, 2)
	require.Equal(t, "definition[0]", documents[0].Origin)
	require.Equal(t, "definition[2].items[0]", documents[1].Origin)

	_, err = FromValue("definition", []any{map[string]any{"apiVersion": "v1"}})
	require.EqualError(t, err, "definition[0]: the object has no kind")
}

func TestANamedObjectWhoseKindEndsInListIsNotExpanded(t *testing.T) {
	documents, err := Decode("f", "{apiVersion: test/v1, kind: AllowList, metadata: {name: a}, items: [x]}")
	require.NoError(t, err)
	require.Len(t, documents, 1)
	require.Equal(t, "AllowList", documents[0].Object.GetKind())
}

func TestDecodeValuesNeedsMaps(t *testing.T) {
	_, err := DecodeValues("values[0]", "values.yaml")
	require.ErrorContains(t, err, "values[0]:1: this is text, but must be a YAML map")
}

func TestNullIsUnsetOnlyInHCL(t *testing.T) {
	value := map[string]any{"apiVersion": "v1", "kind": "A", "metadata": map[string]any{"name": "a"}, "spec": nil}
	documents, err := FromValue("definition", value)
	require.NoError(t, err)
	require.NotContains(t, documents[0].Object.Object, "spec")

	documents, err = FromParsedYAML("template", value)
	require.NoError(t, err)
	require.Contains(t, documents[0].Object.Object, "spec")
}
