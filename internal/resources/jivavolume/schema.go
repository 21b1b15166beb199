package jivavolume

import (
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"

	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/typedresource"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/jiva"
)

const description = "Manages a replicated OpenEBS Jiva volume, and optionally the PVC through which a pod mounts " +
	"it. The Jiva operator, version 3.1 or later, must be installed. Destroying the resource deletes the data."

const replacesVolume = " replaces the volume with an empty volume, and so needs `allow_data_loss`."

var (
	// The name is the prefix of a Service's name, and the CSI driver truncates it after 43 characters.
	isVolumeName = attr.MatchesPattern(`^[a-z]([a-z0-9-]{0,41}[a-z0-9])?$`,
		"must have up to 43 lower-case letters, digits and dashes, and start with a letter")
	isVersion  = attr.MatchesPattern(`^\d+\.\d+\.\d+\S*$|-dev$`, "must be a version without a leading v, such as 3.6.0")
	isCapacity = attr.StringCheck(func(text string) error {
		_, err := jiva.ParseCapacity(text)
		return err
	})
)

func resourceSchema() schema.Schema {
	return typedresource.Schema(description, "JivaVolume", isVolumeName, map[string]schema.Attribute{
		"namespace": typedresource.NamespaceAttribute,
		"capacity": attr.RequiredString(
			"The volume's size in whole gibibytes, such as `4Gi`. A volume that already has a `claim` grows in "+
				"place. Any other change"+replacesVolume,
			isCapacity),
		"replicas": attr.OptionalInt(
			"The number of copies of the data. Each needs a separate node. Defaults to 3. "+
				"Raising it adds replicas one at a time. Lowering it"+replacesVolume,
			1),
		"replica_storage_class": attr.OptionalString(
			"The StorageClass in which the replicas store their data. Defaults to `"+defaultReplicaClass+"`. "+
				"Changing it"+replacesVolume,
			attr.IsName),
		"volume_mode": attr.OptionalString(
			"How pods see the volume: `Filesystem` (the default) or `Block`. Changing it"+replacesVolume,
			stringvalidator.OneOf("Filesystem", "Block")),
		"fs_type": attr.OptionalString(
			"The filesystem: `ext4` (the default), `ext3`, `ext2` or `xfs`. It is ignored for a `Block` volume. "+
				"Once the volume has a `claim`, changing it"+replacesVolume,
			stringvalidator.OneOf("ext2", "ext3", "ext4", "xfs")),
		"claim": pvcAttribute(),
		"policy": schema.DynamicAttribute{
			MarkdownDescription: "Further fields for the `spec` of the JivaVolumePolicy, written as an object with " +
				"the CRD's field names, such as `replica.nodeSelector` or `target.resources`. The operator reads " +
				"the policy only once, so changing it" + replacesVolume,
			Optional: true,
		},
		"operator_version": schema.StringAttribute{
			MarkdownDescription: "The exact version of the installed operator, such as `3.6.0`. The operator ignores " +
				"a volume that names another version. By default it is read from the operator's Deployment.",
			Optional:   true,
			Computed:   true,
			Validators: []validator.String{isVersion},
		},

		"phase": attr.ComputedString("The JivaVolume's phase: `Ready`, `Syncing`, `Pending`, `Failed` or `Unknown`. " +
			"It is empty until the operator has seen the volume."),
		"target_portal":  attr.ComputedString("The IP address and port of the volume's iSCSI target."),
		"iqn":            attr.ComputedString("The qualified name (IQN) of the volume's iSCSI target."),
		"ready_replicas": attr.ComputedInt("The number of replicas that are in sync."),
	})
}

func pvcAttribute() schema.Attribute {
	return schema.SingleNestedAttribute{
		MarkdownDescription: "A PVC to create for the volume, together with its PersistentVolume. Without it, the " +
			"volume is only an iSCSI target. It can be added later, but changing or removing it" + replacesVolume,
		Optional: true,
		Attributes: map[string]schema.Attribute{
			"name": attr.RequiredString("The PVC's name.", attr.IsName),
			"namespace": attr.OptionalString(
				"The PVC's namespace. Defaults to the volume's namespace.", attr.IsNamespace),
			"storage_class": attr.OptionalString(
				"An existing StorageClass for the PVC, or `\"\"` for none. The volume can grow only if the class " +
					"allows volume expansion. By default the resource creates such a class, named `jiva-<name>`."),
		},
	}
}
