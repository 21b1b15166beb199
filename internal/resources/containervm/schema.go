package containervm

import (
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"

	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/machine"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/summary"
)

const description = "Runs a pod that you log in to over SSH and use like a small virtual machine."

func resourceSchema() schema.Schema {
	return machine.Schema(description, "Deployment", map[string]schema.Attribute{
		"image": attr.RequiredString("The container image. It must contain `/bin/sh` and the OpenSSH server. "+
			"The image's own command is not run. Changing it replaces the pod.", stringvalidator.LengthAtLeast(1)),
		"requests": resourcesAttribute("The resources to reserve for the VM. Changing them replaces the pod."),
		"limits":   resourcesAttribute("The most resources that the VM may use. Changing them replaces the pod."),
		"replicas": attr.OptionalInt("The number of pods. Defaults to 1. Set it to 0 to stop the VM.", 0),
		"dns_servers": attr.OptionalStringList("The IP addresses of name servers to use instead of the cluster's " +
			"DNS. Changing them replaces the pod."),

		"user": attr.OptionalString("The name of the only user who may log in. The user is created if the image "+
			"lacks it. Defaults to `user`. Changing it replaces the pod.", machine.IsUserName),
		"ssh_authorized_keys": machine.AuthorizedKeysAttribute("The SSH public keys that may log in as `user`. " +
			"Set this, `password_wo`, or both. Changing the keys does not replace the pod."),
		"password_wo": machine.WriteOnlyAttribute("The user's password, of up to 72 bytes. The cluster stores only "+
			"its bcrypt hash. Without a password, only keys can log in.", machine.IsPassword),
		"sudo": attr.OptionalBool("Whether the user may run any command as root without a password, if the image " +
			"has `sudo`. Defaults to `true`. Changing it replaces the pod."),

		"home": homeAttribute(),
		"service": machine.ServiceAttribute("Settings of the VM's Service, which always exists and has the same "+
			"name as the VM.", map[string]schema.Attribute{
			"port":      machine.PortAttribute("The port at which the Service accepts SSH. Defaults to 22."),
			"node_port": machine.NodePortAttribute(),
		}),

		"home_summary": summary.Home(),
		"host_key": attr.ComputedString("The VM's public SSH host key, in the format of a `.pub` file. " +
			"It stays the same when the pod is replaced."),
		"ready_replicas": attr.ComputedInt("The number of pods whose sshd accepts connections."),
	})
}

func resourcesAttribute(description string) schema.Attribute {
	return schema.SingleNestedAttribute{
		MarkdownDescription: description,
		Optional:            true,
		Attributes: map[string]schema.Attribute{
			"cpu":    attr.OptionalString("An amount of CPU, such as `500m` or `2`.", attr.IsQuantity),
			"memory": attr.OptionalString("An amount of memory, such as `1Gi`.", attr.IsSize),
			"ephemeral_storage": attr.OptionalString("An amount of the node's disk space, such as `4Gi`, for files "+
				"outside a persistent home directory.", attr.IsSize),
		},
	}
}

func homeAttribute() schema.Attribute {
	sibling := func(name string) path.Expression { return path.MatchRelative().AtParent().AtName(name) }
	return schema.SingleNestedAttribute{
		MarkdownDescription: "Stores the user's home directory on a PVC, so that it outlives the pod. Set either " +
			"`capacity`, which creates the PVC `<name>-home`, or `claim_name`. Without `home`, every file is lost " +
			"when the pod is replaced.",
		Optional: true,
		Attributes: map[string]schema.Attribute{
			"capacity": attr.OptionalString("The size of the PVC to create, such as `10Gi`.",
				attr.IsSize, stringvalidator.ExactlyOneOf(sibling("claim_name"))),
			"storage_class": attr.OptionalString("The PVC's StorageClass. Defaults to the cluster's default class, "+
				"or to no class if `volume_name` is set. Changing it replaces the resource.", attr.IsName),
			"volume_name": attr.OptionalString("The name of a PersistentVolume to bind the PVC to, such as a "+
				"`kubewright_local_volume`. Changing it replaces the resource.", attr.IsName),
			"claim_name": attr.OptionalString("The name of an existing PVC to use. The resource never deletes it.",
				attr.IsName, stringvalidator.ConflictsWith(sibling("storage_class"), sibling("volume_name"))),
		},
	}
}
