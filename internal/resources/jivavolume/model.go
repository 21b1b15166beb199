package jivavolume

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-framework/types/basetypes"

	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/diagnostics"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/lifecycle"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/typedresource"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/jiva"
)

const (
	defaultReplicas     = 3
	defaultReplicaClass = "openebs-hostpath"
	defaultFilesystem   = "ext4"
)

type model struct {
	typedresource.NamespacedModel
	Capacity            types.String  `tfsdk:"capacity"`
	Replicas            types.Int64   `tfsdk:"replicas"`
	ReplicaStorageClass types.String  `tfsdk:"replica_storage_class"`
	VolumeMode          types.String  `tfsdk:"volume_mode"`
	FSType              types.String  `tfsdk:"fs_type"`
	PVC                 types.Object  `tfsdk:"claim"`
	Policy              types.Dynamic `tfsdk:"policy"`
	OperatorVersion     types.String  `tfsdk:"operator_version"`

	Phase         types.String `tfsdk:"phase"`
	TargetPortal  types.String `tfsdk:"target_portal"`
	IQN           types.String `tfsdk:"iqn"`
	ReadyReplicas types.Int64  `tfsdk:"ready_replicas"`
}

type pvcModel struct {
	Name         types.String `tfsdk:"name"`
	Namespace    types.String `tfsdk:"namespace"`
	StorageClass types.String `tfsdk:"storage_class"`
}

// Reconciler converts the arguments to a spec, and fills in their defaults.
func (m *model) Reconciler(ctx context.Context, _ *model) (*jiva.Volume, error) {
	meta, metaErr := m.Meta()
	policy, policyErr := typedresource.ReadFields("policy", m.Policy)
	pvc, pvcErr := m.pvc(ctx, meta)
	capacity, _ := jiva.ParseCapacity(m.Capacity.ValueString()) // The schema has validated it.
	volume := &jiva.Volume{
		Meta:          meta,
		Capacity:      capacity,
		Replicas:      cmp.Or(m.Replicas.ValueInt64(), defaultReplicas),
		ReplicaClass:  cmp.Or(m.ReplicaStorageClass.ValueString(), defaultReplicaClass),
		Block:         m.VolumeMode.ValueString() == "Block",
		Filesystem:    cmp.Or(m.FSType.ValueString(), defaultFilesystem),
		Policy:        policy,
		PVC:           pvc,
		PinnedVersion: m.OperatorVersion.ValueString(),
	}
	return volume, errors.Join(metaErr, policyErr, pvcErr)
}

// pvc returns nil if the argument is null.
func (m *model) pvc(ctx context.Context, meta typed.Meta) (*jiva.PVC, error) {
	var p *pvcModel
	err := diagnostics.AsError(m.PVC.As(ctx, &p, basetypes.ObjectAsOptions{}))
	if p == nil {
		return nil, err
	}
	namespace := attr.OrDefault(p.Namespace, meta.Namespace).ValueString()
	return &jiva.PVC{
		PVCName:      typed.PVCName{Namespace: namespace, Name: p.Name.ValueString()},
		StorageClass: attr.OrDefault(p.StorageClass, jiva.ManagedClassName(meta.Name)).ValueString(),
	}, err
}

// PlanComputed marks the status as unknown, but keeps the iSCSI target of a volume that has no drift. That
// avoids updates to the resources that refer to the target.
func (m *model) PlanComputed(_ *jiva.Volume, config, undrifted *model) {
	m.Phase = types.StringUnknown()
	m.ReadyReplicas = types.Int64Unknown()
	m.TargetPortal = types.StringUnknown()
	m.IQN = types.StringUnknown()
	if undrifted != nil && undrifted.TargetPortal.ValueString() != "" {
		m.TargetPortal = undrifted.TargetPortal
		m.IQN = undrifted.IQN
	}
	if config.OperatorVersion.IsNull() {
		m.OperatorVersion = types.StringUnknown()
	}
}

// SetStatus sets the computed attributes.
func (m *model) SetStatus(status jiva.Status, o attr.Observer) {
	// The version stays null after an import. Otherwise a generated configuration would pin it.
	if !m.OperatorVersion.IsNull() {
		version := cmp.Or(status.Version, m.OperatorVersion.ValueString())
		attr.Observe(o, &m.OperatorVersion, types.StringValue(version))
	}
	attr.Observe(o, &m.Phase, types.StringValue(status.Phase))
	attr.Observe(o, &m.TargetPortal, types.StringValue(status.TargetPortal))
	attr.Observe(o, &m.IQN, types.StringValue(status.IQN))
	attr.Observe(o, &m.ReadyReplicas, types.Int64Value(status.ReadyReplicas))
}

// RequiresReplace lists the changes that cannot be applied in place. An unknown value counts as unchanged,
// because Terraform plans again during the apply, when the value is known.
func (m *model) RequiresReplace(ctx context.Context, prior *model, imported bool) []lifecycle.Replacement {
	known := model{
		NamespacedModel:     prior.NamespacedModel,
		Capacity:            attr.KnownOr(m.Capacity, prior.Capacity),
		Replicas:            attr.KnownOr(m.Replicas, prior.Replicas),
		ReplicaStorageClass: attr.KnownOr(m.ReplicaStorageClass, prior.ReplicaStorageClass),
		VolumeMode:          attr.KnownOr(m.VolumeMode, prior.VolumeMode),
		FSType:              attr.KnownOr(m.FSType, prior.FSType),
		PVC:                 attr.KnownOr(m.PVC, prior.PVC),
		Policy:              attr.KnownOr(m.Policy, prior.Policy),
	}
	before, beforeErr := prior.Reconciler(ctx, nil)
	after, afterErr := known.Reconciler(ctx, nil)
	if beforeErr != nil || afterErr != nil {
		return nil // The plan reports the error.
	}
	if imported && prior.Objects.Elements()[before.PolicyID().String()] == nil {
		before.Policy = after.Policy // The import did not read a policy, so there is nothing to compare.
	}
	var replacements []lifecycle.Replacement
	reasons := after.ImmutableChanges(before)
	for _, argument := range slices.Sorted(maps.Keys(reasons)) {
		replacements = append(replacements, lifecycle.Replacement{Argument: argument, Reason: reasons[argument]})
	}
	return replacements
}
