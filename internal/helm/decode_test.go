package helm

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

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
