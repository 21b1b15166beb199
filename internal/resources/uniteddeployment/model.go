package uniteddeployment

import (
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/types"
	corev1 "k8s.io/api/core/v1"

	"github.com/kubewright/terraform-provider-kubewright/internal/manifest"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/diagnostics"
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
	Replicas         *int64                 `tfsdk:"replicas"`
	Tolerations      []attr.TolerationModel `tfsdk:"tolerations"`
	Images           map[string]string      `tfsdk:"images"`
	Patch            types.String           `tfsdk:"patch"`
	NodeSelectorTerm []requirementModel     `tfsdk:"node_selector_term"`
}

type requirementModel struct {
	Key      string   `tfsdk:"key"`
	Operator string   `tfsdk:"operator"`
	Values   []string `tfsdk:"values"`
}

// Reconciler keeps the prior kind if kind is not set, unless that kind cannot express the new arguments.
func (m *model) Reconciler(ctx context.Context, prior *model) (*openyurt.Workload, error) {
	meta, metaErr := m.Meta()
	template, templateErr := m.template()
	pools, poolsErr := m.placements(ctx)
	w := &openyurt.Workload{
		Meta:                 meta,
		Kind:                 m.Kind.ValueString(),
		Selector:             attr.StringMap(m.Selector),
		Template:             template,
		Pools:                pools,
		PoolSelector:         attr.StringMap(m.PoolSelector),
		RevisionHistoryLimit: m.RevisionHistoryLimit.ValueInt64Pointer(),
	}
	if w.Kind == "" && prior != nil && w.CanUseKind(prior.Kind.ValueString()) {
		w.Kind = prior.Kind.ValueString()
	}
	return w, errors.Join(metaErr, templateErr, poolsErr)
}

func (m *model) template() (openyurt.Template, error) {
	deployment, deploymentErr := typedresource.ReadFields("deployment_spec", m.DeploymentSpec)
	statefulSet, statefulSetErr := typedresource.ReadFields("statefulset_spec", m.StatefulSetSpec)
	err := errors.Join(deploymentErr, statefulSetErr)
	if statefulSet == nil {
		return openyurt.Template{Kind: object.Deployment, Spec: deployment}, err
	}
	// The framework's ConflictsWith validator cannot make this check, because it counts a typed null as a value.
	if deployment != nil {
		err = errors.New("set only one of deployment_spec and statefulset_spec")
	}
	return openyurt.Template{Kind: object.StatefulSet, Spec: statefulSet}, err
}

// placements returns nil if pools is null.
func (m *model) placements(ctx context.Context) (map[string]openyurt.Placement, error) {
	var pools map[string]placementModel
	err := diagnostics.AsError(m.Pools.ElementsAs(ctx, &pools, false))
	if err != nil || pools == nil {
		return nil, err
	}
	placements := map[string]openyurt.Placement{}
	for name, pool := range pools {
		if placements[name], err = pool.placement(name); err != nil {
			return nil, diagnostics.InArgument("pools", err)
		}
	}
	return placements, nil
}

func (m placementModel) placement(pool string) (openyurt.Placement, error) {
	placement := openyurt.Placement{
		Replicas:    m.Replicas,
		Tolerations: attr.ReadTolerations(m.Tolerations),
		Images:      m.Images,
	}
	for _, requirement := range m.NodeSelectorTerm {
		placement.NodeSelectorTerm = append(placement.NodeSelectorTerm, corev1.NodeSelectorRequirement{
			Key:      requirement.Key,
			Operator: corev1.NodeSelectorOperator(requirement.Operator),
			Values:   requirement.Values,
		})
	}
	patches, err := manifest.DecodeValues(pool+".patch", m.Patch.ValueString())
	switch {
	case err != nil:
		return placement, err
	case len(patches) > 1:
		return placement, fmt.Errorf("%s.patch has several YAML documents. Merge them into one", pool)
	case len(patches) == 1:
		placement.Patch = patches[0]
	}
	return placement, nil
}

func (m *model) PlanComputed(w *openyurt.Workload, config, _ *model) {
	m.ReadyReplicas = types.Int64Unknown()
	m.Workloads = types.MapUnknown(types.StringType)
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

// CanResume returns false, so that the replacement of a failed create starts with new objects. OpenYurt's webhook
// accepts some edits to an existing object that never reach the workloads.
func (*model) CanResume() bool { return false }
