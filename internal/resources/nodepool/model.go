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

	ReadyNodes    types.Int64 `tfsdk:"ready_nodes"`
	NotReadyNodes types.Int64 `tfsdk:"not_ready_nodes"`
}

func (m *model) Location() map[string]types.String {
	return map[string]types.String{"cluster": m.Cluster, "name": m.Name, "type": attr.OrDefault(m.Type, "Edge")}
}

func (m *model) DeletionWarning() engine.Warning {
	return engine.Warning{
		Summary: "Replacing a pool disturbs its workloads, as does deleting it",
		Detail: "Its nodes leave it, which on OpenYurt 1.7 may restart their containers. " +
			"A YurtAppSet deletes its workload there.",
	}
}

func (m *model) ValidateReplacement(ctx context.Context, cluster *engine.Engine) error {
	return openyurt.GuardReplacement(ctx, &typed.Scope{Engine: cluster}, m.Name.ValueString())
}

func (m *model) Reconciler(ctx context.Context, _ *model) (*openyurt.Pool, error) {
	meta, err := m.Meta()
	pool := &openyurt.Pool{
		Meta: meta, Type: attr.OrDefault(m.Type, "Edge").ValueString(), LabelEdgeWorkers: m.EdgeWorkerLabel.ValueBool(),
		Heritage: openyurt.Heritage{Labels: attr.StringMap(m.NodeLabels), Annotations: attr.StringMap(m.NodeAnnotations)},
	}
	var taintsErr error
	pool.Heritage.Taints, taintsErr = attr.ReadTaints(ctx, m.NodeTaints)
	return pool, errors.Join(err, taintsErr, diagnostics.AsError(m.Nodes.ElementsAs(ctx, &pool.Nodes, false)))
}

func (m *model) PlanComputed(_ *openyurt.Pool, _, _ *model) {
	m.ReadyNodes, m.NotReadyNodes = types.Int64Unknown(), types.Int64Unknown()
}

func (m *model) SetStatus(status openyurt.PoolStatus, o attr.Observer) {
	attr.Observe(o, &m.ReadyNodes, types.Int64Value(status.ReadyNodes))
	attr.Observe(o, &m.NotReadyNodes, types.Int64Value(status.NotReadyNodes))
}
