package openyurt_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest/standin"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/enginetest"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/openyurt"
)

const siteLabel = ".metadata.labels['example.com/site']"

func newPoolResource(t *testing.T, c *acctest.Cluster) *poolResource {
	r := &poolResource{Resource: enginetest.On(t, c)}
	// The harness would delete the pool, which the webhook rejects while the pool has members.
	t.Cleanup(func() { r.Inventory = inventory.Inventory{} })
	return r
}

// createNodes creates the nodes $NS-1 and up. They have no kubelet, and a label and a taint of their own.
func createNodes(c *acctest.Cluster, count int) {
	for i := range count {
		c.Create(fmt.Sprintf(`{apiVersion: v1, kind: Node, metadata: {name: $NS-%d, labels: {own: label}},
			spec: {taints: [{key: own, effect: NoSchedule}]}}`, i+1))
	}
}

// poolSpec returns the Edge pool $NS-<name>, whose members are the nodes $NS-<node>.
func poolSpec(c *acctest.Cluster, name string, nodes ...string) *openyurt.Pool {
	pool := &openyurt.Pool{Meta: typed.Meta{Name: c.Expand("$NS-" + name)}, Type: openyurt.EdgePool, Nodes: []string{}}
	for _, node := range nodes {
		pool.Nodes = append(pool.Nodes, c.Expand("$NS-"+node))
	}
	return pool
}

func withAttributes(pool *openyurt.Pool) *openyurt.Pool {
	pool.NodeAttributes = openyurt.NodeAttributes{
		Labels:      map[string]string{"example.com/site": "a"},
		Annotations: map[string]string{"example.com/note": `a, "b"`},
		Taints:      []corev1.Taint{{Key: "example.com/edge", Effect: corev1.TaintEffectNoSchedule}},
	}
	return pool
}

func requireMember(t *testing.T, c *acctest.Cluster, node, pool string) {
	t.Helper()
	require.Equal(t, c.Expand(pool), c.Get("Node/" + node).GetLabels()[poolLabel])
}

func requireNoTraceOfAPool(t *testing.T, c *acctest.Cluster, name string) {
	t.Helper()
	node := c.Get("Node/" + name)
	const traces = `nodepool|example|leaving|autonomy`
	require.NotRegexp(t, traces, fmt.Sprint(node.GetLabels(), node.GetAnnotations(), node.Object["spec"]))
}

func (v version) testMembers(t *testing.T, c *acctest.Cluster) {
	createNodes(c, 3)
	a := newPoolResource(t, c)
	b := newPoolResource(t, c)
	a.Apply(withAttributes(poolSpec(c, "a", "1", "2")))
	node := c.Get("Node/$NS-2")
	name := c.Expand("$NS-a")
	require.Subset(t, node.GetLabels(), map[string]string{poolLabel: name, v.joinLabel: name, "example.com/site": "a"})
	require.Equal(t, `a, "b"`, node.GetAnnotations()["example.com/note"])
	require.Contains(t, c.Field("Node/$NS-2", ".spec.taints"), "example.com/edge")
	require.EqualValues(t, 2, a.Status.NotReadyNodes)
	b.Apply(poolSpec(c, "b", "3"))

	// Terraform updates both pools at once: node 2 moves from a to b, and node 3 leaves b.
	smaller := withAttributes(poolSpec(c, "a", "1"))
	applied := make(chan error, 1)
	go func() { applied <- a.TryApply(smaller).Err }()
	b.Apply(poolSpec(c, "b", "2"))
	require.NoError(t, <-applied)
	require.Empty(t, a.Refresh(smaller).Drift)
	requireMember(t, c, "$NS-2", "$NS-b")
	require.NotContains(t, c.Field("Node/$NS-2", ".spec.taints"), "example.com/edge")
	require.NotContains(t, c.Get("Node/$NS-2").GetLabels(), "example.com/site")
	requireNoTraceOfAPool(t, c, "$NS-3")

	b.IfExists = ownership.IfExistsUse // The resource created the pool, so it still owns it.
	b.Apply(poolSpec(c, "b"))
	requireNoTraceOfAPool(t, c, "$NS-2")

	b.Destroy(poolSpec(c, "b"))
	a.Destroy(smaller)
	require.Nil(t, c.Get("NodePool/$NS-a"))
	requireNoTraceOfAPool(t, c, "$NS-1")
	require.Contains(t, c.Field("Node/$NS-1", ".spec.taints"), `"key":"own"`)
	require.Equal(t, "label", c.Field("Node/$NS-1", ".metadata.labels.own"))
}

func (v version) testPoolDrift(t *testing.T, c *acctest.Cluster) {
	createNodes(c, 2)
	r := newPoolResource(t, c)
	pool := withAttributes(poolSpec(c, "a", "1"))
	r.Apply(pool)

	c.Edit("Node/$NS-1", "{metadata: {labels: {example.com/site: null}}, spec: {taints: []}}")
	c.Edit("Node/$NS-2", "metadata: {labels: {"+v.joinLabel+": $NS-a}}")
	c.AwaitField("Node/$NS-2", siteLabel, "a")
	r.Refresh(pool).Has(
		"Node/$NS-1: lost the pool's label example.com/site",
		"Node/$NS-1: lost the pool's taint example.com/edge",
		"Node/$NS-2: in the pool, but not in nodes")
	r.Apply(pool)
	require.Contains(t, c.Field("Node/$NS-1", ".spec.taints"), "example.com/edge")
	requireNoTraceOfAPool(t, c, "$NS-2")

	ref := c.Ref("NodePool/$NS-a")
	ref.Version = v.poolVersion // A conversion from another version would lose the labels.
	patch := openyurt.ParseYAML("spec: {labels: {example.com/site: b}}")
	_, err := c.Client.MergePatch(t.Context(), ref, patch, kube.WriteOptions{FieldManager: acctest.ExternalManager})
	require.NoError(t, err)
	c.AwaitField("Node/$NS-1", siteLabel, "b")
	r.Refresh(pool).Has("was changed by someone")
	r.Apply(pool)
	require.Equal(t, "a", c.Field("Node/$NS-1", siteLabel))
}

