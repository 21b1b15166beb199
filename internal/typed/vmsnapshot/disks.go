package vmsnapshot

import (
	"slices"
	"strings"

	"k8s.io/utils/ptr"
	virtv1 "kubevirt.io/api/core/v1"
)

const (
	// stateDisk is our name for the volume in which KubeVirt keeps a persistent TPM and persistent EFI variables.
	stateDisk = "persistent-state"
	// stateLabel holds the VM's name on the PVC of that volume. KubeVirt's name for the volume begins with it too.
	stateLabel = "persistent-state-for"
)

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
	if hasPersistentTPM(domain.Devices.TPM) || hasPersistentEFI(domain.Firmware) {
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

func hasPersistentTPM(tpm *virtv1.TPMDevice) bool {
	return tpm != nil && ptr.Deref(tpm.Enabled, true) && ptr.Deref(tpm.Persistent, false)
}

func hasPersistentEFI(firmware *virtv1.Firmware) bool {
	return firmware != nil && firmware.Bootloader != nil && firmware.Bootloader.EFI != nil &&
		ptr.Deref(firmware.Bootloader.EFI.Persistent, false)
}

// diskNameOf converts KubeVirt's name for a volume of a snapshot.
func diskNameOf(volume string) string {
	if strings.HasPrefix(volume, stateLabel+"-") {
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
