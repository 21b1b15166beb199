package openyurt_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest/standin"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/enginetest"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/openyurt"
)

const (
	conversionReason = `.status.conditions[?(@.type=="YurtNodeConversionFailed")].reason`
	autonomyOfNode   = `.metadata.annotations['node.openyurt.io/autonomy-duration']`
	// A pod needs this, and the cluster has no controller to create it.
	defaultServiceAccount = "{apiVersion: v1, kind: ServiceAccount, metadata: {name: default}}"
)

// setServant decides how the Jobs on the node $NS-1 end.
func setServant(c *acctest.Cluster, outcome string) {
	c.Edit("Node/$NS-1", "metadata: {annotations: {"+standin.ServantAnnotation+": "+outcome+"}}")
}

// conversionJob returns the name of the Job for the node $NS-1.
func conversionJob(t *testing.T, c *acctest.Cluster) string {
	query := kube.ListOptions{LabelSelector: c.Expand("openyurt.io/conversion-node=$NS-1")}
	jobs, err := c.Client.List(t.Context(), c.Ref("Job/any").Resource, query)
	require.NoError(t, err)
	job := jobs.Items[0]
	return "Job/" + job.GetNamespace() + "/" + job.GetName()
}

func requireFinished(t *testing.T, c *acctest.Cluster, node, reason string) {
	t.Helper()
	require.Equal(t, reason, c.Field("Node/"+node, conversionReason))
	require.Equal(t, reason == "Converted", c.Get("Node/" + node).GetLabels()[edgeWorkerLabel] == "true")
	require.NotContains(t, c.Get("Node/" + node).Object["spec"], "unschedulable")
}

func testConversionIsAwaited(t *testing.T, c *acctest.Cluster) {
	createNodes(c, 2)
	r := newPoolResource(t, c)
	r.Apply(poolSpec(c, "a", "1", "2"))
	requireFinished(t, c, "$NS-1", "Converted")
	requireFinished(t, c, "$NS-2", "Converted")

	// A converted node is not waited for, even if someone has cordoned it.
	c.Edit("Node/$NS-1", "spec: {unschedulable: true}")
	r.Apply(poolSpec(c, "a", "1"))
	requireFinished(t, c, "$NS-2", "Reverted")
	requireNoTraceOfAPool(t, c, "$NS-2")

	r.Destroy(poolSpec(c, "a", "1"))
	requireFinished(t, c, "$NS-1", "Reverted")
	requireNoTraceOfAPool(t, c, "$NS-1")

	cloud := poolSpec(c, "b", "1")
	cloud.Type = openyurt.CloudPool
	r.Apply(cloud)
	requireFinished(t, c, "$NS-1", "Reverted")
}

func testMovedNodeIsRevertedFirst(t *testing.T, c *acctest.Cluster) {
	createNodes(c, 1)
	a := newPoolResource(t, c)
	b := newPoolResource(t, c)
	a.Apply(poolSpec(c, "a", "1"))
	firstJob := c.UID(conversionJob(t, c))

	applied := make(chan error, 1)
	go func() { applied <- a.TryApply(poolSpec(c, "a")).Err }()
	b.Apply(poolSpec(c, "b", "1"))
	require.NoError(t, <-applied)
	requireFinished(t, c, "$NS-1", "Converted")
	require.NotEqual(t, firstJob, c.UID(conversionJob(t, c)), "YurtHub would still serve the first pool")
	require.NotContains(t, c.Field("Node/$NS-1", ".metadata.labels"), "leaving")
}

func testFailedConversion(t *testing.T, c *acctest.Cluster) {
	createNodes(c, 2)
	setServant(c, "fails")
	r := newPoolResource(t, c)
	pool := poolSpec(c, "a", "1", "2")
	for range 2 { // The failure stands for as long as its Job does.
		r.TryApply(pool).FailedWith(
			"OpenYurt failed to convert Node/$NS-1",
			"(ConvertFailed): Job has reached the specified backoff limit",
			"container node-servant: Error, exit code 1",
			"the log of pod node-servant-conversion-$NS-1-",
			"The node stays cordoned",
			"kubectl delete job -n ",
		).Lacks("Node/$NS-2")
	}
	requireFinished(t, c, "$NS-2", "Converted")

	r.Apply(poolSpec(c, "a", "2")).Has("OpenYurt neither reverts nor uncordons $NS-1")
	c.Delete(conversionJob(t, c))
	setServant(c, "succeeds")
	require.Equal(t, "ConvertFailed", c.Field("Node/$NS-1", conversionReason))
	r.Apply(pool)
	requireFinished(t, c, "$NS-1", "Converted")
}

