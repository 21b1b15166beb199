// Package acctest gives tests a real cluster, the real CLI with the real provider binary, and servers
// to run beside or in front of the API server. Any package's tests can use it, with no TestMain. A
// test that needs a cluster is skipped if there is none.
package acctest

import (
	"context"
	"crypto/rand"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/lab"
)

// ExternalManager is the field manager of every change that a test applies outside Terraform.
const ExternalManager = "someone"

// Cluster is one test's view of a cluster. In the arguments of its methods, $NS stands for Namespace,
// which is unique to the test. Use $NS in the names of cluster-scoped objects too.
type Cluster struct {
	Kubeconfig string
	Config     *rest.Config
	Client     *kube.Client
	Namespace  string

	t testing.TB
	// disposable is true if the cluster stops when the test ends, so that no object needs to be deleted.
	disposable bool
	// callback is an address of this machine that the API server can reach.
	callback string
	// processes is nil unless the test has started the cluster.
	processes *lab.Cluster
}

// SharedCluster returns the cluster that KUBEWRIGHT_TEST_KUBECONFIG names. It never uses KUBECONFIG.
func SharedCluster(t testing.TB) *Cluster {
	t.Helper()
	kubeconfig := os.Getenv(lab.KubeconfigVariable)
	if kubeconfig == "" {
		t.Skipf("needs a cluster: run `make test`, or name a kubeconfig in %s", lab.KubeconfigVariable)
	}
	return connect(t, kubeconfig, false)
}

// OwnCluster starts an API server, without controllers, for this test alone. That costs about
// three seconds of CPU, so prefer SharedCluster.
func OwnCluster(t testing.TB) *Cluster {
	t.Helper()
	return OwnClusterWith(t, lab.Options{APIOnly: true})
}

// OwnClusterWith starts a cluster for this test alone. It cannot have nodes.
func OwnClusterWith(t testing.TB, options lab.Options) *Cluster {
	t.Helper()
	if os.Getenv(lab.KubeconfigVariable) == "" {
		t.Skip("needs a cluster: run `make test`")
	}
	cluster, err := lab.Start(t.Context(), options)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, cluster.Stop()) })
	c := connect(t, cluster.Kubeconfig, true)
	c.processes = cluster
	return c
}

// For returns a subtest's view of the cluster, with a new namespace.
func (c *Cluster) For(t testing.TB) *Cluster {
	t.Helper()
	view := connect(t, c.Kubeconfig, c.disposable)
	view.processes = c.processes
	return view
}

// RestartAPIServer kills the API server of a cluster from OwnCluster, and waits until it is ready again.
func (c *Cluster) RestartAPIServer() {
	c.t.Helper()
	require.NoError(c.t, c.processes.RestartAPIServer(c.context()))
}

func connect(t testing.TB, kubeconfig string, disposable bool) *Cluster {
	t.Helper()
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	require.NoError(t, err)
	require.NoError(t, rest.LoadTLSFiles(config))
	client, err := kube.NewClient(config)
	require.NoError(t, err)
	c := &Cluster{
		Kubeconfig: kubeconfig,
		Config:     config,
		Client:     client,
		Namespace:  "kw" + strings.ToLower(rand.Text()[:10]),
		t:          t,
		disposable: disposable,
		callback:   os.Getenv(lab.CallbackVariable),
	}
	c.create("{apiVersion: v1, kind: Namespace, metadata: {name: $NS}}")
	if !disposable {
		t.Cleanup(c.deleteNamespace)
	}
	return c
}

// deleteNamespace deletes the test's namespace. That costs the cluster more CPU time than most tests do, so on
// a throw-away cluster a namespace without pods stays.
func (c *Cluster) deleteNamespace() {
	if os.Getenv(lab.ThrowAwayVariable) == "" || len(c.List("Pod", "")) > 0 {
		c.Delete("Namespace/$NS")
	}
}

// Expand replaces $NS with the test's namespace.
func (c *Cluster) Expand(text string) string { return strings.ReplaceAll(text, "$NS", c.Namespace) }

// Nodes returns the names of the worker nodes.
func (c *Cluster) Nodes() (names []string) {
	c.t.Helper()
	for _, node := range c.List("Node", "kubernetes.io/hostname,!node-role.kubernetes.io/control-plane") {
		names = append(names, node.GetName())
	}
	return names
}

// SkipWithoutNodes skips the test unless the cluster has three worker nodes.
func (c *Cluster) SkipWithoutNodes() {
	c.t.Helper()
	if len(c.Nodes()) < 3 {
		c.t.Skip("needs a cluster with three nodes: run `make test` as root on Linux, or `make testacc-kind`")
	}
}

// context is not cancelled when the test ends, because cleanups use it too.
func (c *Cluster) context() context.Context { return context.WithoutCancel(c.t.Context()) }
