package standin

import (
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/gofrs/flock"
	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

func yurt(version, plural string) resource {
	return resource{Group: "apps.openyurt.io", Version: version, Resource: plural}
}

var (
	unitedDeployments = yurt("v1alpha1", "uniteddeployments")
	v1alpha1AppSets   = yurt("v1alpha1", "yurtappsets")
	appDaemons        = yurt("v1alpha1", "yurtappdaemons")
	appSets           = yurt("v1beta1", "yurtappsets")
)

// The folders of the upstream CRDs.
const (
	yurtAppManagerCRDs = "openyurt-legacy"
	yurtManagerCRDs    = "openyurt-current"
)

// prunedPatch is a schema that, like the upstream schema, makes the API server prune the content of a pool's patch.
var prunedPatch = "topology: " + openSchema("pools: {type: array, items: "+openSchema("patch: {type: object}")+"}")

// YurtAppManager is yurt-app-manager 0.6.0.
var YurtAppManager = openYurt("yurt-app-manager", []definition{
	{resource: yurt("v1alpha1", "nodepools"), kind: "NodePool", folder: yurtAppManagerCRDs, clusterScoped: true},
	{resource: unitedDeployments, kind: "UnitedDeployment", folder: yurtAppManagerCRDs, spec: prunedPatch},
	{resource: v1alpha1AppSets, kind: "YurtAppSet", spec: prunedPatch},
	{resource: appDaemons, kind: "YurtAppDaemon", folder: yurtAppManagerCRDs},
	{resource: yurt("v1alpha1", "yurtingresses"), kind: "YurtIngress", folder: yurtAppManagerCRDs, clusterScoped: true},
})

// YurtManager16 is yurt-manager 1.6.
var YurtManager16 = openYurt("yurt-manager-1.6", []definition{
	{
		resource:      yurt("v1beta1", "nodepools"),
		kind:          "NodePool",
		clusterScoped: true,
		olderVersions: []string{"v1alpha1"},
	},
	{resource: appSets, kind: "YurtAppSet"},
})

// YurtManager is yurt-manager 1.7.
var YurtManager = openYurt("yurt-manager", []definition{
	{
		resource:      yurt("v1beta2", "nodepools"),
		kind:          "NodePool",
		folder:        yurtManagerCRDs,
		clusterScoped: true,
		olderVersions: []string{"v1alpha1", "v1beta1"},
	},
	{resource: appSets, kind: "YurtAppSet", folder: yurtManagerCRDs, olderVersions: []string{"v1alpha1"}},
	{resource: appDaemons, kind: "YurtAppDaemon", folder: yurtManagerCRDs},
})

// openYurt returns one version of OpenYurt. The first definition must be NodePool's.
func openYurt(name string, definitions []definition) Operator {
	start := func(c *acctest.Cluster, a api) func() {
		y := yurtController{api: a, pools: definitions[0].resource, toBind: new(sync.Map)}
		c.ClusterWebhook("nodes, nodepools, uniteddeployments, yurtappdaemons, yurtappsets", y.admit)
		return y.reconcileAll
	}
	return Operator{Name: name, definitions: definitions, start: start, startSupport: lockRealOpenYurt}
}

// lockRealOpenYurt lets only one real manager run at a time, even if tests use different clusters.
// Two of them would share a log file, and may listen on the same ports.
func lockRealOpenYurt(t *testing.T, _ *acctest.Cluster) (env []string) {
	if os.Getenv(realOperatorsVariable) != "" {
		lock := flock.New(filepath.Join(os.TempDir(), "kubewright-real-openyurt.lock"))
		require.NoError(t, lock.Lock())
		t.Cleanup(func() { require.NoError(t, lock.Unlock()) })
	}
	return nil
}

// PreservePoolPatches fixes yurt-app-manager's UnitedDeployment CRD as the openyurt module does, so that the
// API server no longer prunes a pool's patch.
func PreservePoolPatches(c *acctest.Cluster) {
	crd := definition{resource: unitedDeployments}.id()
	versions := object.Maps(c.Get(crd).Object, "spec", "versions")
	spec := object.Map(versions[0], "schema", "openAPIV3Schema", "properties", "spec")
	pool := object.Map(spec, "properties", "topology", "properties", "pools", "items")
	object.Map(pool, "properties", "patch")["x-kubernetes-preserve-unknown-fields"] = true
	c.EditWith(crd, fields{"spec": fields{"versions": versions}})
}

// yurtController simulates OpenYurt's controllers and webhooks.
type yurtController struct {
	api
	// pools is NodePool in its storage version, which identifies the version of OpenYurt.
	pools resource
	// toBind maps the name of each node whose pods are to be updated to its autonomy.
	toBind *sync.Map
}

func (y yurtController) isAppManager() bool { return y.pools.Version == "v1alpha1" }

func (y yurtController) reconcileAll() {
	y.each(nodes, y.reconcileNode)
	y.each(y.pools, y.updatePoolStatus)
	if y.pools.Version == "v1beta2" {
		y.convertNodes()
	}
	if !y.isAppManager() {
		y.each(nodes, y.bindPods)
		y.each(appSets, y.reconcileAppSet)
		return
	}
	for _, parents := range []resource{unitedDeployments, v1alpha1AppSets} {
		y.each(parents, func(parent *live) { y.reconcileTopology(parents, parent) })
	}
	y.each(appDaemons, y.reconcileAppDaemon)
}
