package provider

import (
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"

	"github.com/kubewright/terraform-provider-kubewright/internal/tf/summary"
)

func containerVMSchema() schema.Schema {
	amounts := func(description string) schema.Attribute {
		return schema.SingleNestedAttribute{MarkdownDescription: description, Optional: true, Attributes: map[string]schema.Attribute{
			"cpu": optional("Such as `500m` or `2`.", isQuantity), "memory": optional("Such as `1Gi`.", isSize),
			"ephemeral_storage": optional("For all that is written outside a persistent home.", isSize),
		}}
	}
	sibling := func(name string) path.Expression { return path.MatchRelative().AtParent().AtName(name) }
	return machineSchema("A machine that you log in to over SSH, as a pod.", "Deployment", map[string]schema.Attribute{
		"image":       required("Any image with `/bin/sh` and OpenSSH's server. Its own command is not run.", stringvalidator.LengthAtLeast(1)),
		"requests":    amounts("What is set aside for it."),
		"limits":      amounts("The most that it may use."),
		"replicas":    amount("Defaults to 1. With 0, it is stopped.", 0),
		"dns_servers": textList("Name servers to use instead of the cluster's."),

		"user":                optional("The only user that may log in. It is made if the image lacks it. Defaults to `user`.", isUserName),
		"ssh_authorized_keys": authorizedKeysAttribute(),
		"password_wo":         writeOnlyAttribute("The user's password, of up to 72 bytes. The Secret holds only its bcrypt hash. Without it, SSH accepts none.", isPassword),
		"sudo":                flag("Let the user run anything as root without a password, if the image has sudo. Defaults to `true`."),

		"home": schema.SingleNestedAttribute{
			MarkdownDescription: "Keep the user's home directory on a claim, by default `<name>-home`. Without it, nothing outlives the pod.",
			Optional:            true,
			Attributes: map[string]schema.Attribute{
				"capacity":      optional("Such as `10Gi`.", isSize, stringvalidator.ExactlyOneOf(sibling("claim_name"))),
				"storage_class": optional("Defaults to the cluster's default class, or with `volume_name` to none.", isName),
				"volume_name":   optional("A PersistentVolume to put it on, such as a `kubewright_local_volume`.", isName),
				"claim_name": optional("Instead: an existing claim, which is never deleted.",
					isName, stringvalidator.ConflictsWith(sibling("storage_class"), sibling("volume_name"))),
			},
		},
		"service": serviceAttribute("The settings of its Service, which has the same name.", map[string]schema.Attribute{
			"port": portAttribute("The Service's port. Defaults to 22."), "node_port": portAttribute(nodePortDescription),
		}),

		"home_summary":   summary.Home(),
		"host_key":       computed("The machine's public key, as the line of a `.pub` file."),
		"ready_replicas": count("The pods whose sshd answers."),
	})
}
