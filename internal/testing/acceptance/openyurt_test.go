package acceptance

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest/standin"
)

// nodeAttributes gives a pool's nodes a label, an annotation and a taint.
const nodeAttributes = `
	node_labels      = { "example.com/site" = "a" }
	node_annotations = { "example.com/note" = "a, \"b\"" }
	node_taints      = [{ key = "example.com/edge", effect = "NoSchedule" }]
`

// webWithoutPools has the arguments of a kubewright_united_deployment, except for its pools.
const webWithoutPools = `
	name      = "web"
	namespace = "$NS"
	selector  = { app = "web" }
	deployment_spec = { template = { spec = {
	  terminationGracePeriodSeconds = 0
	  containers = [{ name = "app", image = "nginx:1.19.3", env = [{ name = "KEPT", value = "1" }] }]
	} } }
`

// writeNodePool writes the pool $NS-<name>.
func writeNodePool(w *acctest.Workspace, name, arguments string) {
	w.WriteResource("node_pool", name, fmt.Sprintf("name = \"$NS-%s\"\n%s", name, arguments))
}

// createFakeNodes creates the nodes $NS-1 and up. They have no kubelet, and a label and a taint of their own.
func createFakeNodes(w *acctest.Workspace, count int) {
	for i := range count {
		w.Create(fmt.Sprintf(`{apiVersion: v1, kind: Node, metadata: {name: $NS-%d, labels: {own: label}},
			spec: {taints: [{key: own, effect: NoSchedule}]}}`, i+1))
	}
}

// turnOnNodeConversion tells the provider and the stand-in that yurt-manager converts nodes. It is not for the shared
// cluster, whose nodes must not be cordoned.
func turnOnNodeConversion(c *acctest.Cluster) {
	c.Create(acctest.Deployment("manager", 0, `image: "yurt-manager:v1.7.0"`))
	c.Edit("Deployment/manager", "metadata: {labels: {app.kubernetes.io/name: yurt-manager}}")
}

// requireNoTraceOfAPool checks that a node has no label, annotation or taint from a pool.
func requireNoTraceOfAPool(t *testing.T, w *acctest.Workspace, name string) {
	t.Helper()
	node := w.Get("Node/" + name)
	const traces = `openyurt|leaving|example`
	require.NotRegexp(t, traces, fmt.Sprint(node.GetLabels(), node.GetAnnotations(), node.Object["spec"]))
}

// edgeSite is a workspace with the pool "site", which has one real node, and the workload "web" in that pool.
type edgeSite struct {
	*acctest.Workspace
	t    *testing.T
	node string
}

const (
	sitePool     = "kubewright_node_pool.site"
	siteWorkload = "kubewright_united_deployment.web"
)

func TestOpenYurtLifecycle(t *testing.T) {
	t.Parallel()
	c := acctest.SharedCluster(t)
	c.SkipWithoutNodes()
	standin.YurtManager.Run(t, c)
	s := edgeSite{Workspace: acctest.WorkspaceOn(c), t: t, node: c.Nodes()[0]}
	s.create()
	s.generateConfig()
	s.reimport()
	s.failAfterImport()
	s.planPoolArguments()
	s.updateAndRepairDrift()
	s.replace()

	s.Destroy()
	require.Nil(t, s.Get("NodePool/$NS-site"))
	require.Empty(t, s.List("Deployment", ""))
	requireNoTraceOfAPool(t, s.Workspace, s.node)
}

func (s edgeSite) writePool(arguments string) {
	attributes := strings.Replace(nodeAttributes, "NoSchedule", "PreferNoSchedule", 1) // Other tests use the node too.
	writeNodePool(s.Workspace, "site", fmt.Sprintf("nodes = [%q]%s%s", s.node, attributes, arguments))
}

func (s edgeSite) writeWorkload(arguments string) {
	s.WriteResource("united_deployment", "web", arguments+`
		pools = { (kubewright_node_pool.site.name) = {
		  images             = { app = "nginx:1.19.0" }
		  patch              = yamlencode({ spec = { template = { spec = { hostname = "web" } } } })
		  tolerations        = [{ key = "example.com/edge", operator = "Exists" }]
		  node_selector_term = [{ key = "example.com/site", operator = "In", values = ["a"] }]
		} }`)
}

func (s edgeSite) child() string {
	return "Deployment/" + s.State("web").Attributes.Workloads[s.Expand("$NS-site")]
}

func (s edgeSite) create() {
	s.writePool(`type = "Edge"`)
	s.writeWorkload(webWithoutPools)
	s.Apply().Has("Joining restarts containers", "cordons "+s.node)
	require.Equal(s.t, 1, s.State("site").Attributes.ReadyNodes)
	require.Equal(s.t, "YurtAppSet", s.State("web").Attributes.Kind)
	require.Equal(s.t, 1, s.State("web").Attributes.ReadyReplicas)
	require.Equal(s.t, "web", s.Field(s.child(), ".spec.template.spec.hostname"))
}

func (s edgeSite) generateConfig() {
	other := acctest.WorkspaceOn(s.Cluster)
	const block = "import {\nto = %s\nid = %q\n}\n"
	other.Write("import.tf", fmt.Sprintf(block+block, sitePool, "$NS-site", siteWorkload, "$NS/web"))
	other.Plan("-generate-config-out", "generated.tf", "-out", "plan").Has("2 " + nothingButImports)
	other.Apply("plan")
	require.NoError(s.t, os.Remove(other.Path("terraform.tfstate"))) // Otherwise its cleanup would destroy them.
	require.NotContains(s.t, other.Read("generated.tf"), "overrides = {")
}

