package jivavolume

import (
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"

	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/typedresource"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/jiva"
)

func resourceSchema() schema.Schema {
	isCapacity := attr.StringCheck(func(text string) error {
		_, err := jiva.ParseCapacity(text)
		return err
	})
	// It prefixes the name of a Service, and the driver cuts a longer one short.
	isVolumeName := attr.Matching(`^[a-z]([a-z0-9-]{0,41}[a-z0-9])?$`, "must have up to 43 lower-case letters, digits and dashes, and start with a letter")
	return typedresource.Schema("A replicated OpenEBS Jiva volume, with the claim by which a pod mounts it.", "JivaVolume", isVolumeName, map[string]schema.Attribute{
		"namespace":             typedresource.NamespaceAttribute,
		"capacity":              attr.RequiredString("A whole number of gibibytes, such as `4Gi`. It can grow if there is a `claim`.", isCapacity),
		"replicas":              attr.OptionalInt("The copies of the data, each on a node of its own. It can grow. Defaults to 3.", 1),
		"replica_storage_class": attr.OptionalString("The StorageClass of the copies. Defaults to `openebs-hostpath`.", attr.IsName),
		"volume_mode":           attr.OptionalString("`Filesystem` (the default) or `Block`.", stringvalidator.OneOf("Filesystem", "Block")),
		"fs_type":               attr.OptionalString("`ext4` (the default), `ext3`, `ext2` or `xfs`.", stringvalidator.OneOf("ext2", "ext3", "ext4", "xfs")),
		"claim": schema.SingleNestedAttribute{
			MarkdownDescription: "The PersistentVolumeClaim to make, with its PersistentVolume. Without it, the volume is only an iSCSI target.",
			Optional:            true,
			Attributes: map[string]schema.Attribute{
				"name":          attr.RequiredString("The claim's name.", attr.IsName),
				"namespace":     attr.OptionalString("Defaults to the volume's.", attr.IsNamespace),
				"storage_class": attr.OptionalString("An existing class, which must allow expansion for the volume to grow, or `\"\"` for none. By default the class `jiva-<name>` is made."),
			},
		},
		"policy": schema.DynamicAttribute{
			MarkdownDescription: "More of the JivaVolumePolicy's `spec` in its own spelling, such as `replica.nodeSelector` or `target.resources`.",
			Optional:            true,
		},
		"operator_version": schema.StringAttribute{
			MarkdownDescription: "The operator ignores a volume that does not name its exact version. Unless set, that is read from the operator's Deployment.",
			Optional:            true, Computed: true,
			Validators: []validator.String{attr.Matching(`^\d+\.\d+\.\d+\S*$|-dev$`, "must be a version without a v, such as 3.6.0")},
		},

		"phase":          attr.ComputedString("`Ready`, `Syncing`, `Pending`, `Failed` or `Unknown`; empty until the operator has seen it."),
		"target_portal":  attr.ComputedString("The iSCSI target's address and port."),
		"iqn":            attr.ComputedString("The iSCSI target's name."),
		"ready_replicas": attr.ComputedInt("The copies that are in sync."),
	})
}
