package acceptance

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest/standin"
)

const heritage = `
	node_labels      = { "example.com/site" = "a" }
	node_annotations = { "example.com/note" = "a, \"b\"" }
	node_taints      = [{ key = "example.com/edge", effect = "NoSchedule" }]
`

// idleNodes makes the nodes $NS-1 and up, which have no kubelet and a taint of their own.
func idleNodes(w *acctest.Workspace, count int) {
	for i := range count {
		w.Create(fmt.Sprintf("{apiVersion: v1, kind: Node, metadata: {name: $NS-%d, labels: {own: label}}, spec: {taints: [{key: own, effect: NoSchedule}]}}", i+1))
	}
}

// pool writes the pool $NS-<name>.
func pool(w *acctest.Workspace, name, arguments string) {
	w.Typed("node_pool", name, fmt.Sprintf("name = \"$NS-%s\"\n%s", name, arguments))
}

func requireMember(t *testing.T, w *acctest.Workspace, node, pool string) {
	t.Helper()
	require.Equal(t, w.Expand(pool), w.Get("Node/" + node).GetLabels()[poolLabel])
}

func requireNothingStranded(t *testing.T, w *acctest.Workspace, name string) {
	t.Helper()
	node := w.Get("Node/" + name)
	require.NotRegexp(t, `nodepool|example`, fmt.Sprint(node.GetLabels(), node.GetAnnotations(), node.Object["spec"]))
}

func (r yurtRelease) poolMembers(t *testing.T, w *acctest.Workspace) {
	idleNodes(w, 3)
	pool(w, "a", `nodes = ["$NS-1", "$NS-2"]`+heritage)
	pool(w, "b", `nodes = ["$NS-3"]`)
	w.Run(0, "apply", "-auto-approve")
	node := w.Get("Node/$NS-2")
	require.Subset(t, node.GetLabels(), map[string]string{poolLabel: w.Expand("$NS-a"), r.joinLabel: w.Expand("$NS-a"), "example.com/site": "a"})
	require.Equal(t, `a, "b"`, node.GetAnnotations()["example.com/note"])
	require.Contains(t, w.Field("Node/$NS-2", ".spec.taints"), "example.com/edge")
	require.Equal(t, 2, w.State("a").Attributes.NotReadyNodes)
	w.PlanIsEmpty()

	// One node moves, and another is released, in one apply.
	pool(w, "a", `nodes = ["$NS-1"]`+heritage)
	pool(w, "b", `nodes = ["$NS-2"]`)
	w.Apply()
	requireMember(t, w, "$NS-2", "$NS-b")
	require.NotContains(t, w.Field("Node/$NS-2", ".spec.taints"), "example.com/edge")
	require.NotContains(t, w.Get("Node/$NS-2").GetLabels(), "example.com/site")
	requireNothingStranded(t, w, "$NS-3")

	pool(w, "b", `nodes = ["$NS-1"]`)
	w.PlanFails().Has("another pool in this configuration lists $NS-1 too")

	pool(w, "b", "nodes = []\nif_exists = \"use\"") // What it has made stays its own.
	w.Apply()
	requireNothingStranded(t, w, "$NS-2")
	w.Destroy()
	require.Nil(t, w.Get("NodePool/$NS-a"))
	requireNothingStranded(t, w, "$NS-1")
	require.Contains(t, w.Field("Node/$NS-1", ".spec.taints"), `"key":"own"`)
	require.Equal(t, "label", w.Field("Node/$NS-1", ".metadata.labels.own"))
}

func (r yurtRelease) poolDrift(t *testing.T, w *acctest.Workspace) {
	idleNodes(w, 2)
	pool(w, "a", `nodes = ["$NS-1"]`+heritage)
	w.Apply()

	w.Edit("Node/$NS-1", "{metadata: {labels: {example.com/site: null}}, spec: {taints: []}}")
	w.Edit("Node/$NS-2", "{metadata: {labels: {"+r.joinLabel+": $NS-a}}}")
	w.AwaitField("Node/$NS-2", `.metadata.labels['example.com/site']`, "a")
	w.Apply().Has("Node/$NS-1: lost the pool's label example.com/site", "lost the pool's taint example.com/edge", "Node/$NS-2: in the pool, but not in nodes")
	require.Contains(t, w.Field("Node/$NS-1", ".spec.taints"), "example.com/edge")
	requireNothingStranded(t, w, "$NS-2")

	ref := w.Ref("NodePool/$NS-a")
	ref.Version = r.poolVersion // Another would lose the labels.
	_, err := w.Client.Merge(t.Context(), ref, map[string]any{"spec": map[string]any{"labels": map[string]any{"example.com/site": "b"}}}, kube.WriteOptions{Manager: acctest.Someone})
	require.NoError(t, err)
	w.AwaitField("Node/$NS-1", `.metadata.labels['example.com/site']`, "b")
	w.Run(0, "apply", "-auto-approve").Has("was changed by someone")
	require.Equal(t, "a", w.Field("Node/$NS-1", `.metadata.labels['example.com/site']`))
}

