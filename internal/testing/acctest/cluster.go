// Package acctest is what the acceptance tests stand on: a real cluster, the real CLI with the
// real provider binary, and servers that a test puts beside or in front of the API server.
package acctest

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/yaml"

	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/lab"
)

// Someone is the field manager of whatever a test does behind Terraform's back.
const Someone = "someone"

// Cluster is one test's view of a cluster. In the texts given to its methods, $NS stands for
// Namespace, which also makes the names of cluster-wide objects unique.
type Cluster struct {
	Kubeconfig string
	Config     *rest.Config
	Client     *kube.Client
	Namespace  string

	t testing.TB
	// disposable says that the cluster ends with the test, so that nothing needs tidying up.
	disposable bool
	// callback is an address of this machine that the API server reaches.
	callback string
	// processes is nil unless the test has started the cluster.
	processes *lab.Cluster
}

// SharedCluster returns the cluster that KUBEWRIGHT_TEST_KUBECONFIG names, and never any other.
func SharedCluster(t testing.TB) *Cluster {
	t.Helper()
	kubeconfig := os.Getenv(lab.KubeconfigVariable)
	if kubeconfig == "" {
		t.Skipf("needs a cluster: run `make test`, or name a kubeconfig in %s", lab.KubeconfigVariable)
	}
	return connect(t, kubeconfig, false)
}

// OwnCluster starts an API server, without controllers, for this test alone.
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

// For returns a subtest's view of the cluster, with a namespace of its own.
func (c *Cluster) For(t testing.TB) *Cluster {
	t.Helper()
	view := connect(t, c.Kubeconfig, c.disposable)
	view.processes = c.processes
	return view
}

// RestartAPIServer crashes that of a test's own cluster, and returns once a new one is ready.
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
		Kubeconfig: kubeconfig, Config: config, Client: client, Namespace: "kw" + strings.ToLower(rand.Text()[:10]),
		t: t, disposable: disposable, callback: os.Getenv(lab.CallbackVariable),
	}
	c.Create("{apiVersion: v1, kind: Namespace, metadata: {name: $NS}}")
	return c
}

// Expand replaces $NS.
func (c *Cluster) Expand(text string) string { return strings.ReplaceAll(text, "$NS", c.Namespace) }

// Nodes names the nodes that run ordinary pods.
func (c *Cluster) Nodes() (names []string) {
	c.t.Helper()
	for _, node := range c.List("Node", "kubernetes.io/hostname,!node-role.kubernetes.io/control-plane") {
		names = append(names, node.GetName())
	}
	return names
}

// NeedsNodes skips the test on a cluster that runs no pods.
func (c *Cluster) NeedsNodes() {
	c.t.Helper()
	if len(c.Nodes()) < 3 {
		c.t.Skip("needs a cluster with three nodes: run `make test` as root on Linux, or `make testacc-kind`")
	}
}

// context outlives the test's own, as cleanups use it too.
func (c *Cluster) context() context.Context { return context.WithoutCancel(c.t.Context()) }

// Ref finds an object by name. Without a namespace, it is in the test's.
func (c *Cluster) Ref(name string) kube.Ref {
	c.t.Helper()
	ref, err := c.find(name)
	require.NoError(c.t, err)
	return ref
}

func (c *Cluster) find(name string) (kube.Ref, error) {
	id, err := object.ParseID(c.Expand(name))
	if err != nil {
		return kube.Ref{}, err
	}
	if id.Namespace == "" {
		id.Namespace = c.Namespace
	}
	resource, err := c.Client.Find(c.context(), id.GroupKind())
	return resource.At(id.Namespace, id.Name), err
}

// Get returns an object, or nil if it does not exist.
func (c *Cluster) Get(name string) *unstructured.Unstructured {
	c.t.Helper()
	ref, err := c.find(name)
	if kube.IsNotServed(err) {
		return nil
	}
	require.NoError(c.t, err)
	live, err := c.Client.Get(c.context(), ref)
	require.NoError(c.t, err)
	return live
}

// GetPath is Get by an object's path in the API.
func (c *Cluster) GetPath(path string) *unstructured.Unstructured {
	c.t.Helper()
	client, err := rest.UnversionedRESTClientFor(dynamic.ConfigFor(c.Config))
	require.NoError(c.t, err)
	live := &unstructured.Unstructured{}
	if err := client.Get().AbsPath(path).Do(c.context()).Into(live); apierrors.IsNotFound(err) {
		return nil
	} else if err != nil {
		require.NoError(c.t, err)
	}
	return live
}

