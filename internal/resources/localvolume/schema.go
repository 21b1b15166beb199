package localvolume

import (
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"

	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/typedresource"
)

func resourceSchema() schema.Schema {
	return typedresource.Schema("A directory on a host, and a PersistentVolume for it that is tied to the host's node.", "PersistentVolume", attr.IsName, map[string]schema.Attribute{
		"host":          attr.RequiredString(attr.HostDescription + " The directory is made there, as root."),
		"node":          attr.RequiredString("The name of that host's Node.", attr.IsName),
		"path":          attr.RequiredString("The directory. It is never deleted.", attr.IsAbsolutePath),
		"owner":         attr.OptionalString("The directory's `user` or `user:group`: usually the number that the workload runs as. What is in it is left alone.", attr.IsOwner),
		"mode":          attr.OptionalString("The directory's mode, such as `0750`.", attr.IsMode),
		"capacity":      attr.RequiredString("What the volume offers to claims, such as `10Gi`. Nothing enforces it.", attr.IsSize),
		"storage_class": attr.OptionalString("The class that claims ask for. It need not exist. Defaults to none.", attr.IsName),
		"claim": schema.SingleNestedAttribute{
			MarkdownDescription: "The only claim that may bind to it, whatever that claim's class.",
			Optional:            true,
			Attributes: map[string]schema.Attribute{
				"name":      attr.RequiredString("The claim's name.", attr.IsName),
				"namespace": attr.OptionalString("Defaults to `default`.", attr.IsNamespace),
				"create":    attr.OptionalBool("Make the claim too. Defaults to `false`."),
			},
		},

		"phase": attr.ComputedString("`Available`, `Bound` or `Released`."),
	})
}
