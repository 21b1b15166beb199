package provider

import (
	"strings"

	"github.com/kubewright/terraform-provider-kubewright/internal/typed/kubevirt"
)

func describeKubeVirtVM(v *kubevirt.VM) arguments {
	var disks, ports []arguments
	for _, d := range v.Disks {
		disks = append(disks, describeDisk(v, d))
	}
	found := describePlacement(v.Placement)
	found["cpu_cores"], found["memory"], found["firmware"], found["running"], found["disks"] = orNull(v.Cores), v.Memory.String(), orNull(v.Firmware), v.Running, disks
	if v.Networks != nil {
		networks := []arguments{}
		for _, n := range v.Networks {
			networks = append(networks, arguments{"name": n.Name, "multus": orNull(n.Multus), "binding": orNull(n.Binding), "mac_address": orNull(n.MAC)})
		}
		found["networks"] = networks
	}
	if c := v.CloudInit; c != nil {
		found["cloud_init"] = arguments{"user": orNull(c.User), "ssh_authorized_keys": c.Keys, "network_data": orNull(c.NetworkData)}
	}
	if v.Service != nil {
		for _, p := range v.Service.Ports {
			ports = append(ports, arguments{
				"port": p.Port, "name": p.Name, "protocol": unless("TCP", p.Protocol), "target_port": unless(p.Port, p.TargetPort), "node_port": orNull(p.NodePort),
			})
		}
		found["service"] = describeService(*v.Service, arguments{"ports": ports})
	}
	return found
}

func describeDisk(v *kubevirt.VM, d kubevirt.Disk) arguments {
	disk := arguments{
		"name": d.Name, "keep": orNull(d.Keep), "image_url": orNull(d.ImageURL), "registry_image": orNull(d.Registry), "clone": orNull(d.Clone),
		"container_disk": orNull(d.ContainerDisk), "claim_name": orNull(d.Claim),
		"storage_class": orNull(d.Class), "volume_name": orNull(d.Volume), "volume_mode": orNull(d.VolumeMode),
	}
	if d.Bus == "sata" || d.Bus == "scsi" {
		disk["bus"] = d.Bus
	}
	if d.DataVolume != "" {
		disk["capacity"], disk["data_volume_name"] = d.Capacity.String(), unless(v.Name+"-"+d.Name, d.DataVolume)
	}
	if d.AccessModes != "" && d.AccessModes != "ReadWriteOnce" {
		disk["access_modes"] = strings.Split(d.AccessModes, ",")
	}
	return disk
}
