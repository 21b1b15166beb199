package remote

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest/capped"
)

func TestLimitOfOutput(t *testing.T) {
	t.Parallel()
	capped.Run(t, "2 GiB after a long banner", func(t *testing.T) {
		var tail tailBuffer
		filter := newPreambleFilter(&tail)
		packet := bytes.Repeat([]byte("x"), 32<<10)
		for i := range 1 << 16 {
			_, _ = filter.Write(packet)
			if i == 200 {
				_, _ = filter.Write([]byte(startMarker))
			}
		}
		_, _ = filter.Write([]byte("end"))
		want := truncationNotice + strings.Repeat("x", maxOutput-len("end")) + "end"
		require.True(t, tail.String() == want) // Equal would print a MiB on failure.
		require.LessOrEqual(t, len(filter.preambleText()), maxOutput+len(packet))
	})
}

func FuzzPreambleFilter(f *testing.F) {
	f.Add("Welcome\nkubewright-", "out\n"+startMarker, uint8(3))
	f.Fuzz(func(t *testing.T, banner, output string, size uint8) {
		var passed bytes.Buffer
		filter := newPreambleFilter(&passed)
		stream := banner + startMarker + output
		for packet := range slices.Chunk([]byte(stream), int(size)+1) {
			_, _ = filter.Write(packet)
		}
		before, after, _ := strings.Cut(stream, startMarker)
		require.Equal(t, after, passed.String())
		require.Equal(t, strings.TrimSpace(before), filter.preambleText())
	})
}
