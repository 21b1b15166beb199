package nodepool

import (
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/diagnostics"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/typedresource"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/openyurt"
)

type model struct {
	typedresource.Model
	Type            types.String `tfsdk:"type"`
	Nodes           types.Set    `tfsdk:"nodes"`
	NodeLabels      types.Map    `tfsdk:"node_labels"`
	NodeAnnotations types.Map    `tfsdk:"node_annotations"`
	NodeTaints      types.List   `tfsdk:"node_taints"`
	EdgeWorkerLabel types.Bool   `tfsdk:"edge_worker_label"`
	Autonomy        types.String `tfsdk:"autonomy"`

	ReadyNodes    types.Int64 `tfsdk:"ready_nodes"`
	NotReadyNodes types.Int64 `tfsdk:"not_ready_nodes"`
}

func (m *model) poolType() types.String { return attr.OrDefault(m.Type, openyurt.EdgePool) }

// Location includes the pool's type, so that a new type replaces the pool. OpenYurt rejects an update of the type.
func (m *model) Location() map[string]types.String {
	return map[string]types.String{"cluster": m.Cluster, "name": m.Name, "type": m.poolType()}
}

func (m *model) DeletionWarning() engine.Warning {
	return engine.Warning{
		Summary: "Replacing a pool disturbs its workloads, as does deleting it",
		Detail: "The nodes leave the pool, which on OpenYurt 1.7 may restart their containers. " +
			"Every YurtAppSet deletes its workload in the pool.",
	}
}

func (m *model) ValidateReplacement(ctx context.Context, cluster *engine.Engine) error {
	return openyurt.ValidatePoolReplacement(ctx, &typed.Scope{Engine: cluster}, m.Name.ValueString())
}

func (m *model) Reconciler(ctx context.Context, _ *model) (*openyurt.Pool, error) {
	meta, metaErr := m.Meta()
	taints, taintsErr := attr.ReadTaints(ctx, m.NodeTaints)
	var nodes []string
	nodesErr := diagnostics.AsError(m.Nodes.ElementsAs(ctx, &nodes, false))
	pool := &openyurt.Pool{
		Meta: meta,
		Type: m.poolType().ValueString(),
		NodeAttributes: openyurt.NodeAttributes{
			Labels:      attr.StringMap(m.NodeLabels),
			Annotations: attr.StringMap(m.NodeAnnotations),
			Taints:      taints,
		},
		Nodes:            nodes,
		LabelEdgeWorkers: m.EdgeWorkerLabel.ValueBool(),
		Autonomy:         m.Autonomy.ValueString(),
	}
	return pool, errors.Join(metaErr, taintsErr, nodesErr)
}

func (m *model) PlanComputed(_ *openyurt.Pool, _, _ *model) {
	m.ReadyNodes = types.Int64Unknown()
	m.NotReadyNodes = types.Int64Unknown()
}

func (m *model) SetStatus(status openyurt.PoolStatus, o attr.Observer) {
	attr.Observe(o, &m.ReadyNodes, types.Int64Value(status.ReadyNodes))
	attr.Observe(o, &m.NotReadyNodes, types.Int64Value(status.NotReadyNodes))
}
