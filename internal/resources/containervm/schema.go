package containervm

import (
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"

	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/machine"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/summary"
)

func resourceSchema() schema.Schema {
	amounts := func(description string) schema.Attribute {
		return schema.SingleNestedAttribute{MarkdownDescription: description, Optional: true, Attributes: map[string]schema.Attribute{
			"cpu": attr.OptionalString("Such as `500m` or `2`.", attr.IsQuantity), "memory": attr.OptionalString("Such as `1Gi`.", attr.IsSize),
			"ephemeral_storage": attr.OptionalString("For all that is written outside a persistent home.", attr.IsSize),
		}}
	}
	sibling := func(name string) path.Expression { return path.MatchRelative().AtParent().AtName(name) }
	return machine.Schema("A machine that you log in to over SSH, as a pod.", "Deployment", map[string]schema.Attribute{
		"image":       attr.RequiredString("Any image with `/bin/sh` and OpenSSH's server. Its own command is not run.", stringvalidator.LengthAtLeast(1)),
		"requests":    amounts("What is set aside for it."),
		"limits":      amounts("The most that it may use."),
		"replicas":    attr.OptionalInt("Defaults to 1. With 0, it is stopped.", 0),
		"dns_servers": attr.OptionalStringList("Name servers to use instead of the cluster's."),

		"user":                attr.OptionalString("The only user that may log in. It is made if the image lacks it. Defaults to `user`.", machine.IsUserName),
		"ssh_authorized_keys": machine.AuthorizedKeysAttribute(),
		"password_wo":         machine.WriteOnlyAttribute("The user's password, of up to 72 bytes. The Secret holds only its bcrypt hash. Without it, SSH accepts none.", machine.IsPassword),
		"sudo":                attr.OptionalBool("Let the user run anything as root without a password, if the image has sudo. Defaults to `true`."),

		"home": schema.SingleNestedAttribute{
			MarkdownDescription: "Keep the user's home directory on a claim, by default `<name>-home`. Without it, nothing outlives the pod.",
			Optional:            true,
			Attributes: map[string]schema.Attribute{
				"capacity":      attr.OptionalString("Such as `10Gi`.", attr.IsSize, stringvalidator.ExactlyOneOf(sibling("claim_name"))),
				"storage_class": attr.OptionalString("Defaults to the cluster's default class, or with `volume_name` to none.", attr.IsName),
				"volume_name":   attr.OptionalString("A PersistentVolume to put it on, such as a `kubewright_local_volume`.", attr.IsName),
				"claim_name": attr.OptionalString("Instead: an existing claim, which is never deleted.",
					attr.IsName, stringvalidator.ConflictsWith(sibling("storage_class"), sibling("volume_name"))),
			},
		},
		"service": machine.ServiceAttribute("The settings of its Service, which has the same name.", map[string]schema.Attribute{
			"port": machine.PortAttribute("The Service's port. Defaults to 22."), "node_port": machine.PortAttribute(machine.NodePortDescription),
		}),

		"home_summary":   summary.Home(),
		"host_key":       attr.ComputedString("The machine's public key, as the line of a `.pub` file."),
		"ready_replicas": attr.ComputedInt("The pods whose sshd answers."),
	})
}
