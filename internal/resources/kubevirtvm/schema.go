package kubevirtvm

import (
	"maps"

	"github.com/hashicorp/terraform-plugin-framework-validators/listvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"

	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/machine"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/summary"
)

const description = "Manages a KubeVirt virtual machine, with its disks, cloud-init data and Service."

func resourceSchema() schema.Schema {
	return machine.Schema(description, "VirtualMachine", map[string]schema.Attribute{
		"cpu_cores": attr.OptionalInt("The number of CPU cores. Defaults to 1. A change needs a restart.", 1),
		"memory": attr.RequiredString("The amount of memory, such as `4Gi`. A change needs a restart.",
			attr.IsSize),
		"firmware": attr.OptionalString("The firmware: `bios` (the default), `efi` or `efi-secure-boot`. "+
			"A change needs a restart.", stringvalidator.OneOf("bios", "efi", "efi-secure-boot")),
		"tpm": attr.OptionalBool("Whether the VM has a TPM 2.0, whose state outlives a restart. Defaults to `false`. " +
			"A change needs a restart."),
		"persistent_efi": attr.OptionalBool("Whether the EFI variables, such as boot entries, outlive a restart. " +
			"Defaults to `true` if the VM has EFI firmware and `tpm`. A change needs a restart."),
		"eviction_strategy": attr.OptionalString("What a drain of the VM's node does: `LiveMigrate`, "+
			"`LiveMigrateIfPossible`, `External` or `None`. Defaults to the cluster's setting, which is usually "+
			"`None` and shuts the VM off. A change needs a restart.",
			stringvalidator.OneOf("LiveMigrate", "LiveMigrateIfPossible", "External", "None")),
		"disks": attr.OptionalObjectList("The VM's disks and CD-ROMs. The VM boots from the first disk, unless any "+
			"has a `boot_order`. A disk has at most one source: `image_url`, `registry_image`, `clone`, "+
			"`container_disk` or `claim_name`. A disk with no source is blank.", diskAttributes()),
		"networks": attr.OptionalObjectList("The VM's network interfaces. By default there is one interface, on the "+
			"pod network. Set `[]` for no interfaces. A change needs a restart.", networkAttributes()),
		"cloud_init": cloudInitAttribute(),
		"service": machine.ServiceAttribute("Creates a Service that has the VM's name and selects only this VM.",
			map[string]schema.Attribute{"ports": portsAttribute()}),
		"running": attr.OptionalBool("Whether the VM runs. Set it to `false` to shut the VM down and keep its " +
			"disks. Defaults to `true`."),
		"restart_on_change": attr.OptionalBool("Whether an apply restarts the VM when a change needs a restart. " +
			"Defaults to `false`, in which case the apply warns and `restart_required` becomes true."),
		"wait_for_guest": attr.OptionalBool("Whether an apply waits until the guest's agent reports an IP address, " +
			"even with `wait = false`. The guest must run `qemu-guest-agent`. Defaults to `false`."),

		"disk_summary": summary.Disks(),
		"interfaces":   interfacesAttribute(),
		"status": attr.ComputedString("KubeVirt's summary of the VM's state, such as `Running`, `Stopped` or " +
			"`ErrorUnschedulable`."),
		"ip_address": attr.ComputedString("The VM's IP address on the pod network, or else on its first network. " +
			"It changes when the VM restarts, and is empty while the VM has no address."),
		"restart_required": schema.BoolAttribute{
			MarkdownDescription: "Whether the VM still runs with previous settings, which a restart would replace.",
			Computed:            true,
		},
	})
}

// recreatesDisk ends the description of each immutable disk argument.
const recreatesDisk = " Changing it deletes and recreates the disk, which needs `allow_data_loss = true` " +
	"unless the disk's import has failed."

var buses = []string{"virtio", "sata", "scsi"}

