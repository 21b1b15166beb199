// Package standin simulates the operators whose images are not available to tests. A stand-in behaves as
// the real operator is known to, including its bugs. The same tests can run against the real operators.
package standin

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/gofrs/flock"
	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/lab"
)

// realOperatorsVariable names a folder that has a program for each Operator's Name. The program reads KUBECONFIG,
// installs the real operator's CRDs and webhooks, prints a line once the operator runs, and exits on SIGTERM.
const realOperatorsVariable = "KUBEWRIGHT_TEST_OPERATORS"

// SkipWithRealOperators skips the rest of the test if it runs against real operators. Use it before steps that need
// a newer operator or a running VM.
func SkipWithRealOperators(t *testing.T) {
	t.Helper()
	if os.Getenv(realOperatorsVariable) != "" {
		t.Skip("the rest of this test needs a stand-in operator")
	}
}

// Operator is one version of an operator.
type Operator struct {
	Name string

	definitions []definition
	// start installs any webhooks, and returns a function that reconciles every object once.
	start func(*acctest.Cluster, api) (pass func())
	// startSupport starts the services that both the stand-in and the real operator need. It returns
	// environment variables for the real operator.
	startSupport func(*testing.T, *acctest.Cluster) []string
}

// Run installs the operator on the cluster for the rest of the test. On the shared cluster, it first waits
// for any other test that has the same operator installed, even in another package.
func (o Operator) Run(t *testing.T, c *acctest.Cluster) {
	t.Helper()
	o.lock(t, c)
	var env []string
	if o.startSupport != nil {
		env = o.startSupport(t, c)
	}
	if folder := os.Getenv(realOperatorsVariable); folder != "" {
		runRealOperator(t, filepath.Join(folder, o.Name), append(env, "KUBECONFIG="+c.Kubeconfig))
	} else {
		o.createCRDs(t, c)
		o.runControllers(t, c)
	}
	// Cleanups run in reverse order, so the operator still handles finalizers and conversions during this one.
	t.Cleanup(func() {
		for _, d := range o.definitions {
			c.Delete(d.id())
			c.AwaitGone(d.id())
		}
	})
}

// RunStandIn runs the stand-in's controllers without their supporting services. It never runs the real operator.
func (o Operator) RunStandIn(t *testing.T, c *acctest.Cluster) {
	t.Helper()
	o.InstallCRDs(t, c)
	o.runControllers(t, c)
}

func (o Operator) runControllers(t *testing.T, c *acctest.Cluster) {
	a := connect(t, c)
	a.repeat(t, o.start(c, a))
}

// InstallCRDs installs only the operator's CRDs. It waits for other tests as Run does.
func (o Operator) InstallCRDs(t *testing.T, c *acctest.Cluster) {
	t.Helper()
	o.lock(t, c)
	o.createCRDs(t, c)
}

// lock reserves the operator's API group on the shared cluster until the test ends. CRDs are cluster-scoped,
// and `go test` runs several packages at once.
func (o Operator) lock(t *testing.T, c *acctest.Cluster) {
	t.Helper()
	if c.Kubeconfig != os.Getenv(lab.KubeconfigVariable) {
		return
	}
	name := "kubewright-" + o.definitions[0].resource.Group + "-" + hashOf(c.Kubeconfig) + ".lock"
	lock := flock.New(filepath.Join(os.TempDir(), name))
	require.NoError(t, lock.Lock())
	t.Cleanup(func() { require.NoError(t, lock.Unlock()) })
}

func (o Operator) createCRDs(t *testing.T, c *acctest.Cluster) {
	t.Helper()
	for _, crd := range o.CRDs(t) {
		c.Create(crd)
	}
	for _, d := range o.definitions {
		c.AwaitField(d.id(), `.status.conditions[?(@.type=="Established")].status`, "True")
	}
}

func runRealOperator(t *testing.T, program string, env []string) {
	t.Helper()
	if _, err := os.Stat(program); err != nil {
		t.Skipf("%s has no %s", realOperatorsVariable, filepath.Base(program))
	}
	log, err := os.Create(program + ".log")
	require.NoError(t, err)
	defer log.Close()
	cmd := exec.Command(program)
	cmd.Env = slices.Concat(os.Environ(), env)
	cmd.Stderr = log
	output, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		_ = cmd.Wait()
	})
	require.True(t, bufio.NewScanner(output).Scan(), "the operator exited before it was ready: see %s", log.Name())
}
