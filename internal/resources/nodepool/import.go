package nodepool

import (
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/openyurt"
)

func importArguments(pool *openyurt.Pool) attr.Arguments {
	var taints []attr.Arguments
	for _, taint := range pool.Heritage.Taints {
		taints = append(taints, attr.Arguments{"key": taint.Key, "value": attr.NullIfZero(taint.Value), "effect": taint.Effect})
	}
	return attr.Arguments{
		"type": attr.NullIfZero(pool.Type), "nodes": pool.Nodes, "edge_worker_label": attr.NullIfZero(pool.LabelEdgeWorkers),
		"node_labels": attr.NullIfEmpty(pool.Heritage.Labels), "node_annotations": pool.Heritage.Annotations, "node_taints": taints,
	}
}
