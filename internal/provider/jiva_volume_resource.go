package provider

import (
	"cmp"
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-framework/types/basetypes"

	"github.com/kubewright/terraform-provider-kubewright/internal/tfvalue"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/jiva"
)

func newJivaVolumeResource() kubernetesResource {
	return newTypedResource[jivaVolumeModel]("jiva_volume", jivaVolumeSchema(), jiva.Catalog, describeJivaVolume)
}

func jivaVolumeSchema() schema.Schema {
	isCapacity := checkedBy(func(text string) error {
		_, err := jiva.ParseCapacity(text)
		return err
	})
	// It prefixes the name of a Service, and the driver cuts a longer one short.
	isVolumeName := matching(`^[a-z]([a-z0-9-]{0,41}[a-z0-9])?$`, "must have up to 43 lower-case letters, digits and dashes, and start with a letter")
	return typedSchema("A replicated OpenEBS Jiva volume, with the claim by which a pod mounts it.", "JivaVolume", isVolumeName, map[string]schema.Attribute{
		"namespace":             namespaceAttribute,
		"capacity":              required("A whole number of gibibytes, such as `4Gi`. It can grow if there is a `claim`.", isCapacity),
		"replicas":              amount("The copies of the data, each on a node of its own. It can grow. Defaults to 3.", 1),
		"replica_storage_class": optional("The StorageClass of the copies. Defaults to `openebs-hostpath`.", isName),
		"volume_mode":           optional("`Filesystem` (the default) or `Block`.", stringvalidator.OneOf("Filesystem", "Block")),
		"fs_type":               optional("`ext4` (the default), `ext3`, `ext2` or `xfs`.", stringvalidator.OneOf("ext2", "ext3", "ext4", "xfs")),
		"claim": schema.SingleNestedAttribute{
			MarkdownDescription: "The PersistentVolumeClaim to make, with its PersistentVolume. Without it, the volume is only an iSCSI target.",
			Optional:            true,
			Attributes: map[string]schema.Attribute{
				"name":          required("The claim's name.", isName),
				"namespace":     optional("Defaults to the volume's.", isNamespace),
				"storage_class": optional("An existing class, which must allow expansion for the volume to grow, or `\"\"` for none. By default the class `jiva-<name>` is made."),
			},
		},
		"policy": schema.DynamicAttribute{
			MarkdownDescription: "More of the JivaVolumePolicy's `spec` in its own spelling, such as `replica.nodeSelector` or `target.resources`.",
			Optional:            true,
		},
		"operator_version": schema.StringAttribute{
			MarkdownDescription: "The operator ignores a volume that does not name its exact version. Unless set, that is read from the operator's Deployment.",
			Optional:            true, Computed: true,
			Validators: []validator.String{matching(`^\d+\.\d+\.\d+\S*$|-dev$`, "must be a version without a v, such as 3.6.0")},
		},

		"phase":          computed("`Ready`, `Syncing`, `Pending`, `Failed` or `Unknown`; empty until the operator has seen it."),
		"target_portal":  computed("The iSCSI target's address and port."),
		"iqn":            computed("The iSCSI target's name."),
		"ready_replicas": count("The copies that are in sync."),
	})
}

