package openyurt_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest/standin"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/enginetest"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/openyurt"
)

const (
	poolLabel       = "apps.openyurt.io/nodepool"
	edgeWorkerLabel = "openyurt.io/is-edge-worker"
)

// version is a version of OpenYurt, and what the tests expect of it.
type version struct {
	standin.Operator
	isAppManager           bool
	poolVersion, joinLabel string
	// kind and selectorKind are the kinds of parent for pools and for pool_selector.
	kind, selectorKind string
}

var versions = []version{
	{
		Operator:     standin.YurtAppManager,
		isAppManager: true,
		poolVersion:  "v1alpha1",
		joinLabel:    "apps.openyurt.io/desired-nodepool",
		kind:         openyurt.UnitedDeployment,
		selectorKind: openyurt.YurtAppDaemon,
	},
	{
		Operator:     standin.YurtManager,
		poolVersion:  "v1beta2",
		joinLabel:    poolLabel,
		kind:         openyurt.YurtAppSet,
		selectorKind: openyurt.YurtAppSet,
	},
}

type (
	poolResource     = enginetest.Typed[openyurt.PoolFacts, openyurt.PoolStatus]
	workloadResource = enginetest.Typed[openyurt.WorkloadFacts, openyurt.WorkloadStatus]
	clusterTests     = map[string]func(*testing.T, *acctest.Cluster)
)

// runInParallel gives each test its own namespace.
func runInParallel(t *testing.T, c *acctest.Cluster, tests clusterTests) {
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, c.For(t))
		})
	}
}

// requireRejected expects the plan's preflight to fail with the phrase, and the apply to fail too.
func requireRejected[F, S any](t *testing.T, r *enginetest.Typed[F, S], spec typed.Reconciler[F, S], phrase string) {
	t.Helper()
	if plan := r.TryPlan(spec).FailedWith(phrase); !typed.IsNotYet(plan.Err) {
		r.TryApply(spec).FailedWith(phrase)
		return
	}
	// The apply retries this error until its timeout. On a busy machine, that may interrupt the first attempt.
	defer func(timeout time.Duration) { r.Timeout = timeout }(r.Timeout)
	r.Timeout = time.Second
	err := r.TryApply(spec).Err
	require.True(t, typed.IsNotYet(err) || errors.Is(err, context.DeadlineExceeded), "unexpected result: %v", err)
}

// importInto replaces the resource's state with an import. The imported spec must need no overrides, and
// must plan no changes.
func importInto[R typed.Reconciler[F, S], F, S any](
	t *testing.T, r *enginetest.Typed[F, S], importer typed.Importer[R], meta typed.Meta,
) R {
	t.Helper()
	scope := &typed.Scope{Engine: r.Engine(), Policy: r.Policy, Planning: true}
	spec, imported, err := importer.Import(t.Context(), scope, meta)
	require.NoError(t, err)
	scope.Prior = imported
	scope.Inventory = imported
	facts, err := spec.Preflight(t.Context(), scope)
	require.NoError(t, err)
	plan, _, err := typed.Plan[F, S](spec, scope, facts)
	require.NoError(t, err)
	matched, mismatches, err := scope.MatchImported(t.Context(), plan)
	require.NoError(t, err)
	require.Empty(t, mismatches)
	r.Save(matched)

	require.Empty(t, r.Refresh(spec).Drift)
	plan = r.TryPlan(spec).Succeeded().Plan
	require.False(t, slices.ContainsFunc(plan.IDs(), plan.IsChanged))
	return spec
}

// createManager creates a Deployment without pods, from which the provider reads yurt-manager's version.
func createManager(c *acctest.Cluster, image string) {
	c.Create(acctest.Deployment("manager", 0, fmt.Sprintf("image: %q", image)))
	c.Edit("Deployment/manager", "metadata: {labels: {app.kubernetes.io/name: yurt-manager}}")
}

func setManagerContainers(c *acctest.Cluster, containers string) {
	c.Edit("Deployment/manager", "spec: {template: {spec: {containers: ["+containers+"]}}}")
}

