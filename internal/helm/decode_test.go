package helm

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

func TestDecodeIsAsLenientAsHelm(t *testing.T) {
	documents, err := decode("the manifest", `---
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
	_, err := decode("the manifest", "# Source: app/templates/a.yaml\n---\npassword: *hunter2")
	require.ErrorContains(t, err, "app/templates/a.yaml: it does not render to valid YAML")
	require.NotContains(t, err.Error(), "hunter2")
}

func TestIsHook(t *testing.T) {
	for manifest, want := range map[string]bool{
		acctest.Hook("pre-install", "", acctest.ConfigMap("a", "1")): true,
		acctest.ConfigMap("a", "helm.sh/hook"):                       false,
		"a: b: c":                                                    false,
		"":                                                           false,
	} {
		require.Equal(t, want, isHook(manifest), manifest)
	}
}

func TestDecodeHookCompletesAGeneratedName(t *testing.T) {
	for metadata, want := range map[string]string{
		"{generateName: job-}":              "job-abcde",
		"{generateName: job-, name: fixed}": "fixed",
	} {
		documents, err := decodeHook("hook", "{apiVersion: v1, kind: Pod, metadata: "+metadata+"}", "abcde")
		require.NoError(t, err)
		require.Equal(t, want, documents[0].Object.GetName())
	}
}
