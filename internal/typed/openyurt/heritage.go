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

// recordAnnotation holds the Heritage that the controller has copied to a node. The controller
// compares with this alone, so it never notices an edit of the node.
const recordAnnotation = "nodepool.openyurt.io/previous-attributes"

// Heritage is what a pool's members inherit.
type Heritage struct {
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
	Taints      []corev1.Taint    `json:"taints,omitempty"`
}

func recordOn(node *unstructured.Unstructured) (record *Heritage) {
	_ = json.Unmarshal([]byte(node.GetAnnotations()[recordAnnotation]), &record)
	return record
}

func taintsOf(node *unstructured.Unstructured) []corev1.Taint {
	return typed.As[corev1.NodeSpec](object.Map(node.Object, "spec")).Taints
}

// isAmong goes by key and effect, of which a node has each pair only once.
func isAmong(taints []corev1.Taint) func(corev1.Taint) bool {
	return func(taint corev1.Taint) bool {
		return slices.ContainsFunc(taints, func(other corev1.Taint) bool { return other.MatchTaint(&taint) })
	}
}

func (h Heritage) isRecordedOn(node *unstructured.Unstructured) bool {
	record := recordOn(node)
	return record != nil && equality.Semantic.DeepEqual(*record, h)
}

func (h Heritage) hasReached(node *unstructured.Unstructured) bool {
	return h.isRecordedOn(node) || (recordOn(node) == nil && len(h.lackingOn(node).describe()) == 0)
}

func (h Heritage) lackingOn(node *unstructured.Unstructured) Heritage {
	return Heritage{
		Labels: matching(h.Labels, node.GetLabels(), false), Annotations: matching(h.Annotations, node.GetAnnotations(), false),
		Taints: slices.DeleteFunc(slices.Clone(h.Taints), isAmong(taintsOf(node))),
	}
}

// lostBy returns what the node lacks although the controller is done with it.
func (h Heritage) lostBy(node *unstructured.Unstructured) Heritage {
	if !h.isRecordedOn(node) {
		return Heritage{}
	}
	return h.lackingOn(node)
}

// matching returns the entries that the node has, or else those that it has not.
func matching(entries, onNode map[string]string, has bool) map[string]string {
	entries = maps.Clone(entries)
	maps.DeleteFunc(entries, func(key, value string) bool {
		actual, set := onNode[key]
		return (set && actual == value) != has
	})
	return entries
}

func (h Heritage) describe() (parts []string) {
	for _, key := range slices.Sorted(maps.Keys(h.Labels)) {
		parts = append(parts, "label "+key)
	}
	for _, key := range slices.Sorted(maps.Keys(h.Annotations)) {
		parts = append(parts, "annotation "+key)
	}
	for _, taint := range h.Taints {
		parts = append(parts, "taint "+taint.Key)
	}
	return parts
}

// restoreOn returns a merge patch for what the node has lost, or nil.
func (h Heritage) restoreOn(node *unstructured.Unstructured) typed.Fields {
	lost := h.lostBy(node)
	if len(lost.describe()) == 0 {
		return nil
	}
	return typed.Fields{
		"metadata": typed.Fields{"labels": typed.Plain(lost.Labels), "annotations": typed.Plain(lost.Annotations)},
		"spec":     typed.Fields{"taints": append(taintsOf(node), lost.Taints...)},
	}
}

// removeFrom returns a merge patch that leaves alone a label or annotation that somebody has changed.
func (h Heritage) removeFrom(node *unstructured.Unstructured) typed.Fields {
	nulls := func(entries, onNode map[string]string) typed.Fields {
		fields := typed.Fields{}
		for key := range matching(entries, onNode, true) {
			fields[key] = nil
		}
		return fields
	}
	return typed.Fields{
		"metadata": typed.Fields{"labels": nulls(h.Labels, node.GetLabels()), "annotations": nulls(h.Annotations, node.GetAnnotations())},
		"spec":     typed.Fields{"taints": slices.DeleteFunc(taintsOf(node), isAmong(h.Taints))},
	}
}
