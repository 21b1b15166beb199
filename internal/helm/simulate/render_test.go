package simulate

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSeparateHooks(t *testing.T) {
	const hook = "{kind: Job, metadata: {name: job, annotations: {helm.sh/hook: pre-install}}}"
	manifest, hooks, err := separateHooks(map[string]string{
		"blank.yaml":   "\n",
		"mention.yaml": "kind: C # not a helm.sh/hook",
		"mixed.yaml":   hook + "\n---\nkind: D\n",
		"plain.yaml":   "---\nkind: B\n--- \n\nkind: A\n---\n",
	})
	require.NoError(t, err)
	require.Equal(t, `---
# Source: plain.yaml
kind: B
---
# Source: plain.yaml
kind: A
---
# Source: mention.yaml
kind: C # not a helm.sh/hook
---
# Source: mixed.yaml
kind: D
`, manifest)
	require.Len(t, hooks, 1)
	require.Equal(t, hook, hooks[0].Manifest)
	require.Equal(t, "mixed.yaml", hooks[0].Path)
}
