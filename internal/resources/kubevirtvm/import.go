package kubevirtvm

import (
	"maps"
	"slices"
	"strings"

	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/machine"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/expose"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/kubevirt"
)

// importArguments is the inverse of model.Reconciler.
func importArguments(v *kubevirt.VM) attr.Arguments {
	var disks []attr.Arguments
	for _, d := range v.Disks {
		disks = append(disks, diskArguments(v.Name, d))
	}
	arguments := attr.Arguments{
		"cpu_cores": attr.NullIfZero(v.Cores),
		"memory":    v.Memory.String(),
		"firmware":  attr.NullIfZero(v.Firmware),
		"running":   v.Running,
		"disks":     disks,

		"tpm":               attr.NullIfZero(v.TPM),
		"persistent_efi":    attr.NullIfDefault(defaultPersistentEFI(v), v.PersistentEFI),
		"eviction_strategy": attr.NullIfZero(v.EvictionStrategy),
	}
	maps.Copy(arguments, machine.PlacementArguments(v.Placement))
	if v.Networks != nil {
		arguments["networks"] = networkArguments(v.Networks)
	}
	if v.CloudInit != nil {
		arguments["cloud_init"] = attr.Arguments{
			"user":                attr.NullIfZero(v.CloudInit.User),
			"ssh_authorized_keys": v.CloudInit.AuthorizedKeys,
			"network_data":        attr.NullIfZero(v.CloudInit.NetworkData),
		}
	}
	if v.Service != nil {
		ports := attr.Arguments{"ports": portArguments(v.Service.Ports)}
		arguments["service"] = machine.ServiceArguments(*v.Service, ports)
	}
	return arguments
}

func diskArguments(vmName string, d kubevirt.Disk) attr.Arguments {
	arguments := attr.Arguments{
		"name":           d.Name,
		"keep":           attr.NullIfZero(d.Keep),
		"boot_order":     attr.NullIfZero(d.BootOrder),
		"checksum":       attr.NullIfZero(d.Checksum),
		"secret_name":    attr.NullIfZero(d.SecretName),
		"image_url":      attr.NullIfZero(d.ImageURL),
		"registry_image": attr.NullIfZero(d.RegistryImage),
		"clone":          attr.NullIfZero(d.Clone),
		"container_disk": attr.NullIfZero(d.ContainerDisk),
		"claim_name":     attr.NullIfZero(d.PVC),
		"storage_class":  attr.NullIfZero(d.StorageClass),
		"volume_name":    attr.NullIfZero(d.VolumeName),
		"volume_mode":    attr.NullIfZero(d.VolumeMode),
	}
	if d.CDROM {
		arguments["type"] = typeCDROM
	}
	if slices.Contains(buses, d.Bus) && d.Bus != d.DefaultBus() {
		arguments["bus"] = d.Bus
	}
	if d.DataVolumeName != "" {
		arguments["capacity"] = d.Capacity.String()
		arguments["data_volume_name"] = attr.NullIfDefault(vmName+"-"+d.Name, d.DataVolumeName)
	}
	if d.AccessModes != "" && d.AccessModes != kubevirt.DefaultAccessMode {
		arguments["access_modes"] = strings.Split(d.AccessModes, ",")
	}
	return arguments
}

// networkArguments never returns nil, because null would mean the default network.
func networkArguments(networks []kubevirt.Network) []attr.Arguments {
	arguments := make([]attr.Arguments, len(networks))
	for i, n := range networks {
		arguments[i] = attr.Arguments{
			"name":        n.Name,
			"multus":      attr.NullIfZero(n.Multus),
			"binding":     attr.NullIfZero(n.Binding),
			"mac_address": attr.NullIfZero(n.MAC),
		}
	}
	return arguments
}

func portArguments(ports []expose.Port) []attr.Arguments {
	var arguments []attr.Arguments
	for _, p := range ports {
		arguments = append(arguments, attr.Arguments{
			"port":        p.Port,
			"name":        p.Name,
			"protocol":    attr.NullIfDefault("TCP", p.Protocol),
			"target_port": attr.NullIfDefault(p.Port, p.TargetPort),
			"node_port":   attr.NullIfZero(p.NodePort),
		})
	}
	return arguments
}
