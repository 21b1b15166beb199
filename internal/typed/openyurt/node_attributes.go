package openyurt

import (
	"encoding/json"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// copiedAnnotation is where the controller records the NodeAttributes that it has copied to a node. The
// controller compares the pool only with this annotation, so it never repairs an edit of the node.
const copiedAnnotation = "nodepool.openyurt.io/previous-attributes"

// NodeAttributes are the labels, annotations and taints that OpenYurt copies from a pool to its nodes.
type NodeAttributes struct {
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
	Taints      []corev1.Taint    `json:"taints,omitempty"`
}

// attributesOf returns the attributes in a live pool, which include any overrides. The pool may be nil.
func attributesOf(pool *unstructured.Unstructured) NodeAttributes {
	if pool == nil {
		return NodeAttributes{}
	}
	return typed.FromFields[NodeAttributes](object.Map(pool.Object, "spec"))
}

// copiedAttributes returns the attributes in the node's copiedAnnotation, or nil if there are none.
func copiedAttributes(node *unstructured.Unstructured) (copied *NodeAttributes) {
	_ = json.Unmarshal([]byte(node.GetAnnotations()[copiedAnnotation]), &copied)
	return copied
}

func (a NodeAttributes) isEmpty() bool {
	return len(a.Labels) == 0 && len(a.Annotations) == 0 && len(a.Taints) == 0
}

// wereCopiedTo reports whether the controller has recorded exactly these attributes on the node.
func (a NodeAttributes) wereCopiedTo(node *unstructured.Unstructured) bool {
	copied := copiedAttributes(node)
	return copied != nil && equality.Semantic.DeepEqual(*copied, a)
}

// arePendingOn reports whether the controller has yet to copy the attributes to the node.
func (a NodeAttributes) arePendingOn(node *unstructured.Unstructured) bool {
	if copiedAttributes(node) == nil {
		return !a.missingFrom(node).isEmpty()
	}
	return !a.wereCopiedTo(node)
}

// missingFrom returns the attributes that the node lacks. A label or annotation with another value counts too.
func (a NodeAttributes) missingFrom(node *unstructured.Unstructured) NodeAttributes {
	return NodeAttributes{
		Labels:      subtractEntries(a.Labels, node.GetLabels()),
		Annotations: subtractEntries(a.Annotations, node.GetAnnotations()),
		Taints:      subtractTaints(a.Taints, taintsOf(node)),
	}
}

// lostBy returns the attributes that were removed from the node after the controller had copied them.
func (a NodeAttributes) lostBy(node *unstructured.Unstructured) NodeAttributes {
	if !a.wereCopiedTo(node) {
		return NodeAttributes{}
	}
	return a.missingFrom(node)
}

// describe returns a phrase such as "label site" for each attribute.
func (a NodeAttributes) describe() (phrases []string) {
	for _, key := range slices.Sorted(maps.Keys(a.Labels)) {
		phrases = append(phrases, "label "+key)
	}
	for _, key := range slices.Sorted(maps.Keys(a.Annotations)) {
		phrases = append(phrases, "annotation "+key)
	}
	for _, taint := range a.Taints {
		phrases = append(phrases, "taint "+taint.Key)
	}
	return phrases
}

// restorePatch returns a merge patch that restores the attributes that the node has lost, or nil if it has lost none.
func (a NodeAttributes) restorePatch(node *unstructured.Unstructured) typed.Fields {
	lost := a.lostBy(node)
	if lost.isEmpty() {
		return nil
	}
	return nodePatch(
		typed.ToFields(lost.Labels),
		typed.ToFields(lost.Annotations),
		append(taintsOf(node), lost.Taints...),
	)
}

// removalPatch returns a merge patch that removes the attributes from the node. It keeps a label or
// annotation whose value someone has changed.
func (a NodeAttributes) removalPatch(node *unstructured.Unstructured) typed.Fields {
	return nodePatch(
		nullsForUnchanged(a.Labels, node.GetLabels()),
		nullsForUnchanged(a.Annotations, node.GetAnnotations()),
		subtractTaints(taintsOf(node), a.Taints),
	)
}

func nodePatch(labels, annotations typed.Fields, taints []corev1.Taint) typed.Fields {
	return typed.Fields{
		"metadata": typed.Fields{"labels": labels, "annotations": annotations},
		"spec":     typed.Fields{"taints": taints},
	}
}

func nullsForUnchanged(copied, actual map[string]string) typed.Fields {
	nulls := typed.Fields{}
	for key, value := range copied {
		if hasEntry(actual, key, value) {
			nulls[key] = nil
		}
	}
	return nulls
}

func subtractEntries(entries, other map[string]string) map[string]string {
	rest := maps.Clone(entries)
	maps.DeleteFunc(rest, func(key, value string) bool { return hasEntry(other, key, value) })
	return rest
}

func hasEntry(entries map[string]string, key, value string) bool {
	actual, ok := entries[key]
	return ok && actual == value
}

func taintsOf(node *unstructured.Unstructured) []corev1.Taint {
	return typed.FromFields[corev1.NodeSpec](object.Map(node.Object, "spec")).Taints
}

// subtractTaints matches taints by key and effect, because a node can have each such pair only once.
func subtractTaints(taints, other []corev1.Taint) []corev1.Taint {
	return filter(taints, func(taint corev1.Taint) bool {
		return !slices.ContainsFunc(other, func(candidate corev1.Taint) bool { return candidate.MatchTaint(&taint) })
	})
}
