// Package capped runs a test in a child process with limited memory and time. Input that gets past a
// size limit then fails one test instead of taking the machine down.
package capped

import (
	"context"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const (
	memoryLimit = 1 << 30
	// timeLimit is far more than any case needs on a loaded machine.
	timeLimit     = 2 * time.Minute
	childVariable = "KUBEWRIGHT_TEST_CAPPED"
)

// Run runs a subtest under the limits, and logs its CPU time and peak memory. The child runs the
// parent test again, so large inputs belong inside the subtest.
func Run(t *testing.T, name string, test func(*testing.T)) {
	t.Helper()
	t.Run(name, func(t *testing.T) {
		if os.Getenv(childVariable) != "" {
			limit := syscall.Rlimit{Cur: memoryLimit, Max: memoryLimit}
			require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_DATA, &limit))
			test(t)
			return
		}
		ctx, cancel := context.WithTimeout(t.Context(), timeLimit)
		defer cancel()
		pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(t.Name()), "/", "$/^") + "$"
		child := exec.CommandContext(ctx, os.Args[0], "-test.v", "-test.run", pattern)
		// Thread stacks and uncollected garbage count against the limit, so keep both small.
		child.Env = append(os.Environ(), childVariable+"=1", "GOMAXPROCS=2", "GOMEMLIMIT=512MiB")
		output, err := child.CombinedOutput()
		require.NoError(t, ctx.Err(), "the test did not finish in time")
		require.NoError(t, err, "%.2000s", output)
		require.Contains(t, string(output), "--- PASS: "+t.Name())
		state := child.ProcessState
		cpu := state.UserTime() + state.SystemTime()
		peakMiB := state.SysUsage().(*syscall.Rusage).Maxrss >> 10
		t.Logf("%.1f s of CPU, %d MiB at the peak", cpu.Seconds(), peakMiB)
	})
}

// RunFullSize is Run for a case whose input really reaches a limit. That takes seconds, so only `make test` runs it.
func RunFullSize(t *testing.T, name string, test func(*testing.T)) {
	t.Helper()
	if os.Getenv("KUBEWRIGHT_TEST_FULL_SIZE") == "" {
		t.Run(name, func(t *testing.T) { t.Skip("uses full-size input: run `make test`") })
		return
	}
	Run(t, name, test)
}
