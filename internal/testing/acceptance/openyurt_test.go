package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest/standin"
)

const poolLabel = "apps.openyurt.io/nodepool"

// yurtRelease is what the tests expect of a release of OpenYurt.
type yurtRelease struct {
	standin.Operator
	legacy                                     bool
	poolVersion, joinLabel, kind, selectorKind string
}

// TestOpenYurt runs alone, as the releases claim the same CRDs and the example taints nodes.
func TestOpenYurt(t *testing.T) {
	for _, r := range []yurtRelease{
		{standin.YurtAppManager, true, "v1alpha1", "apps.openyurt.io/desired-nodepool", "UnitedDeployment", "YurtAppDaemon"},
		{standin.YurtManager, false, "v1beta2", poolLabel, "YurtAppSet", "YurtAppSet"},
	} {
		t.Run(r.Name, func(t *testing.T) {
			c := acctest.SharedCluster(t)
			c.NeedsNodes()
			if r.Run(t, c); r.legacy {
				keepPatches(c)
			}
			t.Run("resources", func(t *testing.T) {
				pools, nodes := acctest.WorkspaceOn(acctest.SharedCluster(t)), c.Nodes()
				pools.Typed("node_pool", "east", fmt.Sprintf("name = \"east\"\ntype = \"Cloud\"\nnodes = [%q]\nlabels = { side = \"east\" }", nodes[0]))
				pools.Typed("node_pool", "west", fmt.Sprintf("name = \"west\"\ntype = \"Cloud\"\nnodes = [%q, %q]", nodes[1], nodes[2]))
				pools.Apply()
				runAll(t, map[string]func(*testing.T, *acctest.Workspace){
					"pool members": r.poolMembers, "pool drift": r.poolDrift, "empty pool": r.emptyPool, "pool import": r.poolImport, "edge workers": r.edgeWorkers,
					"placements": r.placements, "pool selector": r.poolSelector, "stateful sets": r.statefulSets, "workload import": r.workloadImport,
					"used pool": r.usedPool, "failed rollout": r.failedRollout, "limits": r.limits,
				})
			})
			t.Run("example", r.edgeExample)
		})
	}
}

const unitedDeploymentCRD = "CustomResourceDefinition/uniteddeployments.apps.openyurt.io"

func patchSchema(versions []map[string]any) map[string]any {
	return object.Map(versions[0], strings.Fields("schema openAPIV3Schema properties spec properties topology properties pools items properties patch")...)
}

func keepPatches(c *acctest.Cluster) {
	versions := object.Maps(c.Get(unitedDeploymentCRD).Object, "spec", "versions")
	patchSchema(versions)["x-kubernetes-preserve-unknown-fields"] = true
	c.EditWith(unitedDeploymentCRD, map[string]any{"spec": map[string]any{"versions": versions}})
}

// runningPods returns "<pool of its node> <image>" for each ready pod that is staying.
func runningPods(w *acctest.Workspace) (pods []string) {
	for _, pod := range w.List("Pod", "") {
		if status := object.Maps(pod.Object, "status", "containerStatuses"); pod.GetDeletionTimestamp() == nil && len(status) > 0 && status[0]["ready"] == true {
			node := w.Get("Node/" + object.Text(pod.Object, "spec", "nodeName"))
			pods = append(pods, node.GetLabels()[poolLabel]+" "+object.Text(object.Maps(pod.Object, "spec", "containers")[0], "image"))
		}
	}
	return pods
}