func (s edgeSite) reimport() {
	uids := func() []string {
		pod := string(s.List("Pod", "")[0].GetUID())
		return []string{s.UID("NodePool/$NS-site"), s.UID("YurtAppSet/web"), s.UID(s.child()), pod}
	}
	before := uids()
	s.Run(0, "state", "rm", sitePool, siteWorkload)
	s.Run(0, "import", sitePool, s.Expand("$NS-site"))
	s.Run(0, "import", siteWorkload, s.Expand("$NS/web"))
	s.Apply().Has("0 added", "0 destroyed").Lacks("+ nodes", "+ node_taints", "+ node_labels")
	require.Equal(s.t, before, uids())
}

// Neither a failed first apply after an import nor a typed null replaces the workload.
func (s edgeSite) failAfterImport() {
	s.Run(0, "state", "rm", siteWorkload)
	s.Run(0, "import", siteWorkload, s.Expand("$NS/web"))
	s.writeWorkload(webWithoutPools + `overrides = { metadata = { finalizers = ["?"] } }`)
	s.ApplyFails().Has("finalizers")
	for _, argument := range []string{"", `statefulset_spec = false ? { serviceName = "web" } : null`} {
		s.writeWorkload(webWithoutPools + argument)
		s.Run(0, "apply", "-auto-approve").Has("0 destroyed")
	}
}

func (s edgeSite) planPoolArguments() {
	writeNodePool(s.Workspace, "other", fmt.Sprintf("nodes = [%q]", s.node))
	s.PlanFails().Has("another pool in this configuration lists " + s.node + " too")
	s.Remove("other")

	s.writePool(`autonomy = "1d"`)
	s.Run(1, "validate").Has("Invalid autonomy", "The largest unit is h")
	s.writePool(`autonomy = "24h"`)
	s.Plan().Has("node.openyurt.io/autonomy-duration")
}

func (s edgeSite) updateAndRepairDrift() {
	s.Edit("Node/"+s.node, "metadata: {annotations: {example.com/note: null}}")
	s.Edit(s.child(), "spec: {replicas: 0}")
	s.writePool(`labels = { side = "east" }`)
	s.writeWorkload(webWithoutPools + "revision_history_limit = 3")
	s.Apply().Has("lost the pool's annotation example.com/note", ".spec.replicas was changed by someone", "2 changed")
	require.Equal(s.t, "east", s.Field("NodePool/$NS-site", ".metadata.labels.side"))
	require.Equal(s.t, "3", s.Field("YurtAppSet/web", ".spec.revisionHistoryLimit"))
	require.Equal(s.t, 1, s.State("web").Attributes.ReadyReplicas)
}

func (s edgeSite) replace() {
	s.writePool(`type = "Cloud"`)
	s.writeWorkload(strings.Replace(webWithoutPools, `app = "web"`, `app = "other"`, 1))
	s.Apply().Has(sitePool+" must be replaced", siteWorkload+" must be replaced", "Replacing a pool disturbs")
	require.Equal(s.t, "Cloud", s.Field("NodePool/$NS-site", ".spec.type"))
	require.Len(s.t, s.List("Deployment", "app=other"), 1)
}

func TestOpenYurtPreventsDestructiveReplacements(t *testing.T) {
	t.Parallel()
	cluster := acctest.OwnCluster(t)
	standin.YurtManager.InstallCRDs(t, cluster)

	t.Run("a failed pool is not tainted", func(t *testing.T) {
		w := acctest.WorkspaceOn(cluster.For(t))
		createFakeNodes(w, 1)
		writeNodePool(w, "a", "nodes = [\"$NS-1\"]\ntimeouts = { create = \"5s\" }")
		w.ApplyFails().Has("Is OpenYurt's manager running?", "no state was saved")
		require.Nil(t, w.State("a"))
	})

	t.Run("StatefulSets", func(t *testing.T) { planStatefulSetChanges(acctest.WorkspaceOn(cluster.For(t))) })
}

func planStatefulSetChanges(w *acctest.Workspace) {
	w.Create(acctest.Deployment("manager", 0, `image: "manager:v1.5.0"`))
	w.Edit("Deployment/manager", "metadata: {labels: {app.kubernetes.io/name: yurt-manager}}")
	setManagerTag := func(tag string) {
		containers := "[{name: app, image: 'manager:" + tag + "'}]"
		w.Edit("Deployment/manager", "spec: {template: {spec: {containers: "+containers+"}}}")
	}
	const withPVCs = `statefulset_spec = { volumeClaimTemplates = [{ metadata = { name = "data" } }],`
	web := strings.Replace(
		webWithoutPools,
		"deployment_spec = {",
		withPVCs,
		1,
	) + "pools = { east = {} }\nwait = false\n"
	w.WriteResource("united_deployment", "web", web)

	// A failed preflight is only a warning, because the same apply may upgrade OpenYurt first.
	w.Plan().Has("Warning: "+engine.WouldFailSummary, "yurt-manager 1.5.0 panics")
	setManagerTag("v1.8.0")
	w.Run(0, "apply", "-auto-approve")

	// A manager that cannot run StatefulSets does not affect a resource that has no changes.
	setManagerTag("v1.6.0")
	w.PlanIsEmpty()

	w.WriteResource("united_deployment", "web", strings.Replace(web, "east", "eats", 1))
	w.PlanFails().Has("removes the pool east", "allow_data_loss")
	relabelled := strings.Replace(web, `app = "web"`, `app = "other"`, 1)
	w.WriteResource("united_deployment", "web", relabelled)
	w.PlanFails().Has("This change would lose data")
	w.WriteResource("united_deployment", "web", relabelled+"allow_data_loss = true")
	w.Plan().Has("must be replaced")
}