func diskAttributes() map[string]schema.Attribute {
	attributes := map[string]schema.Attribute{
		"name": attr.RequiredString("The disk's name, which must be unique within the VM.", attr.IsDNSLabel),
		"type": attr.OptionalString("What the guest sees: a `disk` (the default) or a read-only `cdrom`. A CD-ROM "+
			"with no source is an empty drive.", stringvalidator.OneOf("disk", typeCDROM)),
		"bus": attr.OptionalString("The bus that attaches the disk: `virtio`, `sata` or `scsi`. Defaults to `virtio`, "+
			"or to `sata` for a CD-ROM, which cannot use `virtio`.", stringvalidator.OneOf(buses...)),
		"boot_order": attr.OptionalInt("The disk's place in the boot order, from 1. If any disk has one, the VM does "+
			"not boot from the disks that have none.", 1),
		"capacity": attr.OptionalString("The disk's size, such as `50Gi`. It is required unless the source is "+
			"`container_disk` or `claim_name`. Increasing it expands the PVC. It cannot decrease.", attr.IsSize),
		"keep": attr.OptionalBool("Whether the disk stays on the cluster when it is removed from `disks` or the VM " +
			"is destroyed. The next VM with the same name reuses a kept disk. Defaults to `false`."),
		"data_volume_name": attr.OptionalString("The name of the disk's DataVolume and PVC. "+
			"Defaults to `<VM name>-<disk name>`.", attr.IsName),
	}
	maps.Copy(attributes, diskSourceAttributes())
	maps.Copy(attributes, diskStorageAttributes())
	return attributes
}

func diskSourceAttributes() map[string]schema.Attribute {
	isImage := attr.MatchesPattern(`^\S+$`, "must be the name of an image")
	isChecksum := attr.MatchesPattern(
		`^(?i:md5:[0-9a-f]{32}|sha1:[0-9a-f]{40}|sha256:[0-9a-f]{64}|sha512:[0-9a-f]{128})$`,
		"must be md5, sha1, sha256 or sha512, a colon, and the whole digest in hexadecimal",
	)
	return map[string]schema.Attribute{
		"checksum": attr.OptionalString("The checksum of the file at `image_url`, such as `sha256:` and its digest. "+
			"`md5`, `sha1` and `sha512` work too. It needs CDI 1.65 or later."+recreatesDisk, isChecksum),
		"secret_name": attr.OptionalString("A Secret in the VM's namespace with the credentials for the source. For "+
			"`image_url` and `registry_image`, its keys are `accessKeyId` (the user) and `secretKey` (the password). "+
			"For `container_disk`, it is an image pull secret.", attr.IsName),
		"image_url": attr.OptionalString("The HTTP or HTTPS URL of a disk image to import."+recreatesDisk,
			attr.MatchesPattern(`^https?://\S+$`, "must be an http or https URL")),
		"registry_image": attr.OptionalString("A container image that holds a disk image to import."+recreatesDisk,
			isImage),
		"clone": attr.OptionalString("A PVC to copy, as `[namespace/]name`."+recreatesDisk, attr.IsNamespacedName),
		"container_disk": attr.OptionalString("A container image that holds a disk image to run from directly, with "+
			"no PVC. Everything that the guest writes to this disk is lost when the VM stops.", isImage),
		"claim_name": attr.OptionalString("The name of an existing PVC to attach as it is. "+
			"The resource never deletes it.", attr.IsName),
	}
}

func diskStorageAttributes() map[string]schema.Attribute {
	accessModes := attr.OptionalStringList("The PVC's access modes. Defaults to `[\"ReadWriteOnce\"]`. " +
		"Live migration needs `ReadWriteMany`." + recreatesDisk)
	isAccessMode := stringvalidator.OneOf("ReadWriteOnce", "ReadWriteMany", "ReadWriteOncePod")
	accessModes.Validators = append(accessModes.Validators, listvalidator.ValueStringsAre(isAccessMode))
	return map[string]schema.Attribute{
		"storage_class": attr.OptionalString("The PVC's StorageClass. Defaults to the cluster's default class, or to "+
			"no class if `volume_name` is set."+recreatesDisk, attr.IsName),
		"volume_name": attr.OptionalString("The name of a PersistentVolume to bind the PVC to, such as a "+
			"`kubewright_local_volume`."+recreatesDisk, attr.IsName),
		"volume_mode": attr.OptionalString("The PVC's volume mode: `Filesystem` or `Block`. By default, CDI chooses "+
			"the mode for the StorageClass."+recreatesDisk, stringvalidator.OneOf("Filesystem", "Block")),
		"access_modes": accessModes,
	}
}

