package standin

import (
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

func yurt(version, plural string) resource {
	return resource{Group: "apps.openyurt.io", Version: version, Resource: plural}
}

var (
	unitedDeployments = yurt("v1alpha1", "uniteddeployments")
	oldAppSets        = yurt("v1alpha1", "yurtappsets")
	appDaemons        = yurt("v1alpha1", "yurtappdaemons")
	appSets           = yurt("v1beta1", "yurtappsets")
)

// yurtRelease is told by the version in which it stores a NodePool.
type yurtRelease struct {
	api
	pools resource
}

func (r yurtRelease) isLegacy() bool { return r.pools.Version == "v1alpha1" }

var prunedPatch = "topology: " + open("pools: {type: array, items: "+open("patch: {type: object}")+"}")

// The releases of OpenYurt: yurt-app-manager 0.6.0, and yurt-manager 1.6 and 1.7.
var (
	YurtAppManager = openYurt("yurt-app-manager",
		definition{resource: yurt("v1alpha1", "nodepools"), kind: "NodePool", folder: "openyurt-legacy", clusterWide: true},
		definition{resource: unitedDeployments, kind: "UnitedDeployment", folder: "openyurt-legacy", spec: prunedPatch},
		definition{resource: oldAppSets, kind: "YurtAppSet", spec: prunedPatch},
		definition{resource: appDaemons, kind: "YurtAppDaemon", folder: "openyurt-legacy"},
		definition{resource: yurt("v1alpha1", "yurtingresses"), kind: "YurtIngress", folder: "openyurt-legacy", clusterWide: true})
	YurtManager16 = openYurt("yurt-manager-1.6",
		definition{resource: yurt("v1beta1", "nodepools"), kind: "NodePool", clusterWide: true, olderVersions: []string{"v1alpha1"}},
		definition{resource: appSets, kind: "YurtAppSet"})
	YurtManager = openYurt("yurt-manager",
		definition{resource: yurt("v1beta2", "nodepools"), kind: "NodePool", folder: "openyurt-current", clusterWide: true, olderVersions: []string{"v1alpha1", "v1beta1"}},
		definition{resource: appSets, kind: "YurtAppSet", folder: "openyurt-current", olderVersions: []string{"v1alpha1"}},
		definition{resource: appDaemons, kind: "YurtAppDaemon", folder: "openyurt-current"})
)

func openYurt(name string, definitions ...definition) Operator {
	return Operator{Name: name, definitions: definitions, start: func(c *acctest.Cluster, a api) func() {
		r := yurtRelease{a, definitions[0].resource}
		c.ClusterWebhook("nodes, nodepools, uniteddeployments, yurtappdaemons, yurtappsets", r.admit)
		return func() {
			a.each(nodes, r.reconcileNode)
			a.each(r.pools, r.countMembers)
			if r.isLegacy() {
				for _, parents := range []resource{unitedDeployments, oldAppSets} {
					a.each(parents, func(parent *live) { r.reconcileTopology(parents, parent) })
				}
				a.each(appDaemons, r.reconcileAppDaemon)
			} else {
				a.each(appSets, r.reconcileAppSet)
			}
		}
	}}
}
