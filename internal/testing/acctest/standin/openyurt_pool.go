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
	desiredLabel     = "apps.openyurt.io/desired-nodepool"
	recordAnnotation = "nodepool.openyurt.io/previous-attributes"
)

// attributes are what a pool hands down.
type attributes struct {
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
	Taints      []corev1.Taint    `json:"taints,omitempty"`
}

// reconcileNode compares the pool with its record alone. Only the legacy release tidies up after a leaver.
func (r yurtRelease) reconcileNode(u *live) {
	name := u.GetLabels()[poolLabel]
	if r.isLegacy() {
		name = u.GetLabels()[desiredLabel]
	}
	var pool *live
	if name != "" {
		pool = r.get(r.pools, "", name)
	}
	if pool == nil && (!r.isLegacy() || u.GetLabels()[poolLabel] == "") {
		return
	}
	var next, previous attributes
	if pool != nil {
		next = as[attributes](object.Map(pool.Object, "spec"))
		next.Labels, next.Annotations = maps.Clone(next.Labels), maps.Clone(next.Annotations)
	}
	record := u.GetAnnotations()[recordAnnotation]
	if record == string(encode(next)) && u.GetLabels()[poolLabel] == name {
		return
	}
	_ = json.Unmarshal([]byte(record), &previous)

	node := as[corev1.Node](u.Object)
	node.Labels, node.Annotations = replaced(node.Labels, previous.Labels, next.Labels), replaced(node.Annotations, previous.Annotations, next.Annotations)
	node.Spec.Taints = append(slices.DeleteFunc(node.Spec.Taints, func(taint corev1.Taint) bool {
		return slices.ContainsFunc(slices.Concat(previous.Taints, next.Taints), func(other corev1.Taint) bool { return other.MatchTaint(&taint) })
	}), next.Taints...)
	if node.Labels[poolLabel], node.Annotations[recordAnnotation] = name, string(encode(next)); pool == nil {
		delete(node.Labels, poolLabel)
		delete(node.Annotations, recordAnnotation)
	}
	r.edit(nodes, u, func() { u.Object = typed.Plain(node) })
}

func replaced(entries, previous, next map[string]string) map[string]string {
	result := map[string]string{}
	for key, value := range entries {
		if _, inherited := previous[key]; !inherited {
			result[key] = value
		}
	}
	maps.Copy(result, next)
	return result
}

// countMembers leaves a pool that has never had a member without a status.
func (r yurtRelease) countMembers(pool *live) {
	var names []string
	var ready int
	for _, node := range r.list(nodes, "", poolLabel+"="+pool.GetName()) {
		names = append(names, node.GetName())
		if slices.ContainsFunc(object.Maps(node.Object, "status", "conditions"), func(c fields) bool { return c["type"] == "Ready" && c["status"] == "True" }) {
			ready++
		}
	}
	if status := (fields{"readyNodeNum": ready, "unreadyNodeNum": len(names) - ready}); names != nil {
		status["nodes"] = names
		r.setStatus(r.pools, pool, status)
	} else if pool.Object["status"] != nil {
		r.setStatus(r.pools, pool, status)
	}
}