func networkAttributes() map[string]schema.Attribute {
	isMAC := attr.MatchesPattern(
		`^([0-9A-Fa-f]{2}[:-]){5}[0-9A-Fa-f]{2}$`,
		"must be a MAC address such as 02:00:00:00:00:01",
	)
	return map[string]schema.Attribute{
		"name": attr.RequiredString("The interface's name in KubeVirt, which must be unique within the VM.",
			attr.IsDNSLabel),
		"multus": attr.OptionalString("The Multus NetworkAttachmentDefinition to connect to, as `[namespace/]name`. "+
			"Without it, the interface is on the pod network.", attr.IsNamespacedName),
		"binding": attr.OptionalString("How the guest is connected: `masquerade`, `bridge` or `sriov`. Defaults to "+
			"`masquerade` on the pod network, and to `bridge` on a Multus network, which cannot use `masquerade`.",
			stringvalidator.OneOf("masquerade", "bridge", "sriov")),
		"mac_address": attr.OptionalString("The interface's MAC address, such as `02:00:00:00:00:01`. Without it, "+
			"the interface keeps the address that it has, or is [given one](#mac-addresses).", isMAC),
	}
}

func cloudInitAttribute() schema.Attribute {
	return schema.SingleNestedAttribute{
		MarkdownDescription: "The guest's cloud-init configuration, which is stored in the Secret " +
			"`<name>-cloud-init`. A change needs a restart, and cloud-init sets up the user, the keys and the " +
			"password only on the guest's first boot.",
		Optional: true,
		Attributes: map[string]schema.Attribute{
			"user": attr.OptionalString("A new name for the image's default user.", machine.IsUserName),
			"ssh_authorized_keys": machine.AuthorizedKeysAttribute(
				"The SSH public keys that may log in as the default user."),
			"password_wo": machine.WriteOnlyAttribute("The default user's password. Setting it also enables password "+
				"login over SSH.", machine.IsPassword),
			"user_data": schema.StringAttribute{
				MarkdownDescription: "The complete cloud-init user data. It cannot be combined with `user`, " +
					"`ssh_authorized_keys`, `password_wo` or `user_data_wo`.",
				Optional:  true,
				Sensitive: true,
			},
			"user_data_wo": machine.WriteOnlyAttribute("The write-only alternative to `user_data`."),
			"network_data": attr.OptionalString("The cloud-init network configuration, as YAML text."),
		},
	}
}

func portsAttribute() schema.Attribute {
	port := machine.PortAttribute("The port at which the Service accepts connections.")
	port.Optional = false
	port.Required = true
	ports := attr.OptionalObjectList("The ports that the Service forwards to the guest.", map[string]schema.Attribute{
		"port": port,
		"name": attr.OptionalString("The port's name. Defaults to the protocol and the port, as in `tcp-22`.",
			attr.IsDNSLabel),
		"protocol": attr.OptionalString("The protocol: `TCP` (the default), `UDP` or `SCTP`.",
			stringvalidator.OneOf("TCP", "UDP", "SCTP")),
		"target_port": machine.PortAttribute("The port in the guest. Defaults to `port`."),
		"node_port":   machine.NodePortAttribute(),
	})
	ports.Optional = false
	ports.Required = true
	ports.Validators = append(ports.Validators, listvalidator.SizeAtLeast(1))
	return ports
}