func (version) testUsedPool(t *testing.T, c *acctest.Cluster) {
	createNodes(c, 2)
	newPoolResource(t, c).Apply(poolSpec(c, "a", "1"))
	user := newPoolResource(t, c)
	user.IfExists = ownership.IfExistsUse
	user.Apply(poolSpec(c, "a", "2"))
	requireMember(t, c, "$NS-2", "$NS-a")

	user.Destroy(poolSpec(c, "a", "2"))
	requireMember(t, c, "$NS-1", "$NS-a")
	requireNoTraceOfAPool(t, c, "$NS-2")
}

// Without nodes, the resource leaves membership to others until it deletes the pool.
func (v version) testPoolWithoutNodes(t *testing.T, c *acctest.Cluster) {
	createNodes(c, 1)
	r := newPoolResource(t, c)
	pool := withAttributes(poolSpec(c, "a"))
	pool.Nodes = nil
	pool.Overrides = openyurt.ParseYAML("spec: {labels: {example.com/site: overridden}}")
	r.Apply(pool)
	c.Edit("Node/$NS-1", "metadata: {labels: {"+v.joinLabel+": $NS-a}}")
	c.AwaitField("Node/$NS-1", siteLabel, "overridden")
	require.Empty(t, r.Refresh(pool).Drift)

	r.Destroy(pool)
	cloud := &openyurt.Pool{Meta: typed.Meta{Name: pool.Name}, Type: openyurt.CloudPool}
	r.Apply(cloud)
	require.Equal(t, "Cloud", c.Field("NodePool/$NS-a", ".spec.type"))
	requireNoTraceOfAPool(t, c, "$NS-1")

	cloud.Nodes = []string{c.Expand("$NS-9")}
	requireRejected(t, r, cloud, "there is no node $NS-9")
}

func (version) testPoolImport(t *testing.T, c *acctest.Cluster) {
	createNodes(c, 1)
	r := newPoolResource(t, c)
	pool := withAttributes(poolSpec(c, "a", "1"))
	r.Apply(pool)
	uid := c.UID("NodePool/$NS-a")

	require.Equal(t, pool, importInto(t, r, openyurt.PoolImporter, pool.Meta))
	r.Apply(pool)
	require.Equal(t, uid, c.UID("NodePool/$NS-a"))
	requireMember(t, c, "$NS-1", "$NS-a")
}

func (v version) testEdgeWorkers(t *testing.T, c *acctest.Cluster) {
	createNodes(c, 1)
	r := newPoolResource(t, c)
	pool := poolSpec(c, "a", "1")
	pool.LabelEdgeWorkers = true
	if !v.isAppManager {
		requireRejected(t, r, pool, "OpenYurt 1.7 sets openyurt.io/is-edge-worker itself")
		r.TryPlan(poolSpec(c, "a", "1")).Succeeded().Has("Joining restarts containers", "cordons $NS-1")
		return
	}
	r.Apply(pool).Lacks("restart")
	require.Equal(t, "true", c.Get("Node/$NS-1").GetLabels()[edgeWorkerLabel])
	r.Destroy(pool)
	require.NotContains(t, c.Get("Node/$NS-1").GetLabels(), edgeWorkerLabel)

	pool.Name = "default-nodepool"
	r.TryPlan(pool).FailedWith("does not allow the pool default-nodepool to be deleted")
}

func testNodesCannotLeaveOnOpenYurt16(t *testing.T, c *acctest.Cluster) {
	standin.YurtManager16.Run(t, c)
	createNodes(c, 2)
	r := newPoolResource(t, c)
	r.Apply(withAttributes(poolSpec(c, "a", "1", "2"))).Lacks("restart")

	smaller := withAttributes(poolSpec(c, "a", "1"))
	requireRejected(t, r, smaller, "cannot take $NS-2 out of a pool: OpenYurt 1.4 to 1.6 never let a node leave")
	c.Delete("Node/$NS-2")
	r.Apply(smaller)

	r.TryDestroy(smaller).FailedWith("cannot take $NS-1 out of a pool")
	c.Delete("Node/$NS-1")
	r.Destroy(smaller)
}

func testFailedPoolKeepsItsNodes(t *testing.T, c *acctest.Cluster) {
	standin.YurtManager.InstallCRDs(t, c)
	createNodes(c, 1)
	r := newPoolResource(t, c)
	pool := poolSpec(c, "a", "1")
	r.Timeout = 3 * time.Second
	r.TryApply(pool).FailedWith("Is OpenYurt's manager running?")
	require.Empty(t, r.Inventory.Records, "a failed create must save no state, or Terraform would taint it")
	uid := c.UID("NodePool/$NS-a")

	r.Timeout = time.Minute
	r.Wait = false
	r.Apply(pool)
	require.Equal(t, uid, c.UID("NodePool/$NS-a"))

	c.Edit("Node/$NS-1", "metadata: {labels: {"+edgeWorkerLabel+": 'true'}}")
	r.TryPlan(poolSpec(c, "a")).Succeeded().Has("Leaving restarts containers")
	createManager(c, "yurt-manager:v1.7.0")
	setManagerContainers(c, "{name: yurt-manager, image: a, args: ['--controllers=-yurtnodeconversion,*']}")
	r.TryPlan(poolSpec(c, "a")).Succeeded().Lacks("restart")
}
