package provider

import (
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework-validators/setvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/tfvalue"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/openyurt"
)

func newNodePoolResource() kubernetesResource {
	return newTypedResource[nodePoolModel]("node_pool", nodePoolSchema(), openyurt.Pools, describeNodePool)
}

func nodePoolSchema() schema.Schema {
	return typedSchema("An OpenYurt node pool, and the nodes in it.", "NodePool", isShortName, map[string]schema.Attribute{
		"type": optional("`Edge` (the default) or `Cloud`. Changing it replaces the resource.", stringvalidator.OneOf("Edge", "Cloud")),
		"nodes": schema.SetAttribute{
			MarkdownDescription: "All of the members. A listed node is taken from any other pool, and any other node is released. Without it, membership is left to others.",
			Optional:            true,
			ElementType:         types.StringType,
			Validators:          []validator.Set{setvalidator.NoNullValues(), setvalidator.ValueStringsAre(isName)},
		},
		"node_labels":      labelsAttribute("Labels that the members inherit."),
		"node_annotations": annotationsAttribute("Annotations that the members inherit."),
		"node_taints":      taintsAttribute("Taints that the members inherit."),
		"edge_worker_label": flag("Label the members `openyurt.io/is-edge-worker`: `true` in an Edge pool, `false` in a Cloud pool. " +
			"Refused on OpenYurt 1.7, which does that itself. Defaults to `false`."),

		"ready_nodes":     count("How many members are ready."),
		"not_ready_nodes": count("How many members are not."),
	})
}

type nodePoolModel struct {
	typedModel
	Type            types.String `tfsdk:"type"`
	Nodes           types.Set    `tfsdk:"nodes"`
	NodeLabels      types.Map    `tfsdk:"node_labels"`
	NodeAnnotations types.Map    `tfsdk:"node_annotations"`
	NodeTaints      types.List   `tfsdk:"node_taints"`
	EdgeWorkerLabel types.Bool   `tfsdk:"edge_worker_label"`

	ReadyNodes    types.Int64 `tfsdk:"ready_nodes"`
	NotReadyNodes types.Int64 `tfsdk:"not_ready_nodes"`
}

func (m *nodePoolModel) location() map[string]types.String {
	return map[string]types.String{"cluster": m.Cluster, "name": m.Name, "type": orDefault(m.Type, "Edge")}
}

func (m *nodePoolModel) deletionWarning() engine.Warning {
	return engine.Warning{
		Summary: "Replacing a pool disturbs its workloads, as does deleting it",
		Detail: "Its nodes leave it, which on OpenYurt 1.7 may restart their containers. " +
			"A YurtAppSet deletes its workload there.",
	}
}

func (m *nodePoolModel) guardReplacement(ctx context.Context, cluster *engine.Engine) error {
	return openyurt.GuardReplacement(ctx, &typed.Site{Engine: cluster}, m.Name.ValueString())
}

func (m *nodePoolModel) design(ctx context.Context, _ *nodePoolModel) (*openyurt.Pool, error) {
	meta, err := m.meta()
	pool := &openyurt.Pool{
		Meta: meta, Type: orDefault(m.Type, "Edge").ValueString(), LabelEdgeWorkers: m.EdgeWorkerLabel.ValueBool(),
		Heritage: openyurt.Heritage{Labels: tfvalue.StringMap(m.NodeLabels), Annotations: tfvalue.StringMap(m.NodeAnnotations)},
	}
	var taintsErr error
	pool.Heritage.Taints, taintsErr = taintsIn(ctx, m.NodeTaints)
	return pool, errors.Join(err, taintsErr, asError(m.Nodes.ElementsAs(ctx, &pool.Nodes, false)))
}

func describeNodePool(pool *openyurt.Pool) arguments {
	var taints []arguments
	for _, taint := range pool.Heritage.Taints {
		taints = append(taints, arguments{"key": taint.Key, "value": orNull(taint.Value), "effect": taint.Effect})
	}
	return arguments{
		"type": orNull(pool.Type), "nodes": pool.Nodes, "edge_worker_label": orNull(pool.LabelEdgeWorkers),
		"node_labels": nonEmpty(pool.Heritage.Labels), "node_annotations": pool.Heritage.Annotations, "node_taints": taints,
	}
}

func (m *nodePoolModel) planComputed(_ *openyurt.Pool, _, _ *nodePoolModel) {
	m.ReadyNodes, m.NotReadyNodes = types.Int64Unknown(), types.Int64Unknown()
}

func (m *nodePoolModel) observe(pool *openyurt.Pool, o observer) {
	observe(o, &m.ReadyNodes, types.Int64Value(pool.ReadyNodes))
	observe(o, &m.NotReadyNodes, types.Int64Value(pool.NotReadyNodes))
}
