// Package standin stands in for the operators whose images a test cannot have. Each does what its
// original is known to do, faults included. The same tests can be run against the originals.
package standin

import (
	"bufio"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

// originalsVariable names a folder with a program for each Operator's Name. Given KUBECONFIG, it
// installs the original's CRDs and webhooks, prints a line once that serves, and ends on SIGTERM.
const originalsVariable = "KUBEWRIGHT_TEST_OPERATORS"

// SkipOriginals skips the rest of a test that the originals cannot do here: it needs a later release, or a guest.
func SkipOriginals(t *testing.T) {
	t.Helper()
	if os.Getenv(originalsVariable) != "" {
		t.Skip("only a stand-in can do the rest")
	}
}

// Operator is one release of an operator.
type Operator struct {
	Name string

	definitions []definition
	// start sets up any webhooks, and returns one pass of the controllers.
	start func(*acctest.Cluster, api) (pass func())
	// surround starts what the original needs beside it too, and returns variables for the original.
	surround func(*testing.T, *acctest.Cluster) []string
}

// Run installs the operator on the cluster for the rest of the test.
func (o Operator) Run(t *testing.T, c *acctest.Cluster) {
	t.Helper()
	var env []string
	if o.surround != nil {
		env = o.surround(t, c)
	}
	if folder := os.Getenv(originalsVariable); folder != "" {
		runOriginal(t, filepath.Join(folder, o.Name), append(env, "KUBECONFIG="+c.Kubeconfig))
	} else {
		o.RunStandIn(t, c)
	}
	t.Cleanup(func() { // This comes first, while the operator still serves finalizers and conversions.
		for _, d := range o.definitions {
			c.Delete(d.id())
			c.AwaitGone(d.id())
		}
	})
}

// RunStandIn never runs the original, nor what surrounds it.
func (o Operator) RunStandIn(t *testing.T, c *acctest.Cluster) {
	t.Helper()
	o.Define(t, c)
	repeat(t, o.start(c, connect(t, c)))
}

// Define installs the operator's CRDs alone.
func (o Operator) Define(t *testing.T, c *acctest.Cluster) {
	t.Helper()
	for _, crd := range o.CRDs(t) {
		c.Create(crd)
	}
	for _, d := range o.definitions {
		c.AwaitField(d.id(), `.status.conditions[?(@.type=="Established")].status`, "True")
	}
}

func repeat(t *testing.T, pass func()) {
	ctx, stop := context.WithCancel(context.WithoutCancel(t.Context()))
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for ; ctx.Err() == nil; time.Sleep(250 * time.Millisecond) {
			pass()
		}
	}()
	t.Cleanup(func() {
		stop()
		<-stopped
	})
}

func runOriginal(t *testing.T, program string, env []string) {
	t.Helper()
	if _, err := os.Stat(program); err != nil {
		t.Skipf("%s has no %s", originalsVariable, filepath.Base(program))
	}
	log, err := os.Create(program + ".log")
	require.NoError(t, err)
	defer log.Close()
	cmd := exec.Command(program)
	cmd.Env, cmd.Stderr = slices.Concat(os.Environ(), env), log
	output, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		_ = cmd.Wait()
	})
	require.True(t, bufio.NewScanner(output).Scan(), "it has ended: see %s", log.Name())
}