func (r yurtRelease) edgeExample(t *testing.T) {
	w := acctest.WorkspaceOn(acctest.SharedCluster(t))
	nodes := w.Nodes()
	useExample(t, w, "edge", fmt.Sprintf("install = false\nnamespace = \"$NS\"\ncloud_node = %q\nedge_nodes = [%q, %q]", nodes[0], nodes[1], nodes[2]))
	w.Run(0, "apply", "-auto-approve")
	require.ElementsMatch(t, []string{"beijing nginx:1.19.0", "hangzhou nginx:1.19.3", "hangzhou nginx:1.19.3"}, runningPods(w))
	require.Equal(t, r.kind, w.State("web").Attributes.Kind)
	require.Equal(t, 3, w.State("web").Attributes.ReadyReplicas)
	require.Equal(t, 2, w.State("hangzhou").Attributes.ReadyNodes)
	require.Contains(t, w.Field("Node/"+nodes[2], ".spec.taints"), "test-hangzhou")
	w.PlanIsEmpty()

	w.Run(0, "apply", "-auto-approve", "-var", "beijing_images={}")
	require.ElementsMatch(t, []string{"beijing nginx:1.19.3", "hangzhou nginx:1.19.3", "hangzhou nginx:1.19.3"}, runningPods(w))

	w.Destroy()
	require.Empty(t, w.List("Deployment", ""))
	for _, node := range nodes {
		requireNothingStranded(t, w, node)
	}
}

func TestOpenYurtModuleMendsTheCRD(t *testing.T) {
	w := moduleWorkspace(t)
	chart := standInChart("yurt-app-manager", "0.1.3")
	for i, crd := range standin.YurtAppManager.CRDs(t) {
		chart = chart.With(fmt.Sprintf("crds/%d.yaml", i), crd)
	}
	w.Chart(chart)
	root := func(values string) string {
		return `module "openyurt" {
		  source  = "./modules/openyurt"
		  manager = "yurt-app-manager"
		  chart   = "./yurt-app-manager"
		  values  = ["` + values + `"]
		}`
	}
	withModules(t, w, root("round: 1"))
	w.Typed("united_deployment", "web", spreadWeb+`
		pools      = { east = { images = { app = "nginx:1.19.0" } } }
		wait       = false
		depends_on = [module.openyurt]`)
	w.Apply()
	require.Contains(t, w.Field("UnitedDeployment/web", ".spec.topology.pools[0].patch"), "nginx:1.19.0")

	generation := w.Get(unitedDeploymentCRD).GetGeneration()
	w.Write("main.tf", root("round: 2"))
	w.Apply()
	w.Destroy()
	require.Equal(t, generation, w.Get(unitedDeploymentCRD).GetGeneration())
}

func TestPrunedPatchIsRefusedBeforeAnyWrite(t *testing.T) {
	w := moduleWorkspace(t)
	standin.YurtAppManager.Define(t, w.Cluster)
	w.Typed("united_deployment", "web", spreadWeb+`pools = { east = { images = { app = "nginx:1.19.0" } } }`)
	w.Plan().Has("Warning", "x-kubernetes-preserve-unknown-fields")
	w.ApplyFails().Has("drop the content of a pool's patch", "the openyurt module")
	require.Nil(t, w.Get("UnitedDeployment/web"))
}

func TestIngressExampleWaitsForEveryPool(t *testing.T) {
	w := moduleWorkspace(t)
	standin.YurtAppManager.Define(t, w.Cluster)
	useExample(t, w, "edge-ingress", `pools = ["east", "west"]`)
	w.Write("main_override.tf", `resource "kubewright_blueprint_resource" "ingress" { timeouts = { create = "10s" } }`)
	apply := w.Start("apply", "-auto-approve")
	w.Await("YurtIngress/edge")
	w.EditStatus("YurtIngress/edge", `{readyNum: 1, unreadyNum: 1, conditions: {ingressreadypools: [{name: east}],
	  ingressunreadypools: [{pool: {name: west}, unreadyinfo: {type: Pending, message: no node}}]}}`)
	output, exit := apply.Wait()
	require.Equal(t, 1, exit)
	output.Has("pool west is not ready: no node")

	w.Run(0, "untaint", "kubewright_blueprint_resource.ingress")
	w.EditStatus("YurtIngress/edge", "{readyNum: 2, unreadyNum: 0, conditions: {ingressreadypools: [{name: east}, {name: west}], ingressunreadypools: null}}")
	w.Apply()
}
