package operator

import (
	"maps"

	corev1 "k8s.io/api/core/v1"
)

// Placement says where a machine may run.
type Placement struct {
	// Node goes by the label kubernetes.io/hostname, so that the scheduler still has its say.
	Node         string
	NodeSelector map[string]string
	Tolerations  []corev1.Toleration
}

// Selector returns all the labels that the node must have.
func (p Placement) Selector() map[string]string {
	selector := map[string]string{}
	if maps.Copy(selector, p.NodeSelector); p.Node != "" {
		selector[corev1.LabelHostname] = p.Node
	}
	return selector
}

// PlacementOf is the inverse of Selector.
func PlacementOf(selector map[string]string, tolerations []corev1.Toleration) Placement {
	p := Placement{Node: selector[corev1.LabelHostname], NodeSelector: maps.Clone(selector), Tolerations: tolerations}
	delete(p.NodeSelector, corev1.LabelHostname)
	return p
}
