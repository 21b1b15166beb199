package standin

import (
	"encoding/json"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

const (
	poolLabel        = "apps.openyurt.io/nodepool"
	desiredPoolLabel = "apps.openyurt.io/desired-nodepool"
	copiedAnnotation = "nodepool.openyurt.io/previous-attributes"
)

// nodeAttributes are the parts of a pool's spec that are copied to its nodes.
type nodeAttributes struct {
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
	Taints      []corev1.Taint    `json:"taints,omitempty"`
}

// reconcileNode copies a pool's attributes to a node. It compares the pool only with copiedAnnotation, so it
// does not repair edits. Only yurt-app-manager removes the attributes from a node that has left.
func (y yurtController) reconcileNode(u *live) {
	name := u.GetLabels()[poolLabel]
	if y.isAppManager() {
		name = u.GetLabels()[desiredPoolLabel]
	}
	var pool *live
	if name != "" {
		pool = y.get(y.pools, "", name)
	}
	if pool == nil && (!y.isAppManager() || u.GetLabels()[poolLabel] == "") {
		return
	}
	var previous, next nodeAttributes
	if pool != nil {
		next = as[nodeAttributes](object.Map(pool.Object, "spec"))
	}
	copied := u.GetAnnotations()[copiedAnnotation]
	if copied == string(encode(next)) && u.GetLabels()[poolLabel] == name {
		return
	}
	_ = json.Unmarshal([]byte(copied), &previous) // A node that has just joined has no annotation.

	node := as[corev1.Node](u.Object)
	replaceAttributes(&node, previous, next)
	if pool == nil {
		delete(node.Labels, poolLabel)
		delete(node.Annotations, copiedAnnotation)
	} else {
		node.Labels[poolLabel] = name
		node.Annotations[copiedAnnotation] = string(encode(next))
	}
	y.edit(nodes, u, func() { u.Object = typed.ToFields(node) })
}

func replaceAttributes(node *corev1.Node, previous, next nodeAttributes) {
	node.Labels = replaceEntries(node.Labels, previous.Labels, next.Labels)
	node.Annotations = replaceEntries(node.Annotations, previous.Annotations, next.Annotations)
	for _, taint := range slices.Concat(previous.Taints, next.Taints) {
		matches := func(other corev1.Taint) bool { return taint.MatchTaint(&other) }
		node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, matches)
	}
	node.Spec.Taints = append(node.Spec.Taints, next.Taints...)
}

func replaceEntries(entries, previous, next map[string]string) map[string]string {
	result := map[string]string{}
	maps.Copy(result, entries)
	for key := range previous {
		delete(result, key)
	}
	maps.Copy(result, next)
	return result
}

// updatePoolStatus counts the members. A pool that has never had a member gets no status.
func (y yurtController) updatePoolStatus(pool *live) {
	members := y.list(nodes, "", poolLabel+"="+pool.GetName())
	if len(members) == 0 && pool.Object["status"] == nil {
		return
	}
	isReady := func(condition fields) bool { return condition["type"] == "Ready" && condition["status"] == "True" }
	var names []string
	var ready int
	for _, node := range members {
		names = append(names, node.GetName())
		if slices.ContainsFunc(object.Maps(node.Object, "status", "conditions"), isReady) {
			ready++
		}
	}
	status := fields{"readyNodeNum": ready, "unreadyNodeNum": len(names) - ready}
	if names != nil {
		status["nodes"] = names
	}
	y.setStatus(y.pools, pool, status)
}
