package localvolume

import (
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"

	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/typedresource"
)

const description = "Manages a directory on a host, and a local PersistentVolume through which pods on that " +
	"host's node use the directory. Destroying the resource deletes the PersistentVolume, but never the " +
	"directory or its contents."

func resourceSchema() schema.Schema {
	return typedresource.Schema(description, "PersistentVolume", attr.IsName, map[string]schema.Attribute{
		"host": attr.RequiredString(attr.HostDescription + " The directory is created on this host, as root."),
		"node": attr.RequiredString(
			"The name of the host's Node in the cluster. Pods that use the volume are scheduled on this node. "+
				"Changing it replaces the resource and leaves the data behind, so it needs `allow_data_loss`.",
			attr.IsName),
		"path": attr.RequiredString(
			"The absolute path of the directory. It is created if it does not exist. "+
				"Changing it replaces the resource and leaves the data behind, so it needs `allow_data_loss`.",
			attr.IsAbsolutePath),
		"owner": attr.OptionalString(
			"The directory's owner, as `user` or `user:group`. This is usually the numeric ID that the pods run as. "+
				"The files in the directory keep their owners. By default the owner is not managed.",
			attr.IsOwner),
		"mode": attr.OptionalString(
			"The directory's permissions in octal, such as `0750`. By default they are not managed.", attr.IsMode),
		"capacity": attr.RequiredString(
			"The size that the volume offers to PVCs, such as `10Gi`. It is not enforced: pods can fill the disk.",
			attr.IsSize),
		"storage_class": attr.OptionalString(
			"The StorageClass name that a PVC must request to bind to the volume. The StorageClass need not exist. "+
				"By default the volume has no class.",
			attr.IsName),
		"claim": pvcAttribute(),

		"phase": attr.ComputedString("The PersistentVolume's phase: `Available`, `Bound` or `Released`."),
	})
}

func pvcAttribute() schema.Attribute {
	return schema.SingleNestedAttribute{
		MarkdownDescription: "Reserves the volume for one PVC, whatever StorageClass that PVC requests. By default " +
			"any PVC that requests `storage_class` can bind. Removing it or naming another PVC replaces the resource.",
		Optional: true,
		Attributes: map[string]schema.Attribute{
			"name":      attr.RequiredString("The PVC's name.", attr.IsName),
			"namespace": attr.OptionalString("The PVC's namespace. Defaults to `default`.", attr.IsNamespace),
			"create":    attr.OptionalBool("Whether this resource also creates the PVC. Defaults to `false`."),
		},
	}
}