// Field returns a field of an object that must exist, as text. A Secret's data is decoded.
func (c *Cluster) Field(name, path string) string {
	c.t.Helper()
	live := c.Get(name)
	require.NotNil(c.t, live, "%s does not exist", name)
	value, err := object.MustParsePath(path).Read(live)
	require.NoError(c.t, err)
	return value
}

// UID returns the UID of an object that must exist.
func (c *Cluster) UID(name string) string {
	c.t.Helper()
	return c.Field(name, ".metadata.uid")
}

// List returns the objects of a kind in the test's namespace.
func (c *Cluster) List(kind, labelSelector string) []*unstructured.Unstructured {
	c.t.Helper()
	list, err := c.Client.List(c.context(), c.Ref(kind+"/any").Resource, kube.Query{Namespace: c.Namespace, LabelSelector: labelSelector})
	require.NoError(c.t, err)
	return list.Items
}

func (c *Cluster) parse(text string) map[string]any {
	c.t.Helper()
	var content map[string]any
	require.NoError(c.t, yaml.Unmarshal([]byte(c.Expand(text)), &content))
	return content
}

// Create makes an object from YAML, and deletes it when the test ends.
func (c *Cluster) Create(text string) {
	c.t.Helper()
	u := &unstructured.Unstructured{Object: c.parse(text)}
	var ref kube.Ref
	c.Eventually(func() (err error) { // The kind may be that of a CRD just created.
		if ref, err = c.find(object.IDOf(u).String()); err == nil {
			ref.Version = u.GroupVersionKind().Version
			_, err = c.Client.Create(c.context(), ref, u.Object, kube.WriteOptions{Manager: Someone})
		}
		return err
	})
	c.DeleteAfterwards(ref.ID().String())
}

// DeleteAfterwards deletes an object, if it exists, when the test ends.
func (c *Cluster) DeleteAfterwards(name string) {
	if !c.disposable {
		c.t.Cleanup(func() { c.Delete(name) })
	}
}

// Edit merges YAML into an object.
func (c *Cluster) Edit(name, patch string) {
	c.t.Helper()
	c.EditWith(name, c.parse(patch))
}

// EditWith merges fields into an object.
func (c *Cluster) EditWith(name string, patch map[string]any) {
	c.t.Helper()
	_, err := c.Client.Merge(c.context(), c.Ref(name), patch, kube.WriteOptions{Manager: Someone})
	require.NoError(c.t, err)
}

// EditStatus merges YAML into an object's status subresource.
func (c *Cluster) EditStatus(name, status string) {
	c.t.Helper()
	ref := c.Ref(name)
	patch, err := json.Marshal(map[string]any{"status": c.parse(status)})
	require.NoError(c.t, err)
	_, err = dynamic.NewForConfigOrDie(c.Config).Resource(ref.GroupVersion().WithResource(ref.Plural)).Namespace(ref.Namespace).
		Patch(c.context(), ref.Name, types.MergePatchType, patch, metav1.PatchOptions{}, "status")
	require.NoError(c.t, err)
}

// Delete deletes an object if it exists, and does not wait.
func (c *Cluster) Delete(name string) {
	c.t.Helper()
	if c.Get(name) != nil {
		_, err := c.Client.Delete(c.context(), c.Ref(name), metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)})
		require.NoError(c.t, err)
	}
}

// Eventually repeats attempt until it succeeds.
func (c *Cluster) Eventually(attempt func() error) {
	c.t.Helper()
	require.NoError(c.t, kube.Retry(c.context(), func(error) time.Duration { return time.Minute }, attempt))
}

// AwaitGone returns once an object does not exist.
func (c *Cluster) AwaitGone(name string) {
	c.t.Helper()
	c.Eventually(func() error {
		if c.Get(name) != nil {
			return fmt.Errorf("%s still exists", c.Expand(name))
		}
		return nil
	})
}

// AwaitField returns once a field of an object has the value.
func (c *Cluster) AwaitField(name, path, want string) {
	c.t.Helper()
	c.Eventually(func() error {
		if value, _ := object.MustParsePath(path).Read(cmp.Or(c.Get(name), &unstructured.Unstructured{})); value != want {
			return fmt.Errorf("%s of %s is %q, not %q", path, c.Expand(name), value, want)
		}
		return nil
	})
}

// Await returns once an object exists.
func (c *Cluster) Await(name string) {
	c.t.Helper()
	c.Eventually(func() error {
		if c.Get(name) == nil {
			return os.ErrNotExist
		}
		return nil
	})
}
