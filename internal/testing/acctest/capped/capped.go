// Package capped runs a test in a process of its own, with little memory. Input that escapes a
// limit then fails one test instead of taking the machine down.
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
	memory = 1 << 30
	// hang is far more than any case needs on a loaded machine.
	hang          = 2 * time.Minute
	childVariable = "KUBEWRIGHT_TEST_CAPPED"
)

// Run runs a subtest under the caps, and logs what it took. The parent test is run again in the
// child, so large inputs belong inside the subtest.
func Run(t *testing.T, name string, test func(*testing.T)) {
	t.Helper()
	t.Run(name, func(t *testing.T) {
		if os.Getenv(childVariable) != "" {
			require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_DATA, &syscall.Rlimit{Cur: memory, Max: memory}))
			test(t)
			return
		}
		ctx, cancel := context.WithTimeout(t.Context(), hang)
		defer cancel()
		pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(t.Name()), "/", "$/^") + "$"
		child := exec.CommandContext(ctx, os.Args[0], "-test.v", "-test.run", pattern)
		// Each thread's stack counts against the cap, and garbage must not.
		child.Env = append(os.Environ(), childVariable+"=1", "GOMAXPROCS=2", "GOMEMLIMIT=512MiB")
		output, err := child.CombinedOutput()
		require.NoError(t, ctx.Err(), "it hangs")
		require.NoError(t, err, "%.2000s", output)
		require.Contains(t, string(output), "--- PASS: "+t.Name())
		state := child.ProcessState
		t.Logf("%.1f s of CPU, %d MiB at the peak", (state.UserTime() + state.SystemTime()).Seconds(), state.SysUsage().(*syscall.Rusage).Maxrss>>10)
	})
}
