package worker

import (
	"io"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestOutOfMemoryIsToldFromOtherCrashes(t *testing.T) {
	for stderr, want := range map[string]bool{
		"fatal error: runtime: out of memory":                              true,
		"SIGSEGV: segmentation violation\nruntime.(*spanQueue).tryDrain()": true,
		"panic: runtime error\n[signal SIGSEGV: segmentation violation]":   false,
	} {
		var detector oomDetector
		_, err := io.WriteString(&detector, stderr)
		require.NoError(t, err)
		require.Equal(t, want, detector.found, stderr)
	}
}
