package typed

import (
	"cmp"
	"context"
	"maps"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// Placement restricts the nodes on which a VM may run.
type Placement struct {
	// Node names one node. It becomes a selector for kubernetes.io/hostname instead of nodeName, so that
	// the scheduler is not bypassed.
	Node         string
	NodeSelector map[string]string
	Tolerations  []corev1.Toleration
}

// Hostname returns the node's kubernetes.io/hostname label, which may differ from its name. It returns ""
// if Node is empty, or if the node does not exist or may not be read.
func (p Placement) Hostname(ctx context.Context, scope *Scope) (string, error) {
	if p.Node == "" {
		return "", nil
	}
	node, err := IgnoreForbidden(scope.Get(ctx, object.ID{Kind: object.Node.Kind, Name: p.Node}))
	if node == nil {
		return "", err
	}
	return node.GetLabels()[corev1.LabelHostname], nil
}

// Selector returns the complete node selector, given the result of Hostname.
func (p Placement) Selector(hostname string) map[string]string {
	selector := map[string]string{}
	maps.Copy(selector, p.NodeSelector)
	if p.Node != "" {
		selector[corev1.LabelHostname] = cmp.Or(hostname, p.Node)
	}
	return selector
}

// PlacementOf is the inverse of Selector, for an import.
func PlacementOf(selector map[string]string, tolerations []corev1.Toleration) Placement {
	otherLabels := maps.Clone(selector)
	delete(otherLabels, corev1.LabelHostname)
	return Placement{Node: selector[corev1.LabelHostname], NodeSelector: otherLabels, Tolerations: tolerations}
}
