package rendered

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

func TestDecodeIsAsLenientAsHelm(t *testing.T) {
	documents, err := NewDecoder().Decode("the manifest", `---
# Source: app/templates/empty.yaml
---
# Source: app/templates/pod.yaml
apiVersion: v1
kind: Pod
metadata:
  name: first
  name: last
spec:
  containers:
  - name: app
    env: [{name: A, value: "1"}, {name: A, value: null}]`)
	require.NoError(t, err)
	require.Len(t, documents, 1)
	require.Contains(t, documents[0].Origin, "app/templates/pod.yaml")
	require.Equal(t, "last", documents[0].Object.GetName())
	env, err := object.MustParsePath(".spec.containers[0].env").Read(documents[0].Object)
	require.NoError(t, err)
	require.JSONEq(t, `[{"name": "A", "value": "1"}, {"name": "A", "value": null}]`, env)
}

func TestDecodeNamesTheTemplateAndQuotesNoValue(t *testing.T) {
	_, err := NewDecoder().Decode("the manifest", "# Source: app/templates/a.yaml\n---\npassword: *hunter2")
	require.ErrorContains(t, err, "app/templates/a.yaml: it does not render to valid YAML")
	require.NotContains(t, err.Error(), "hunter2")
}
