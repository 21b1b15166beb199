package remote

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest/property"
)

// The values take the whole way: through the loader, its eval and the script's own.
func TestQuotingRoundTrips(t *testing.T) {
	anyBytes := rapid.Map(rapid.SliceOf(rapid.Byte()), func(data []byte) string { return string(data) })
	word := rapid.OneOf(property.Text(), anyBytes).Filter(func(text string) bool { return !strings.Contains(text, "\x00") })
	for _, shell := range []string{"sh", "bash", "busybox sh"} {
		t.Run(shell, func(t *testing.T) {
			if _, err := exec.LookPath(strings.Fields(shell)[0]); err != nil {
				t.Skip("not installed")
			}
			dir := t.TempDir()
			rapid.Check(t, func(t *rapid.T) {
				words := rapid.SliceOfN(word, 1, 6).Draw(t, "words")
				command := exec.Command("sh", "-c", shell+strings.TrimPrefix(loader, "sh"))
				command.Dir, command.Env = dir, []string{"PATH=/usr/bin:/bin"}
				command.Stdin = strings.NewReader(loaderInput(Script(`export %s; printf '%%s\0' "$V" `, "V="+words[0]) + Words(words...)))
				output, err := command.Output()
				require.NoError(t, err)
				require.Equal(t, startMark+words[0]+"\x00"+strings.Join(words, "\x00")+"\x00", string(output))
			})
		})
	}
}

func TestNULIsRefused(t *testing.T) {
	_, err := new(Host).Run(t.Context(), Command{Script: Script("rm %s", "a\x00b")})
	require.ErrorContains(t, err, "NUL character")
}
