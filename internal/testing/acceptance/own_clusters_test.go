package acceptance

import (
	"testing"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest/standin"
)

// Starting a cluster is expensive, so tests that cannot use the shared cluster are grouped here by the kind of
// cluster that they need.

// ownClusterTest is a test in its own workspace and namespace of its group's cluster.
type ownClusterTest func(*testing.T, *acctest.Workspace)

// runGroup runs the tests in first one after another, and then the tests in rest in parallel.
func runGroup(t *testing.T, cluster *acctest.Cluster, first, rest map[string]ownClusterTest) {
	for name, test := range first {
		t.Run(name, func(t *testing.T) { test(t, acctest.WorkspaceOn(cluster.For(t))) })
	}
	for name, test := range rest {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, acctest.WorkspaceOn(cluster.For(t)))
		})
	}
}

var allOperators = []standin.Operator{
	standin.YurtManager, standin.Jiva, standin.Lightrun, standin.KubeVirt, standin.SnapshotsAndMigrations,
}

// These tests need the operators' CRDs, but no operator.
func TestWithOperatorCRDs(t *testing.T) {
	t.Parallel()
	cluster := acctest.OwnCluster(t)
	for _, operator := range allOperators {
		operator.InstallCRDs(t, cluster)
	}
	// The query counts everything on the cluster, so it goes first.
	runGroup(t, cluster, map[string]ownClusterTest{"query": queryFindsEverythingImportable}, map[string]ownClusterTest{
		"reference examples": referenceExamples,
		"disk summaries":     planSummarizesDisks,
		"secret inputs":      clusterScene.play,
	})
}

// These tests use fixed names, or need a second cluster.
func TestOnEmptyCluster(t *testing.T) {
	t.Parallel()
	// The first tests expect their objects to be missing, and the others create some of those objects.
	runGroup(t, acctest.OwnCluster(t), map[string]ownClusterTest{
		"stored resources": storedResourcesAreUnchanged,
		"stored summaries": storedStateGetsASummaryWithAChange,
	}, map[string]ownClusterTest{
		"stored blueprint": storedBlueprintStillOpens,
		"stored release":   storedReleaseIsNotUpgraded,
		"cluster identity": resourceKnowsItsCluster,
	})
}

// The modules use fixed names.
func TestModules(t *testing.T) {
	t.Parallel()
	runGroup(t, acctest.OwnCluster(t), nil, map[string]ownClusterTest{
		"operators": operatorModules,
		"kubevirt":  kubeVirtModule,
		"cni":       cniModule,
		"longhorn":  longhornModule,
		"addons": func(t *testing.T, w *acctest.Workspace) {
			// Both install Grafana and MinIO.
			t.Run("local disks", func(t *testing.T) { addonsOnLocalDisks(t, acctest.WorkspaceOn(w.For(t))) })
			addonsModule(t, w)
		},
	})
}
