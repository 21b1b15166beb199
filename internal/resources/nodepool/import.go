package nodepool

import (
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/openyurt"
)

// importArguments converts an imported pool to arguments. It is the inverse of model.Reconciler.
func importArguments(pool *openyurt.Pool) attr.Arguments {
	var taints []attr.Arguments
	for _, taint := range pool.NodeAttributes.Taints {
		taints = append(taints, attr.Arguments{
			"key":    taint.Key,
			"value":  attr.NullIfZero(taint.Value),
			"effect": taint.Effect,
		})
	}
	return attr.Arguments{
		"type":              attr.NullIfZero(pool.Type),
		"nodes":             pool.Nodes,
		"node_labels":       attr.NullIfEmpty(pool.NodeAttributes.Labels),
		"node_annotations":  attr.NullIfEmpty(pool.NodeAttributes.Annotations),
		"node_taints":       taints,
		"edge_worker_label": attr.NullIfZero(pool.LabelEdgeWorkers),
		"autonomy":          attr.NullIfZero(pool.Autonomy),
	}
}
