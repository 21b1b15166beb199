package vmsnapshot

import (
	"slices"
	"strings"

	"k8s.io/utils/ptr"
	virtv1 "kubevirt.io/api/core/v1"

	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/kubevirt"
)

// stateDisk is our name for the volume in which KubeVirt keeps a persistent TPM and persistent EFI variables.
const stateDisk = "persistent-state"

// disk is a volume that keeps what the guest writes to it.
type disk struct {
	name string
	// pvc is empty for stateDisk, whose PVC has a random name, and for a file on the node.
	pvc string
}

// persistentDisks returns the disks that a snapshot must hold. A container disk forgets its changes, a read-only disk
// has none, and cloud-init data comes from the configuration.
func persistentDisks(template *virtv1.VirtualMachineInstanceTemplateSpec) []disk {
	if template == nil {
		return nil
	}
	domain := template.Spec.Domain
	var disks []disk
	for _, volume := range template.Spec.Volumes {
		switch {
		case isReadOnly(domain.Devices.Disks, volume.Name):
		case volume.DataVolume != nil:
			disks = append(disks, disk{volume.Name, volume.DataVolume.Name})
		case volume.PersistentVolumeClaim != nil && !volume.PersistentVolumeClaim.ReadOnly:
			disks = append(disks, disk{volume.Name, volume.PersistentVolumeClaim.ClaimName})
		case volume.HostDisk != nil:
			disks = append(disks, disk{name: volume.Name})
		}
	}
	if kubevirt.NeedsStatePVC(typed.ToFields(template.Spec)) {
		disks = append(disks, disk{name: stateDisk})
	}
	return disks
}

func isReadOnly(devices []virtv1.Disk, name string) bool {
	return slices.ContainsFunc(devices, func(d virtv1.Disk) bool {
		isCDROM := d.CDRom != nil && ptr.Deref(d.CDRom.ReadOnly, true)
		return d.Name == name && (isCDROM || (d.Disk != nil && d.Disk.ReadOnly))
	})
}

// diskNameOf converts KubeVirt's name for a volume of a snapshot.
func diskNameOf(volume string) string {
	if strings.HasPrefix(volume, kubevirt.StatePVCLabel+"-") {
		return stateDisk
	}
	return volume
}

func diskNames(disks []disk) []string {
	var names []string
	for _, d := range disks {
		names = append(names, d.name)
	}
	return names
}
