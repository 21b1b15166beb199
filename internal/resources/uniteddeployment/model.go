package uniteddeployment

import (
	"context"
	"errors"

	fwattr "github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/types"
	corev1 "k8s.io/api/core/v1"

	"github.com/kubewright/terraform-provider-kubewright/internal/manifest"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/diagnostics"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/lifecycle"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/typedresource"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/openyurt"
)

type model struct {
	typedresource.NamespacedModel
	Selector             types.Map     `tfsdk:"selector"`
	DeploymentSpec       types.Dynamic `tfsdk:"deployment_spec"`
	StatefulSetSpec      types.Dynamic `tfsdk:"statefulset_spec"`
	Pools                types.Map     `tfsdk:"pools"`
	PoolSelector         types.Map     `tfsdk:"pool_selector"`
	RevisionHistoryLimit types.Int64   `tfsdk:"revision_history_limit"`
	Kind                 types.String  `tfsdk:"kind"`

	ReadyReplicas types.Int64 `tfsdk:"ready_replicas"`
	Workloads     types.Map   `tfsdk:"workloads"`
}

type placementModel struct {
	Replicas    *int64                 `tfsdk:"replicas"`
	Tolerations []attr.TolerationModel `tfsdk:"tolerations"`
	Images      map[string]string      `tfsdk:"images"`
	Patch       types.String           `tfsdk:"patch"`
	Term        []struct {
		Key      string   `tfsdk:"key"`
		Operator string   `tfsdk:"operator"`
		Values   []string `tfsdk:"values"`
	} `tfsdk:"node_selector_term"`
}

func (m *model) Reconciler(ctx context.Context, chosen *model) (*openyurt.Workload, error) {
	meta, metaErr := m.Meta()
	deployment, deploymentErr := typedresource.ReadFields("deployment_spec", m.DeploymentSpec)
	statefulSet, statefulSetErr := typedresource.ReadFields("statefulset_spec", m.StatefulSetSpec)
	pools, poolsErr := m.placements(ctx)
	w := &openyurt.Workload{
		Meta: meta, Kind: m.Kind.ValueString(), Selector: attr.StringMap(m.Selector), Template: openyurt.Template{Kind: object.Deployment, Spec: deployment},
		Pools: pools, PoolSelector: attr.StringMap(m.PoolSelector), RevisionHistoryLimit: m.RevisionHistoryLimit.ValueInt64Pointer(),
	}
	if statefulSet != nil {
		w.Template = openyurt.Template{Kind: object.StatefulSet, Spec: statefulSet}
	}
	if w.Kind == "" && chosen != nil && w.Suits(chosen.Kind.ValueString()) {
		w.Kind = chosen.Kind.ValueString()
	}
	if deployment != nil && statefulSet != nil { // The library's validator takes a null that has a type for a value.
		return w, errors.New("set only one of deployment_spec and statefulset_spec")
	}
	return w, errors.Join(metaErr, deploymentErr, statefulSetErr, poolsErr)
}

func (m *model) placements(ctx context.Context) (map[string]openyurt.Placement, error) {
	var models map[string]placementModel
	if err := diagnostics.AsError(m.Pools.ElementsAs(ctx, &models, false)); models == nil {
		return nil, err
	}
	placements := map[string]openyurt.Placement{}
	for name, pool := range models {
		placement := openyurt.Placement{Replicas: pool.Replicas, Tolerations: attr.ReadTolerations(pool.Tolerations), Images: pool.Images}
		for _, r := range pool.Term {
			placement.Term = append(placement.Term, corev1.NodeSelectorRequirement{Key: r.Key, Operator: corev1.NodeSelectorOperator(r.Operator), Values: r.Values})
		}
		patches, err := manifest.DecodeValues(name+".patch", pool.Patch.ValueString())
		if err == nil && len(patches) > 1 {
			err = errors.New(name + ".patch has several documents, but must be one")
		}
		if err != nil {
			return nil, diagnostics.InArgument("pools", err)
		} else if len(patches) == 1 {
			placement.Patch = patches[0]
		}
		placements[name] = placement
	}
	return placements, nil
}

func (m *model) RequiresReplace(_ context.Context, prior *model, imported bool) (edits []lifecycle.Replacement) {
	if !m.Selector.Equal(prior.Selector) {
		edits = append(edits, lifecycle.Replacement{Argument: "selector"})
	}
	kind := prior.Kind.ValueString()
	for argument, specs := range map[string][2]types.Dynamic{
		"deployment_spec": {prior.DeploymentSpec, m.DeploymentSpec}, "statefulset_spec": {prior.StatefulSetSpec, m.StatefulSetSpec},
	} {
		if specs[1].IsUnknown() || specs[1].IsUnderlyingValueUnknown() {
			continue
		}
		before, after := membersOf(specs[0]), membersOf(specs[1])
		changed := (len(before) == 0) != (len(after) == 0)
		for _, field := range openyurt.FixedFields(kind, argument == "statefulset_spec") {
			changed = changed || !attr.Same(before[field], after[field])
		}
		if changed && !imported {
			edits = append(edits, lifecycle.Replacement{Argument: argument})
		}
	}
	return edits
}

// ValidateUpdate leaves unknown pools to the plan that Terraform makes during the apply.
func (m *model) ValidateUpdate(ctx context.Context, prior *model) error {
	before, err := prior.Reconciler(ctx, nil)
	if err != nil || m.AllowDataLoss.ValueBool() || m.Pools.IsUnknown() || !attr.IsKnown(m.PoolSelector) {
		return nil
	}
	after := &openyurt.Workload{Pools: map[string]openyurt.Placement{}, PoolSelector: attr.StringMap(m.PoolSelector)}
	for name := range m.Pools.Elements() {
		after.Pools[name] = openyurt.Placement{}
	}
	return after.CheckEdits(before)
}

// membersOf returns the attributes of an object, some of which may be unknown. A null has none.
func membersOf(value types.Dynamic) map[string]fwattr.Value {
	switch value := value.UnderlyingValue().(type) {
	case types.Object:
		return value.Attributes()
	case types.Map:
		return value.Elements()
	default:
		return nil
	}
}

func (m *model) PlanComputed(w *openyurt.Workload, config, _ *model) {
	m.ReadyReplicas, m.Workloads = types.Int64Unknown(), types.MapUnknown(types.StringType)
	if w != nil && w.Kind != "" {
		m.Kind = types.StringValue(w.Kind)
	} else if config.Kind.IsNull() {
		m.Kind = types.StringUnknown()
	}
}

func (m *model) SetStatus(status openyurt.WorkloadStatus, o attr.Observer) {
	attr.Observe(o, &m.Kind, types.StringValue(status.Kind))
	attr.Observe(o, &m.ReadyReplicas, types.Int64Value(status.ReadyReplicas))
	attr.Observe(o, &m.Workloads, attr.FromStringMap(status.Children))
}

// CanResume returns false because OpenYurt's webhook accepts edits that never reach the workloads.
func (*model) CanResume() bool { return false }
