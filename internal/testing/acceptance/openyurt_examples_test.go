package acceptance

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	authorizationclient "k8s.io/client-go/kubernetes/typed/authorization/v1"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest/standin"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// The example taints the second and third shared nodes. Other tests run their pods on the first, or wait for the
// operator's lock.
func TestEdgeExample(t *testing.T) {
	t.Parallel()
	for kind, operator := range map[string]standin.Operator{
		"UnitedDeployment": standin.YurtAppManager,
		"YurtAppSet":       standin.YurtManager,
	} {
		t.Run(operator.Name, func(t *testing.T) {
			c := acctest.SharedCluster(t)
			c.SkipWithoutNodes()
			operator.Run(t, c)
			if kind == "UnitedDeployment" {
				standin.PreservePoolPatches(c)
			}
			runEdgeExample(t, acctest.WorkspaceOn(c), kind)
		})
	}
}

func runEdgeExample(t *testing.T, w *acctest.Workspace, kind string) {
	const hangzhouPod = "hangzhou nginx:1.19.3"
	nodes := w.Nodes()
	useExample(t, w, "edge", fmt.Sprintf(`
		install    = false
		namespace  = "$NS"
		cloud_node = %q
		edge_nodes = [%q, %q]`, nodes[0], nodes[1], nodes[2]))
	w.Run(0, "apply", "-auto-approve")
	require.ElementsMatch(t, []string{"beijing nginx:1.19.0", hangzhouPod, hangzhouPod}, podsByPool(w))
	require.Equal(t, kind, w.State("web").Attributes.Kind)
	require.Equal(t, 3, w.State("web").Attributes.ReadyReplicas)
	require.Equal(t, 2, w.State("hangzhou").Attributes.ReadyNodes)
	require.Contains(t, w.Field("Node/"+nodes[2], ".spec.taints"), "test-hangzhou")
	w.PlanIsEmpty()

	w.Run(0, "apply", "-auto-approve", "-var", "beijing_images={}")
	require.ElementsMatch(t, []string{"beijing nginx:1.19.3", hangzhouPod, hangzhouPod}, podsByPool(w))

	w.Destroy()
	require.Empty(t, w.List("Deployment", ""))
	for _, node := range nodes {
		requireNoTraceOfAPool(t, w, node)
	}
}

// podsByPool returns "<the node's pool> <image>" for each pod that is ready and not terminating.
func podsByPool(w *acctest.Workspace) (pods []string) {
	for _, live := range w.List("Pod", "") {
		pod := typed.FromFields[corev1.Pod](live.Object)
		statuses := pod.Status.ContainerStatuses
		if pod.DeletionTimestamp == nil && len(statuses) > 0 && statuses[0].Ready {
			node := w.Get("Node/" + pod.Spec.NodeName)
			pods = append(pods, node.GetLabels()["apps.openyurt.io/nodepool"]+" "+pod.Spec.Containers[0].Image)
		}
	}
	return pods
}

func TestOpenYurtModuleFixesTheCRD(t *testing.T) {
	const crd = "CustomResourceDefinition/uniteddeployments.apps.openyurt.io"
	w := moduleWorkspace(t)
	chart := standInChart("yurt-app-manager", "0.1.3")
	for i, document := range standin.YurtAppManager.CRDs(t) {
		chart = chart.With(fmt.Sprintf("crds/%d.yaml", i), document)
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
	w.WriteResource("united_deployment", "web", webWithoutPools+`
		pools      = { east = { images = { app = "nginx:1.19.0" } } }
		wait       = false
		depends_on = [module.openyurt]`)
	w.Apply()
	require.Contains(t, w.Field("UnitedDeployment/web", ".spec.topology.pools[0].patch"), "nginx:1.19.0")

	// Neither an upgrade of the release nor a destroy undoes the fix.
	generation := w.Get(crd).GetGeneration()
	w.Write("main.tf", root("round: 2"))
	w.Apply()
	w.Destroy()
	require.Equal(t, generation, w.Get(crd).GetGeneration())
}

// YurtHub uses its kubelet's credentials, so the module grants these rights to all nodes, and only if it converts them.
func TestOpenYurtModuleLetsYurtHubRead(t *testing.T) {
	w := moduleWorkspace(t)
	w.Chart(standInChart("yurt-manager", "1.7.0"))
	const root = `module "openyurt" {
	  source        = "./modules/openyurt"
	  chart         = "./yurt-manager"
	  convert_nodes = %t
	}`
	type access = authorizationv1.ResourceAttributes
	needed := []access{
		{Verb: "watch", Group: "apps.openyurt.io", Resource: "nodepools"},
		{Verb: "list", Group: "discovery.k8s.io", Resource: "endpointslices"},
		{Verb: "watch", Resource: "endpoints"},
		{Verb: "watch", Resource: "configmaps", Namespace: "kube-system"},
	}
	needless := []access{
		{Verb: "list", Resource: "configmaps", Namespace: "default"},
		{Verb: "update", Group: "apps.openyurt.io", Resource: "nodepools"},
	}
	client, err := authorizationclient.NewForConfig(w.Config)
	require.NoError(t, err)
	requireAllowed := func(want []access) {
		require.EventuallyWithT(t, func(c *assert.CollectT) {
			var allowed []access
			for _, asked := range slices.Concat(needed, needless) {
				review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
					User: "system:node:edge", Groups: []string{"system:nodes"}, ResourceAttributes: &asked,
				}}
				review, err := client.SubjectAccessReviews().Create(t.Context(), review, metav1.CreateOptions{})
				require.NoError(c, err)
				if review.Status.Allowed {
					allowed = append(allowed, asked)
				}
			}
			assert.Equal(c, want, allowed)
		}, time.Minute, 100*time.Millisecond)
	}
	withModules(t, w, fmt.Sprintf(root, true))
	w.Apply()
	requireAllowed(needed)
	w.Write("main.tf", fmt.Sprintf(root, false))
	w.Run(0, "apply", "-auto-approve")
	requireAllowed(nil)
}

func TestIngressExampleWaitsForEveryPool(t *testing.T) {
	w := moduleWorkspace(t)
	standin.YurtAppManager.InstallCRDs(t, w.Cluster)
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
	w.EditStatus("YurtIngress/edge", `{readyNum: 2, unreadyNum: 0,
	  conditions: {ingressreadypools: [{name: east}, {name: west}], ingressunreadypools: null}}`)
	w.Apply()
}
