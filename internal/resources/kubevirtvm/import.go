package kubevirtvm

import (
	"strings"

	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/machine"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/kubevirt"
)

func importArguments(v *kubevirt.VM) attr.Arguments {
	var disks, ports []attr.Arguments
	for _, d := range v.Disks {
		disks = append(disks, diskArguments(v, d))
	}
	found := machine.PlacementArguments(v.Placement)
	found["cpu_cores"], found["memory"], found["firmware"], found["running"], found["disks"] = attr.NullIfZero(v.Cores), v.Memory.String(), attr.NullIfZero(v.Firmware), v.Running, disks
	if v.Networks != nil {
		networks := []attr.Arguments{}
		for _, n := range v.Networks {
			networks = append(networks, attr.Arguments{"name": n.Name, "multus": attr.NullIfZero(n.Multus), "binding": attr.NullIfZero(n.Binding), "mac_address": attr.NullIfZero(n.MAC)})
		}
		found["networks"] = networks
	}
	if c := v.CloudInit; c != nil {
		found["cloud_init"] = attr.Arguments{"user": attr.NullIfZero(c.User), "ssh_authorized_keys": c.Keys, "network_data": attr.NullIfZero(c.NetworkData)}
	}
	if v.Service != nil {
		for _, p := range v.Service.Ports {
			ports = append(ports, attr.Arguments{
				"port": p.Port, "name": p.Name, "protocol": attr.NullIfDefault("TCP", p.Protocol), "target_port": attr.NullIfDefault(p.Port, p.TargetPort), "node_port": attr.NullIfZero(p.NodePort),
			})
		}
		found["service"] = machine.ServiceArguments(*v.Service, attr.Arguments{"ports": ports})
	}
	return found
}

func diskArguments(v *kubevirt.VM, d kubevirt.Disk) attr.Arguments {
	disk := attr.Arguments{
		"name": d.Name, "keep": attr.NullIfZero(d.Keep), "image_url": attr.NullIfZero(d.ImageURL), "registry_image": attr.NullIfZero(d.Registry), "clone": attr.NullIfZero(d.Clone),
		"container_disk": attr.NullIfZero(d.ContainerDisk), "claim_name": attr.NullIfZero(d.Claim),
		"storage_class": attr.NullIfZero(d.Class), "volume_name": attr.NullIfZero(d.Volume), "volume_mode": attr.NullIfZero(d.VolumeMode),
	}
	if d.Bus == "sata" || d.Bus == "scsi" {
		disk["bus"] = d.Bus
	}
	if d.DataVolume != "" {
		disk["capacity"], disk["data_volume_name"] = d.Capacity.String(), attr.NullIfDefault(v.Name+"-"+d.Name, d.DataVolume)
	}
	if d.AccessModes != "" && d.AccessModes != "ReadWriteOnce" {
		disk["access_modes"] = strings.Split(d.AccessModes, ",")
	}
	return disk
}
