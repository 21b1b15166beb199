package typed

import (
	"cmp"
	"context"
	"maps"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// Placement says where a machine may run.
type Placement struct {
	// Node is selected by its label kubernetes.io/hostname, so that the scheduler still has its say.
	Node         string
	NodeSelector map[string]string
	Tolerations  []corev1.Toleration
}

// Hostname returns the node's hostname label, which need not be its name. It returns "" if no node is
// named, or the node cannot be read.
func (p Placement) Hostname(ctx context.Context, scope *Scope) (string, error) {
	if p.Node == "" {
		return "", nil
	}
	node, err := IfAllowed(scope.Get(ctx, object.ID{Kind: object.Node.Kind, Name: p.Node}))
	if node == nil {
		return "", err
	}
	return node.GetLabels()[corev1.LabelHostname], nil
}

// Selector returns all the labels that the node must have.
func (p Placement) Selector(hostname string) map[string]string {
	selector := map[string]string{}
	if maps.Copy(selector, p.NodeSelector); p.Node != "" {
		selector[corev1.LabelHostname] = cmp.Or(hostname, p.Node)
	}
	return selector
}

// PlacementOf is the inverse of Selector.
func PlacementOf(selector map[string]string, tolerations []corev1.Toleration) Placement {
	p := Placement{Node: selector[corev1.LabelHostname], NodeSelector: maps.Clone(selector), Tolerations: tolerations}
	delete(p.NodeSelector, corev1.LabelHostname)
	return p
}
