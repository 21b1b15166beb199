package kubevirtvm

import (
	"github.com/hashicorp/terraform-plugin-framework-validators/listvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"

	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/machine"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/summary"
)

func resourceSchema() schema.Schema {
	port := machine.PortAttribute("The Service's port.")
	port.Optional, port.Required = false, true
	ports := attr.OptionalObjectList("The ports.", map[string]schema.Attribute{
		"port":        port,
		"name":        attr.OptionalString("Defaults to the protocol and the port, as in `tcp-22`.", attr.IsShortName),
		"protocol":    attr.OptionalString("`TCP` (the default), `UDP` or `SCTP`.", stringvalidator.OneOf("TCP", "UDP", "SCTP")),
		"target_port": machine.PortAttribute("The guest's port. Defaults to `port`."),
		"node_port":   machine.PortAttribute(machine.NodePortDescription),
	})
	ports.Optional, ports.Required, ports.Validators = false, true, append(ports.Validators, listvalidator.SizeAtLeast(1))

	return machine.Schema("A KubeVirt virtual machine, with its disks, cloud-init data and Service.", "VirtualMachine", map[string]schema.Attribute{
		"cpu_cores": attr.OptionalInt("Defaults to 1.", 1),
		"memory":    attr.RequiredString("Such as `4Gi`.", attr.IsSize),
		"firmware":  attr.OptionalString("`bios` (the default), `efi` or `efi-secure-boot`.", stringvalidator.OneOf("bios", "efi", "efi-secure-boot")),
		"disks":     attr.OptionalObjectList("The disks, of which the first boots. One with none of the five sources is blank.", diskAttributes()),
		"networks": attr.OptionalObjectList("The network interfaces. Defaults to one on the pod network, and `[]` means none.", map[string]schema.Attribute{
			"name":        attr.RequiredString("The interface's name in KubeVirt.", attr.IsShortName),
			"multus":      attr.OptionalString("A NetworkAttachmentDefinition, as `[namespace/]name`. Without it, this is the pod network.", attr.IsNamespacedName),
			"binding":     attr.OptionalString("`masquerade` (the default on the pod network), `bridge` (the default on others) or `sriov`.", stringvalidator.OneOf("masquerade", "bridge", "sriov")),
			"mac_address": attr.OptionalString("A fixed MAC address.", attr.Matching(`^([0-9A-Fa-f]{2}[:-]){5}[0-9A-Fa-f]{2}$`, "must be a MAC address such as 02:00:00:00:00:01")),
		}),
		"cloud_init": schema.SingleNestedAttribute{
			MarkdownDescription: "What the guest's cloud-init is given, through the Secret `<name>-cloud-init`.",
			Optional:            true,
			Attributes: map[string]schema.Attribute{
				"user":                attr.OptionalString("The name for the image's default user.", machine.IsUserName),
				"ssh_authorized_keys": machine.AuthorizedKeysAttribute(),
				"password_wo":         machine.WriteOnlyAttribute("That user's password, which SSH then accepts too. Without it there is none.", machine.IsPassword),
				"user_data":           schema.StringAttribute{MarkdownDescription: "Instead of those three: the whole user data.", Optional: true, Sensitive: true},
				"user_data_wo":        machine.WriteOnlyAttribute("Instead of `user_data`."),
				"network_data":        attr.OptionalString("The network configuration."),
			},
		},
		"service":           machine.ServiceAttribute("A Service of the same name that selects only this VM.", map[string]schema.Attribute{"ports": ports}),
		"running":           attr.OptionalBool("Whether it runs. Defaults to `true`."),
		"restart_on_change": attr.OptionalBool("Restart it whenever a change needs that. Defaults to `false`, which only reports it."),

		"disk_summary":     summary.Disks(),
		"status":           attr.ComputedString("KubeVirt's summary, such as `Running`, `Stopped` or `ErrorUnschedulable`."),
		"ip_address":       attr.ComputedString("The address on the pod network, or else on the first one. It changes with a restart, and is empty while there is none."),
		"restart_required": schema.BoolAttribute{MarkdownDescription: "Whether it still runs with earlier settings.", Computed: true},
	})
}

func diskAttributes() map[string]schema.Attribute {
	modes := attr.OptionalStringList("Defaults to `[\"ReadWriteOnce\"]`. Live migration needs `ReadWriteMany`.")
	modes.Validators = append(modes.Validators, listvalidator.ValueStringsAre(stringvalidator.OneOf("ReadWriteOnce", "ReadWriteMany", "ReadWriteOncePod")))
	return map[string]schema.Attribute{
		"name":     attr.RequiredString("The disk's name in the VM.", attr.IsShortName),
		"bus":      attr.OptionalString("`virtio` (the default), `sata` or `scsi`.", stringvalidator.OneOf("virtio", "sata", "scsi")),
		"capacity": attr.OptionalString("Such as `50Gi`. It can grow. Needed except with `container_disk` and `claim_name`.", attr.IsSize),
		"keep":     attr.OptionalBool("Leave the disk when it is removed or the VM is destroyed, for the next VM of this name. Defaults to `false`."),

		"image_url":      attr.OptionalString("Source: the URL of an image to import.", attr.Matching(`^https?://\S+$`, "must be an http or https URL")),
		"registry_image": attr.OptionalString("Source: a container image with a disk in it, to import.", attr.Matching(`^\S+$`, "must be the name of an image")),
		"clone":          attr.OptionalString("Source: a claim to copy, as `[namespace/]name`.", attr.IsNamespacedName),
		"container_disk": attr.OptionalString("Source: a container image to run from. What the guest writes is lost when it stops.", attr.Matching(`^\S+$`, "must be the name of an image")),
		"claim_name":     attr.OptionalString("Source: an existing claim, which is used as it is and never deleted.", attr.IsName),

		"storage_class":    attr.OptionalString("Defaults to the cluster's default class, or with `volume_name` to none.", attr.IsName),
		"volume_name":      attr.OptionalString("A PersistentVolume to put it on, such as a `kubewright_local_volume`.", attr.IsName),
		"volume_mode":      attr.OptionalString("`Filesystem` or `Block`. Defaults to CDI's choice for the class.", stringvalidator.OneOf("Filesystem", "Block")),
		"access_modes":     modes,
		"data_volume_name": attr.OptionalString("The name of its DataVolume and claim. Defaults to `<VM>-<disk>`.", attr.IsName),
	}
}
