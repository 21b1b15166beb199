package provider

import (
	"github.com/hashicorp/terraform-plugin-framework-validators/listvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"

	"github.com/kubewright/terraform-provider-kubewright/internal/tf/summary"
)

func kubeVirtVMSchema() schema.Schema {
	port := portAttribute("The Service's port.")
	port.Optional, port.Required = false, true
	ports := objectList("The ports.", map[string]schema.Attribute{
		"port":        port,
		"name":        optional("Defaults to the protocol and the port, as in `tcp-22`.", isShortName),
		"protocol":    optional("`TCP` (the default), `UDP` or `SCTP`.", stringvalidator.OneOf("TCP", "UDP", "SCTP")),
		"target_port": portAttribute("The guest's port. Defaults to `port`."),
		"node_port":   portAttribute(nodePortDescription),
	})
	ports.Optional, ports.Required, ports.Validators = false, true, append(ports.Validators, listvalidator.SizeAtLeast(1))

	return machineSchema("A KubeVirt virtual machine, with its disks, cloud-init data and Service.", "VirtualMachine", map[string]schema.Attribute{
		"cpu_cores": amount("Defaults to 1.", 1),
		"memory":    required("Such as `4Gi`.", isSize),
		"firmware":  optional("`bios` (the default), `efi` or `efi-secure-boot`.", stringvalidator.OneOf("bios", "efi", "efi-secure-boot")),
		"disks":     objectList("The disks, of which the first boots. One with none of the five sources is blank.", diskAttributes()),
		"networks": objectList("The network interfaces. Defaults to one on the pod network, and `[]` means none.", map[string]schema.Attribute{
			"name":        required("The interface's name in KubeVirt.", isShortName),
			"multus":      optional("A NetworkAttachmentDefinition, as `[namespace/]name`. Without it, this is the pod network.", isNamespacedName),
			"binding":     optional("`masquerade` (the default on the pod network), `bridge` (the default on others) or `sriov`.", stringvalidator.OneOf("masquerade", "bridge", "sriov")),
			"mac_address": optional("A fixed MAC address.", matching(`^([0-9A-Fa-f]{2}[:-]){5}[0-9A-Fa-f]{2}$`, "must be a MAC address such as 02:00:00:00:00:01")),
		}),
		"cloud_init": schema.SingleNestedAttribute{
			MarkdownDescription: "What the guest's cloud-init is given, through the Secret `<name>-cloud-init`.",
			Optional:            true,
			Attributes: map[string]schema.Attribute{
				"user":                optional("The name for the image's default user.", isUserName),
				"ssh_authorized_keys": authorizedKeysAttribute(),
				"password_wo":         writeOnlyAttribute("That user's password, which SSH then accepts too. Without it there is none.", isPassword),
				"user_data":           schema.StringAttribute{MarkdownDescription: "Instead of those three: the whole user data.", Optional: true, Sensitive: true},
				"user_data_wo":        writeOnlyAttribute("Instead of `user_data`."),
				"network_data":        optional("The network configuration."),
			},
		},
		"service":           serviceAttribute("A Service of the same name that selects only this VM.", map[string]schema.Attribute{"ports": ports}),
		"running":           flag("Whether it runs. Defaults to `true`."),
		"restart_on_change": flag("Restart it whenever a change needs that. Defaults to `false`, which only reports it."),

		"disk_summary":     summary.Disks(),
		"status":           computed("KubeVirt's summary, such as `Running`, `Stopped` or `ErrorUnschedulable`."),
		"ip_address":       computed("The address on the pod network, or else on the first one. It changes with a restart, and is empty while there is none."),
		"restart_required": schema.BoolAttribute{MarkdownDescription: "Whether it still runs with earlier settings.", Computed: true},
	})
}

func diskAttributes() map[string]schema.Attribute {
	modes := textList("Defaults to `[\"ReadWriteOnce\"]`. Live migration needs `ReadWriteMany`.")
	modes.Validators = append(modes.Validators, listvalidator.ValueStringsAre(stringvalidator.OneOf("ReadWriteOnce", "ReadWriteMany", "ReadWriteOncePod")))
	return map[string]schema.Attribute{
		"name":     required("The disk's name in the VM.", isShortName),
		"bus":      optional("`virtio` (the default), `sata` or `scsi`.", stringvalidator.OneOf("virtio", "sata", "scsi")),
		"capacity": optional("Such as `50Gi`. It can grow. Needed except with `container_disk` and `claim_name`.", isSize),
		"keep":     flag("Leave the disk when it is removed or the VM is destroyed, for the next VM of this name. Defaults to `false`."),

		"image_url":      optional("Source: the URL of an image to import.", matching(`^https?://\S+$`, "must be an http or https URL")),
		"registry_image": optional("Source: a container image with a disk in it, to import.", matching(`^\S+$`, "must be the name of an image")),
		"clone":          optional("Source: a claim to copy, as `[namespace/]name`.", isNamespacedName),
		"container_disk": optional("Source: a container image to run from. What the guest writes is lost when it stops.", matching(`^\S+$`, "must be the name of an image")),
		"claim_name":     optional("Source: an existing claim, which is used as it is and never deleted.", isName),

		"storage_class":    optional("Defaults to the cluster's default class, or with `volume_name` to none.", isName),
		"volume_name":      optional("A PersistentVolume to put it on, such as a `kubewright_local_volume`.", isName),
		"volume_mode":      optional("`Filesystem` or `Block`. Defaults to CDI's choice for the class.", stringvalidator.OneOf("Filesystem", "Block")),
		"access_modes":     modes,
		"data_volume_name": optional("The name of its DataVolume and claim. Defaults to `<VM>-<disk>`.", isName),
	}
}
