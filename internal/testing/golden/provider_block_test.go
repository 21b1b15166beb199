package golden

import (
	"testing"

	"github.com/stretchr/testify/require"
)

// The block is pinned by what it accepts, not by its types: the same text must work, whatever the schema is.
func TestProviderBlock(t *testing.T) {
	blocks := read[map[string]fields](t, "provider_blocks.yaml")
	require.NotEmpty(t, blocks)
	for name, block := range blocks {
		t.Run(name, func(t *testing.T) { configured(t, block) })
	}
}

func TestClusterIsChosenByName(t *testing.T) {
	fallback := newAPIServer(t, nil)
	named := newAPIServer(t, nil)
	block := fallback.providerBlock()
	block["clusters"] = fields{"edge": fields{"host": named.url}}
	configured(t, block).resource("kubewright_blueprint_resource", fields{
		"cluster": "edge",
		"yaml":    "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}",
		"wait":    false,
	}).apply()
	require.NotEmpty(t, named.written())
	require.Empty(t, fallback.written())
}