type jivaVolumeModel struct {
	namespacedModel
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

type jivaClaimModel struct {
	Name         string  `tfsdk:"name"`
	Namespace    *string `tfsdk:"namespace"`
	StorageClass *string `tfsdk:"storage_class"`
}

func (m *jivaVolumeModel) design(ctx context.Context, _ *jivaVolumeModel) (*jiva.Volume, error) {
	meta, metaErr := m.meta()
	policy, policyErr := fieldsIn("policy", m.Policy)
	capacity, _ := jiva.ParseCapacity(m.Capacity.ValueString()) // The schema has checked it.
	v := &jiva.Volume{
		Meta: meta, Capacity: capacity, Replicas: cmp.Or(m.Replicas.ValueInt64(), 3), Policy: policy, PinnedVersion: m.OperatorVersion.ValueString(),
		ReplicaClass: cmp.Or(m.ReplicaStorageClass.ValueString(), "openebs-hostpath"),
		Block:        m.VolumeMode.ValueString() == "Block", Filesystem: cmp.Or(m.FSType.ValueString(), "ext4"),
	}
	var claim *jivaClaimModel
	claimErr := asError(m.Claim.As(ctx, &claim, basetypes.ObjectAsOptions{}))
	if claim != nil {
		v.Claim = &jiva.Claim{
			Claim: typed.Claim{Name: claim.Name, Namespace: *cmp.Or(claim.Namespace, &meta.Namespace)},
			Class: *cmp.Or(claim.StorageClass, new(jiva.OwnClass(meta.Name))),
		}
	}
	return v, errors.Join(metaErr, policyErr, claimErr)
}

func describeJivaVolume(v *jiva.Volume) arguments {
	found := arguments{
		"capacity": v.Capacity.String(), "replicas": orNull(v.Replicas), "replica_storage_class": orNull(v.ReplicaClass), "fs_type": orNull(v.Filesystem),
		"policy": nonEmpty(v.Policy), "operator_version": orNull(v.PinnedVersion),
	}
	if v.Block {
		found["volume_mode"] = "Block"
	}
	if c := v.Claim; c != nil {
		found["claim"] = arguments{"name": c.Name, "namespace": unless(v.Namespace, c.Namespace), "storage_class": unless(jiva.OwnClass(v.Name), c.Class)}
	}
	return found
}

// fixedSince leaves an unknown value to the plan that Terraform makes during the apply.
func (m *jivaVolumeModel) fixedSince(ctx context.Context, prior *jivaVolumeModel, imported bool) (edits []fixedEdit) {
	known := jivaVolumeModel{
		namespacedModel: prior.namespacedModel, Capacity: tfvalue.KnownOr(m.Capacity, prior.Capacity), Replicas: tfvalue.KnownOr(m.Replicas, prior.Replicas),
		ReplicaStorageClass: tfvalue.KnownOr(m.ReplicaStorageClass, prior.ReplicaStorageClass), VolumeMode: tfvalue.KnownOr(m.VolumeMode, prior.VolumeMode),
		FSType: tfvalue.KnownOr(m.FSType, prior.FSType), Claim: tfvalue.KnownOr(m.Claim, prior.Claim), Policy: tfvalue.KnownOr(m.Policy, prior.Policy),
	}
	before, beforeErr := prior.design(ctx, nil)
	after, afterErr := known.design(ctx, nil)
	if beforeErr != nil || afterErr != nil {
		return nil
	}
	if imported && prior.Objects.Elements()[before.PolicyID().String()] == nil { // Then the policy was not read.
		before.Policy = after.Policy
	}
	for argument, reason := range after.Unreachable(before) {
		edits = append(edits, fixedEdit{argument, reason})
	}
	return edits
}

func (m *jivaVolumeModel) planComputed(_ *jiva.Volume, config, intact *jivaVolumeModel) {
	m.Phase, m.TargetPortal, m.IQN, m.ReadyReplicas = types.StringUnknown(), types.StringUnknown(), types.StringUnknown(), types.Int64Unknown()
	if intact != nil && intact.TargetPortal.ValueString() != "" { // Whatever refers to the target is spared an update.
		m.TargetPortal, m.IQN = intact.TargetPortal, intact.IQN
	}
	if config.OperatorVersion.IsNull() {
		m.OperatorVersion = types.StringUnknown()
	}
}

func (m *jivaVolumeModel) observe(v *jiva.Volume, o observer) {
	if !m.OperatorVersion.IsNull() { // After an import it stays so, or a generated configuration would pin it.
		observe(o, &m.OperatorVersion, types.StringValue(cmp.Or(v.Status.Version, m.OperatorVersion.ValueString())))
	}
	observe(o, &m.Phase, types.StringValue(v.Status.Phase))
	observe(o, &m.TargetPortal, types.StringValue(v.Status.TargetPortal))
	observe(o, &m.IQN, types.StringValue(v.Status.IQN))
	observe(o, &m.ReadyReplicas, types.Int64Value(v.Status.ReadyReplicas))
}