// TestWithoutKubelets runs the cases that need fake nodes or no pods. It has its own API server, because fake
// nodes would disturb other tests. The subtests run in turn, because all versions of OpenYurt have the same CRDs.
func TestWithoutKubelets(t *testing.T) {
	t.Parallel()
	cluster := acctest.OwnCluster(t)
	run := func(name string, test func(*testing.T, *acctest.Cluster)) {
		t.Run(name, func(t *testing.T) {
			c := cluster.For(t)
			t.Cleanup(func() { uninstall(c) })
			test(t, c)
		})
	}
	run("not installed", testNotInstalled)
	run("pruned patch", testPrunedPatchIsRejectedBeforeAnyWrite)
	run("manager versions", testStatefulSetsNeedAFixedManager)
	run("manager not running", testFailedPoolKeepsItsNodes)
	run(standin.YurtManager16.Name, testNodesCannotLeaveOnOpenYurt16)
	run("conversion is off", testNothingWaitsWithoutConversion)
	run("conversion", func(t *testing.T, c *acctest.Cluster) {
		standin.SkipWithRealOperators(t)
		standin.YurtManager.Run(t, c)
		createManager(c, "yurt-manager:v1.7.0")
		c.Create(defaultServiceAccount)
		runInParallel(t, c, clusterTests{
			"there and back":    testConversionIsAwaited,
			"move":              testMovedNodeIsRevertedFirst,
			"failed conversion": testFailedConversion,
			"failed revert":     testFailedRevert,
			"unfinished":        testUnfinishedConversion,
			"autonomy":          testAutonomy,
			"others' autonomy":  testAutonomyOfOthersStays,
		})
	})
	for _, v := range versions {
		run(v.Name, func(t *testing.T, c *acctest.Cluster) {
			v.Run(t, c)
			runInParallel(t, c, clusterTests{
				"members":      v.testMembers,
				"drift":        v.testPoolDrift,
				"used pool":    v.testUsedPool,
				"no nodes":     v.testPoolWithoutNodes,
				"import":       v.testPoolImport,
				"edge workers": v.testEdgeWorkers,
			})
		})
	}
}

// uninstall removes what a subtest has installed, because the harness deletes nothing from a test's own cluster.
func uninstall(c *acctest.Cluster) {
	c.Delete("MutatingWebhookConfiguration/$NS")
	c.Delete("Deployment/manager")
	for _, node := range c.List("Node", "") {
		c.Delete("Node/" + node.GetName())
	}
	for _, crd := range c.List("CustomResourceDefinition", "") {
		c.Delete("CustomResourceDefinition/" + crd.GetName())
		c.AwaitGone("CustomResourceDefinition/" + crd.GetName())
	}
}

func testNotInstalled(t *testing.T, c *acctest.Cluster) {
	plan := newPoolResource(t, c).TryPlan(poolSpec(c, "a", "1"))
	plan.FailedWith("OpenYurt is not installed, or").Has("Joining may restart containers", "cordons $NS-1")
	require.True(t, typed.IsNotYet(plan.Err))

	plan = newWorkloadResource(t, c).TryPlan(webSpec(c, pools{"east": {}})).FailedWith("OpenYurt is not installed")
	require.True(t, typed.IsNotYet(plan.Err))
}

// TestWorkloads runs the cases that need pods. The pool east has one node, and west has two.
func TestWorkloads(t *testing.T) {
	t.Parallel()
	for _, v := range versions {
		t.Run(v.Name, func(t *testing.T) {
			c := acctest.SharedCluster(t)
			c.SkipWithoutNodes()
			v.Run(t, c)
			if v.isAppManager {
				standin.PreservePoolPatches(c)
			}
			nodes := c.Nodes()
			createCloudPool(t, c, "east", nodes[0])
			createCloudPool(t, c, "west", nodes[1], nodes[2])
			runInParallel(t, c, clusterTests{
				"placements":     v.testPlacements,
				"edits":          v.testEditsAreReverted,
				"scheduling":     v.testSchedulingChanges,
				"pool selector":  v.testPoolSelector,
				"StatefulSets":   v.testStatefulSets,
				"import":         v.testWorkloadImport,
				"failed rollout": v.testFailedRollout,
				"limits":         v.testLimits,
			})
		})
	}
}

func createCloudPool(t *testing.T, c *acctest.Cluster, name string, nodes ...string) {
	r := &poolResource{Resource: enginetest.On(t, c)}
	r.Context = context.WithoutCancel(t.Context())
	pool := &openyurt.Pool{
		Meta:  typed.Meta{Name: name, Labels: map[string]string{"side": name}},
		Type:  openyurt.CloudPool,
		Nodes: nodes,
	}
	t.Cleanup(func() { r.Destroy(pool) })
	r.Apply(pool)
}
