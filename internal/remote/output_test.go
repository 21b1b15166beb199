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
	capped.Run(t, "2 GiB after a long banner", func(t *testing.T) {
		var kept tail
		output, packet := newGate(&kept), bytes.Repeat([]byte("x"), 32<<10)
		for i := range 1 << 16 {
			if _, _ = output.Write(packet); i == 200 {
				_, _ = output.Write([]byte(startMark))
			}
		}
		_, _ = output.Write([]byte("end"))
		require.True(t, kept.String() == CutMark+strings.Repeat("x", MaxOutput-len("end"))+"end")
		require.LessOrEqual(t, len(output.heldBack()), MaxOutput+len(packet))
	})
}

func FuzzGate(f *testing.F) {
	f.Add("Welcome\nkubewright-", "out\n"+startMark, uint8(3))
	f.Fuzz(func(t *testing.T, banner, output string, size uint8) {
		var passed bytes.Buffer
		g, stream := newGate(&passed), banner+startMark+output
		for packet := range slices.Chunk([]byte(stream), int(size)+1) {
			_, _ = g.Write(packet)
		}
		before, after, _ := strings.Cut(stream, startMark)
		require.Equal(t, after, passed.String())
		require.Equal(t, strings.TrimSpace(before), g.heldBack())
	})
}
