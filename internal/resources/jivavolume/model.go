package jivavolume

import (
	"cmp"
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-framework/types/basetypes"

	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/diagnostics"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/lifecycle"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/typedresource"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/jiva"
)

type model struct {
	typedresource.NamespacedModel
	Capacity            types.String  `tfsdk:"capacity"`
	Replicas            types.Int64   `tfsdk:"replicas"`
	ReplicaStorageClass types.String  `tfsdk:"replica_storage_class"`
	VolumeMode          types.String  `tfsdk:"volume_mode"`
	FSType              types.String  `tfsdk:"fs_type"`
	Claim               types.Object  `tfsdk:"claim"`
	Policy              types.Dynamic `tfsdk:"policy"`
	OperatorVersion     types.String  `tfsdk:"operator_version"`

	Phase         types.String `tfsdk:"phase"`
	TargetPortal  types.String `tfsdk:"target_portal"`
	IQN           types.String `tfsdk:"iqn"`
	ReadyReplicas types.Int64  `tfsdk:"ready_replicas"`
}

type pvcModel struct {
	Name         string  `tfsdk:"name"`
	Namespace    *string `tfsdk:"namespace"`
	StorageClass *string `tfsdk:"storage_class"`
}

func (m *model) Reconciler(ctx context.Context, _ *model) (*jiva.Volume, error) {
	meta, metaErr := m.Meta()
	policy, policyErr := typedresource.ReadFields("policy", m.Policy)
	capacity, _ := jiva.ParseCapacity(m.Capacity.ValueString()) // The schema has checked it.
	v := &jiva.Volume{
		Meta: meta, Capacity: capacity, Replicas: cmp.Or(m.Replicas.ValueInt64(), 3), Policy: policy, PinnedVersion: m.OperatorVersion.ValueString(),
		ReplicaClass: cmp.Or(m.ReplicaStorageClass.ValueString(), "openebs-hostpath"),
		Block:        m.VolumeMode.ValueString() == "Block", Filesystem: cmp.Or(m.FSType.ValueString(), "ext4"),
	}
	var claim *pvcModel
	claimErr := diagnostics.AsError(m.Claim.As(ctx, &claim, basetypes.ObjectAsOptions{}))
	if claim != nil {
		v.Claim = &jiva.Claim{
			Claim: typed.Claim{Name: claim.Name, Namespace: *cmp.Or(claim.Namespace, &meta.Namespace)},
			Class: *cmp.Or(claim.StorageClass, new(jiva.OwnClass(meta.Name))),
		}
	}
	return v, errors.Join(metaErr, policyErr, claimErr)
}

// RequiresReplace leaves an unknown value to the plan that Terraform makes during the apply.
func (m *model) RequiresReplace(ctx context.Context, prior *model, imported bool) (edits []lifecycle.Replacement) {
	known := model{
		NamespacedModel: prior.NamespacedModel, Capacity: attr.KnownOr(m.Capacity, prior.Capacity), Replicas: attr.KnownOr(m.Replicas, prior.Replicas),
		ReplicaStorageClass: attr.KnownOr(m.ReplicaStorageClass, prior.ReplicaStorageClass), VolumeMode: attr.KnownOr(m.VolumeMode, prior.VolumeMode),
		FSType: attr.KnownOr(m.FSType, prior.FSType), Claim: attr.KnownOr(m.Claim, prior.Claim), Policy: attr.KnownOr(m.Policy, prior.Policy),
	}
	before, beforeErr := prior.Reconciler(ctx, nil)
	after, afterErr := known.Reconciler(ctx, nil)
	if beforeErr != nil || afterErr != nil {
		return nil
	}
	if imported && prior.Objects.Elements()[before.PolicyID().String()] == nil { // Then the policy was not read.
		before.Policy = after.Policy
	}
	for argument, reason := range after.Unreachable(before) {
		edits = append(edits, lifecycle.Replacement{Argument: argument, Reason: reason})
	}
	return edits
}

func (m *model) PlanComputed(_ *jiva.Volume, config, intact *model) {
	m.Phase, m.TargetPortal, m.IQN, m.ReadyReplicas = types.StringUnknown(), types.StringUnknown(), types.StringUnknown(), types.Int64Unknown()
	if intact != nil && intact.TargetPortal.ValueString() != "" { // Whatever refers to the target is spared an update.
		m.TargetPortal, m.IQN = intact.TargetPortal, intact.IQN
	}
	if config.OperatorVersion.IsNull() {
		m.OperatorVersion = types.StringUnknown()
	}
}

func (m *model) SetStatus(status jiva.Status, o attr.Observer) {
	if !m.OperatorVersion.IsNull() { // After an import it stays so, or a generated configuration would pin it.
		attr.Observe(o, &m.OperatorVersion, types.StringValue(cmp.Or(status.Version, m.OperatorVersion.ValueString())))
	}
	attr.Observe(o, &m.Phase, types.StringValue(status.Phase))
	attr.Observe(o, &m.TargetPortal, types.StringValue(status.TargetPortal))
	attr.Observe(o, &m.IQN, types.StringValue(status.IQN))
	attr.Observe(o, &m.ReadyReplicas, types.Int64Value(status.ReadyReplicas))
}