func testFailedRevert(t *testing.T, c *acctest.Cluster) {
	createNodes(c, 1)
	r := newPoolResource(t, c)
	pool := poolSpec(c, "a", "1")
	r.Apply(pool)
	setServant(c, "fails")
	const failure = "OpenYurt failed to revert Node/$NS-1"
	r.TryApply(poolSpec(c, "a")).FailedWith(failure, "(RevertFailed)", "kubectl delete node $NS-1")

	// The node is no member any more, but no later command overlooks it.
	r.TryApply(poolSpec(c, "a")).FailedWith(failure)
	r.TryApply(pool).FailedWith(failure)
	r.TryDestroy(pool).FailedWith(failure)
	require.NotNil(t, c.Get("NodePool/$NS-a"))

	setServant(c, "succeeds")
	c.Delete(conversionJob(t, c))
	r.Destroy(pool)
	requireFinished(t, c, "$NS-1", "Reverted")
	requireNoTraceOfAPool(t, c, "$NS-1")
}

func testUnfinishedConversion(t *testing.T, c *acctest.Cluster) {
	createNodes(c, 1)
	setServant(c, "hangs")
	r := newPoolResource(t, c)
	pool := poolSpec(c, "a", "1")
	r.Wait = false
	r.Apply(pool)
	c.AwaitField("Node/$NS-1", conversionReason, "Converting")

	r.Wait = true
	r.Timeout = 5 * time.Second
	r.TryApply(pool).FailedWith("timed out waiting for OpenYurt to convert Node/$NS-1", "(Converting)",
		"the node is not ready", "The node stays cordoned until")

	// The destroy waits for the Job, until the node is deleted.
	r.Timeout = time.Minute
	destroyed := make(chan error, 1)
	go func() { destroyed <- r.TryDestroy(pool).Err }()
	c.AwaitField("Node/$NS-1", ".metadata.labels['kubewright.io/leaving-pool']", c.Expand("$NS-a"))
	c.Delete("Node/$NS-1")
	require.NoError(t, <-destroyed)
}

func testNothingWaitsWithoutConversion(t *testing.T, c *acctest.Cluster) {
	standin.SkipWithRealOperators(t)
	standin.YurtManager.Run(t, c)
	createManager(c, "yurt-manager:v1.7.0")
	setManagerContainers(c, "{name: yurt-manager, image: a, args: ['--controllers=-yurtnodeconversion,*']}")
	createNodes(c, 1)
	c.EditStatus("Node/$NS-1", "conditions: [{type: YurtNodeConversionFailed, status: 'False', reason: Converting}]")
	r := newPoolResource(t, c)
	pool := poolSpec(c, "a", "1")
	r.Apply(pool)

	pool.Autonomy = "1h"
	requireRejected(t, r, pool, "autonomy works only on edge workers, and these nodes are not: $NS-1")
	r.Destroy(pool)
	requireNoTraceOfAPool(t, c, "$NS-1")
}

func testAutonomy(t *testing.T, c *acctest.Cluster) {
	const toleration = `.spec.tolerations[?(@.key=="node.kubernetes.io/unreachable")].tolerationSeconds`
	createNodes(c, 1)
	c.Create(defaultServiceAccount)
	runPod := func(name string) {
		c.Create(`{apiVersion: v1, kind: Pod, metadata: {name: ` + name + `},
			spec: {nodeName: $NS-1, containers: [{name: a, image: a}]}}`)
		c.EditStatus("Pod/"+name, "phase: Running")
	}
	runPod("early") // OpenYurt overlooks a pod that is older than the conversion.
	r := newPoolResource(t, c)
	pool := withAttributes(poolSpec(c, "a", "1"))
	pool.Autonomy = "24h"
	r.Apply(pool)
	require.Equal(t, "24h", c.Field("Node/$NS-1", autonomyOfNode))
	require.Equal(t, "86400", c.Field("Pod/early", toleration))
	require.Equal(t, pool, importInto(t, r, openyurt.PoolImporter, pool.Meta))

	pool.Nodes = nil // Autonomy is checked on the members, whoever has added them.
	// The controller may still be at work on the last change, and then it finds the first new pod.
	var refreshed enginetest.Report
	for i := 0; i < 3 && len(refreshed.Drift) == 0; i++ {
		runPod(fmt.Sprint("missed-", i))
		refreshed = r.Refresh(pool)
	}
	refreshed.Has("Node/$NS-1: the pool's autonomy has not reached Pod/$NS/missed-")
	r.Apply(pool)
	c.Edit("Node/$NS-1", "metadata: {annotations: {node.openyurt.io/autonomy-duration: 1m}}")
	c.AwaitField("Pod/early", toleration, "60")
	r.Refresh(pool).Has("Node/$NS-1: lost the pool's annotation node.openyurt.io/autonomy-duration")
	r.Apply(pool)
	require.Equal(t, "24h", c.Field("Node/$NS-1", autonomyOfNode))

	r.Destroy(pool)
	requireNoTraceOfAPool(t, c, "$NS-1")
	require.Equal(t, "300", c.Field("Pod/early", toleration))
}

func testAutonomyOfOthersStays(t *testing.T, c *acctest.Cluster) {
	createNodes(c, 1)
	c.Edit("Node/$NS-1", "metadata: {annotations: {node.openyurt.io/autonomy-duration: 1h}}")
	r := newPoolResource(t, c)
	pool := withAttributes(poolSpec(c, "a", "1"))
	r.Apply(pool)
	r.Destroy(pool)
	require.Equal(t, "1h", c.Field("Node/$NS-1", autonomyOfNode))
}