func (r yurtRelease) usedPool(t *testing.T, w *acctest.Workspace) {
	idleNodes(w, 2)
	owner := acctest.WorkspaceOn(w.Cluster)
	pool(owner, "a", `nodes = ["$NS-1"]`)
	owner.Run(0, "apply", "-auto-approve")
	pool(w, "a", "nodes = [\"$NS-2\"]\nif_exists = \"use\"")
	w.Apply()
	requireMember(t, w, "$NS-2", "$NS-a")
	w.Destroy()
	requireMember(t, w, "$NS-1", "$NS-a")
	requireNothingStranded(t, w, "$NS-2")
}

// Without nodes, membership is others' business until the pool has to go.
func (r yurtRelease) emptyPool(t *testing.T, w *acctest.Workspace) {
	idleNodes(w, 1)
	pool(w, "a", `overrides = { spec = { labels = { "example.com/site" = "overridden" } } }`+heritage)
	w.Apply()
	w.Edit("Node/$NS-1", "{metadata: {labels: {"+r.joinLabel+": $NS-a}}}")
	w.AwaitField("Node/$NS-1", `.metadata.labels['example.com/site']`, "overridden")
	w.PlanIsEmpty()

	pool(w, "a", `type = "Cloud"`)
	w.Apply().Has("must be replaced", "Replacing a pool disturbs its workloads")
	require.Equal(t, "Cloud", w.Field("NodePool/$NS-a", ".spec.type"))
	requireNothingStranded(t, w, "$NS-1")

	pool(w, "a", "type = \"Cloud\"\nnodes = [\"$NS-9\"]\ntimeouts = { update = \"2s\" }")
	w.ApplyFails().Has("there is no node $NS-9")
}

func (r yurtRelease) poolImport(t *testing.T, w *acctest.Workspace) {
	idleNodes(w, 1)
	pool(w, "a", "type = \"Edge\"\nnodes = [\"$NS-1\"]"+heritage)
	w.Apply()
	requireGeneratedConfigPlansEmpty(t, w, "kubewright_node_pool.a", "$NS-a")
	requireImportKeeps(t, w, "kubewright_node_pool.a", "$NS-a", "NodePool/$NS-a").Lacks("+ nodes", "+ node_taints", "+ node_labels")
	requireMember(t, w, "$NS-1", "$NS-a")
}

func (r yurtRelease) edgeWorkers(t *testing.T, w *acctest.Workspace) {
	idleNodes(w, 1)
	pool(w, "a", "nodes = [\"$NS-1\"]\nedge_worker_label = true")
	if !r.legacy {
		w.ApplyFails().Has("OpenYurt 1.7 sets openyurt.io/is-edge-worker itself")
		pool(w, "a", `nodes = ["$NS-1"]`)
		w.Plan().Has("Joining restarts containers", "cordons $NS-1")
		return
	}
	w.Apply().Lacks("restart")
	w.Typed("node_pool", "default", `name = "default-nodepool"`)
	w.Plan().Has("this release never deletes the pool default-nodepool")
	w.Remove("default")
	require.Equal(t, "true", w.Get("Node/$NS-1").GetLabels()["openyurt.io/is-edge-worker"])
	w.Destroy()
	require.NotContains(t, w.Get("Node/$NS-1").GetLabels(), "openyurt.io/is-edge-worker")
}

func TestNodesCannotLeaveOnOpenYurt16(t *testing.T) {
	w := moduleWorkspace(t)
	standin.YurtManager16.Run(t, w.Cluster)
	idleNodes(w, 2)
	pool(w, "a", `nodes = ["$NS-1", "$NS-2"]`+heritage)
	w.Apply().Lacks("restart")

	pool(w, "a", `nodes = ["$NS-1"]`+heritage)
	w.ApplyFails().Has("never let a node leave its pool, as $NS-2 would")
	w.Delete("Node/$NS-2")
	w.Apply()
	w.Run(1, "destroy", "-auto-approve").Has("as $NS-1 would")
	w.Delete("Node/$NS-1")
	w.Destroy()
}
