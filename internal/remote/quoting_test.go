package remote

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest/property"
)

// The values pass through every layer of quoting: the loader, its eval, and the script's own eval.
func TestQuotingRoundTrips(t *testing.T) {
	t.Parallel()
	anyBytes := rapid.Map(rapid.SliceOf(rapid.Byte()), func(data []byte) string { return string(data) })
	hasNoNUL := func(text string) bool { return !strings.Contains(text, "\x00") }
	word := rapid.OneOf(property.Text(), anyBytes).Filter(hasNoNUL)
	for _, shell := range []string{"sh", "bash", "busybox sh"} {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			if _, err := exec.LookPath(strings.Fields(shell)[0]); err != nil {
				t.Skip("not installed")
			}
			dir := t.TempDir()
			rapid.Check(t, func(t *rapid.T) {
				words := rapid.SliceOfN(word, 1, 6).Draw(t, "words")
				script := Script(`export %s; printf '%%s\0' "$V" `, "V="+words[0]) + Quote(words...)
				command := exec.Command("sh", "-c", shell+strings.TrimPrefix(loader, "sh"))
				command.Dir = dir
				command.Env = []string{"PATH=/usr/bin:/bin"}
				command.Stdin = strings.NewReader(loaderInput(script))
				output, err := command.Output()
				require.NoError(t, err)
				require.Equal(t, startMarker+words[0]+"\x00"+strings.Join(words, "\x00")+"\x00", string(output))
			})
		})
	}
}

func TestNULIsRejected(t *testing.T) {
	_, err := new(Host).Run(t.Context(), Command{Script: Script("rm %s", "a\x00b")})
	require.ErrorContains(t, err, "NUL character")
}
