package provider

import (
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/types"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/kubewright/terraform-provider-kubewright/internal/manifest"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/tfvalue"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/openyurt"
)

func newUnitedDeploymentResource() kubernetesResource {
	return newTypedResource[unitedDeploymentModel]("united_deployment", unitedDeploymentSchema(), openyurt.Workloads, describeUnitedDeployment)
}

type unitedDeploymentModel struct {
	namespacedModel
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
	Replicas    *int64            `tfsdk:"replicas"`
	Tolerations []tolerationModel `tfsdk:"tolerations"`
	Images      map[string]string `tfsdk:"images"`
	Patch       types.String      `tfsdk:"patch"`
	Term        []struct {
		Key      string   `tfsdk:"key"`
		Operator string   `tfsdk:"operator"`
		Values   []string `tfsdk:"values"`
	} `tfsdk:"node_selector_term"`
}

func (m *unitedDeploymentModel) design(ctx context.Context, chosen *unitedDeploymentModel) (*openyurt.Workload, error) {
	meta, metaErr := m.meta()
	deployment, deploymentErr := fieldsIn("deployment_spec", m.DeploymentSpec)
	statefulSet, statefulSetErr := fieldsIn("statefulset_spec", m.StatefulSetSpec)
	pools, poolsErr := m.placements(ctx)
	w := &openyurt.Workload{
		Meta: meta, Kind: m.Kind.ValueString(), Selector: tfvalue.StringMap(m.Selector), Template: openyurt.Template{Kind: object.Deployment, Spec: deployment},
		Pools: pools, PoolSelector: tfvalue.StringMap(m.PoolSelector), RevisionHistoryLimit: m.RevisionHistoryLimit.ValueInt64Pointer(),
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

func (m *unitedDeploymentModel) placements(ctx context.Context) (map[string]openyurt.Placement, error) {
	var models map[string]placementModel
	if err := asError(m.Pools.ElementsAs(ctx, &models, false)); models == nil {
		return nil, err
	}
	placements := map[string]openyurt.Placement{}
	for name, pool := range models {
		placement := openyurt.Placement{Replicas: pool.Replicas, Tolerations: tolerationsOf(pool.Tolerations), Images: pool.Images}
		for _, r := range pool.Term {
			placement.Term = append(placement.Term, corev1.NodeSelectorRequirement{Key: r.Key, Operator: corev1.NodeSelectorOperator(r.Operator), Values: r.Values})
		}
		patches, err := manifest.DecodeValues(name+".patch", pool.Patch.ValueString())
		if err == nil && len(patches) > 1 {
			err = errors.New(name + ".patch has several documents, but must be one")
		}
		if err != nil {
			return nil, inArgument("pools", err)
		} else if len(patches) == 1 {
			placement.Patch = patches[0]
		}
		placements[name] = placement
	}
	return placements, nil
}

func describeUnitedDeployment(w *openyurt.Workload) arguments {
	found := arguments{
		"kind": w.Kind, "selector": w.Selector, w.Template.Argument(): w.Template.Spec, "pool_selector": w.PoolSelector,
		"revision_history_limit": w.RevisionHistoryLimit,
	}
	pools := map[string]arguments{}
	for name, placement := range w.Pools {
		var term []arguments
		for _, r := range placement.Term {
			term = append(term, arguments{"key": r.Key, "operator": r.Operator, "values": r.Values})
		}
		pools[name] = arguments{
			"replicas": placement.Replicas, "images": nonEmpty(placement.Images), "tolerations": describeTolerations(placement.Tolerations), "node_selector_term": term,
		}
		if patch, _ := yaml.Marshal(placement.Patch); len(placement.Patch) > 0 { // It came from JSON.
			pools[name]["patch"] = string(patch)
		}
	}
	if w.Pools != nil {
		found["pools"] = pools
	}
	return found
}

func (m *unitedDeploymentModel) fixedSince(_ context.Context, prior *unitedDeploymentModel, imported bool) (edits []fixedEdit) {
	if !m.Selector.Equal(prior.Selector) {
		edits = append(edits, fixedEdit{argument: "selector"})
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
			changed = changed || !tfvalue.Same(before[field], after[field])
		}
		if changed && !imported {
			edits = append(edits, fixedEdit{argument: argument})
		}
	}
	return edits
}

// checkEdits leaves unknown pools to the plan that Terraform makes during the apply.
func (m *unitedDeploymentModel) checkEdits(ctx context.Context, prior *unitedDeploymentModel) error {
	before, err := prior.design(ctx, nil)
	if err != nil || m.AllowDataLoss.ValueBool() || m.Pools.IsUnknown() || !tfvalue.IsKnown(m.PoolSelector) {
		return nil
	}
	after := &openyurt.Workload{Pools: map[string]openyurt.Placement{}, PoolSelector: tfvalue.StringMap(m.PoolSelector)}
	for name := range m.Pools.Elements() {
		after.Pools[name] = openyurt.Placement{}
	}
	return after.CheckEdits(before)
}

// membersOf returns the attributes of an object, some of which may be unknown. A null has none.
func membersOf(value types.Dynamic) map[string]attr.Value {
	switch value := value.UnderlyingValue().(type) {
	case types.Object:
		return value.Attributes()
	case types.Map:
		return value.Elements()
	default:
		return nil
	}
}

func (m *unitedDeploymentModel) planComputed(w *openyurt.Workload, config, _ *unitedDeploymentModel) {
	m.ReadyReplicas, m.Workloads = types.Int64Unknown(), types.MapUnknown(types.StringType)
	if w != nil && w.Kind != "" {
		m.Kind = types.StringValue(w.Kind)
	} else if config.Kind.IsNull() {
		m.Kind = types.StringUnknown()
	}
}

func (m *unitedDeploymentModel) observe(w *openyurt.Workload, o observer) {
	observe(o, &m.Kind, types.StringValue(w.Kind))
	observe(o, &m.ReadyReplicas, types.Int64Value(w.ReadyReplicas))
	observe(o, &m.Workloads, tfvalue.FromStringMap(w.Children))
}
