package kubevirt

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	virtv1 "kubevirt.io/api/core/v1"
)

// The values of VM.Firmware other than the default.
const (
	firmwareEFI        = "efi"
	firmwareSecureBoot = "efi-secure-boot"
)

// instanceTemplate omits every field that KubeVirt defaults. In particular, the firmware UUID must keep the
// value that KubeVirt assigned, because cloud-init treats a new UUID as a new machine.
func (v *VM) instanceTemplate(facts Facts) *virtv1.VirtualMachineInstanceTemplateSpec {
	metadata := metav1.ObjectMeta{Labels: v.podLabels()}
	spec := virtv1.VirtualMachineInstanceSpec{
		Tolerations:  v.Tolerations,
		NodeSelector: v.Selector(facts.hostname),
		Domain: virtv1.DomainSpec{
			CPU:       &virtv1.CPU{Cores: uint32(v.Cores)},
			Resources: virtv1.ResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceMemory: v.Memory}},
		},
	}
	setFirmware(&spec.Domain, v.Firmware)
	for _, disk := range v.Disks {
		attachDisk(&spec, disk.Name, virtv1.DiskBus(disk.Bus), v.volumeSource(disk))
	}
	if v.CloudInit != nil {
		attachDisk(&spec, cloudInitDisk, virtv1.DiskBusVirtio, v.cloudInitSource())
		metadata.Annotations = map[string]string{cloudInitAnnotation: v.CloudInit.revision()}
	}
	attachNetworks(&spec, v.networksOrDefault())
	return &virtv1.VirtualMachineInstanceTemplateSpec{ObjectMeta: metadata, Spec: spec}
}

func setFirmware(domain *virtv1.DomainSpec, firmware string) {
	if firmware != firmwareEFI && firmware != firmwareSecureBoot {
		return
	}
	secureBoot := firmware == firmwareSecureBoot
	domain.Firmware = &virtv1.Firmware{Bootloader: &virtv1.Bootloader{EFI: &virtv1.EFI{SecureBoot: &secureBoot}}}
	if secureBoot { // Secure Boot needs System Management Mode.
		domain.Features = &virtv1.Features{SMM: &virtv1.FeatureState{Enabled: new(true)}}
	}
}

func attachDisk(spec *virtv1.VirtualMachineInstanceSpec, name string, bus virtv1.DiskBus, source virtv1.VolumeSource) {
	spec.Volumes = append(spec.Volumes, virtv1.Volume{Name: name, VolumeSource: source})
	spec.Domain.Devices.Disks = append(spec.Domain.Devices.Disks, virtv1.Disk{
		Name:       name,
		DiskDevice: virtv1.DiskDevice{Disk: &virtv1.DiskTarget{Bus: cmp.Or(bus, virtv1.DiskBusVirtio)}},
	})
}

func attachNetworks(spec *virtv1.VirtualMachineInstanceSpec, networks []Network) {
	devices := &spec.Domain.Devices
	for _, n := range networks {
		spec.Networks = append(spec.Networks, virtv1.Network{Name: n.Name, NetworkSource: n.source()})
		devices.Interfaces = append(devices.Interfaces, n.guestInterface())
	}
	if len(networks) == 0 {
		devices.AutoattachPodInterface = new(false)
	}
}
