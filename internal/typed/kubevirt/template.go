package kubevirt

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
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
	v.setFirmware(&spec.Domain, facts.firmwareUUID)
	if v.TPM {
		spec.Domain.Devices.TPM = &virtv1.TPMDevice{Persistent: new(true)}
	}
	if v.EvictionStrategy != "" {
		spec.EvictionStrategy = new(virtv1.EvictionStrategy(v.EvictionStrategy))
	}
	for _, disk := range v.Disks {
		attachDisk(&spec, disk, v.volumeSource(disk))
	}
	if v.CloudInit != nil {
		attachDisk(&spec, Disk{Name: cloudInitDisk}, v.cloudInitSource(facts.networkData))
		metadata.Annotations = map[string]string{cloudInitAnnotation: v.CloudInit.revision()}
	}
	attachNetworks(&spec, v.networksOrDefault())
	return &virtv1.VirtualMachineInstanceTemplateSpec{ObjectMeta: metadata, Spec: spec}
}

func (v *VM) setFirmware(domain *virtv1.DomainSpec, uuid types.UID) {
	if uuid == "" && !v.HasEFI() {
		return
	}
	domain.Firmware = &virtv1.Firmware{UUID: uuid}
	if !v.HasEFI() {
		return
	}
	secureBoot := v.Firmware == firmwareSecureBoot
	domain.Firmware.Bootloader = &virtv1.Bootloader{EFI: &virtv1.EFI{SecureBoot: &secureBoot}}
	if v.PersistentEFI {
		domain.Firmware.Bootloader.EFI.Persistent = new(true)
	}
	if secureBoot { // Secure Boot needs System Management Mode.
		domain.Features = &virtv1.Features{SMM: &virtv1.FeatureState{Enabled: new(true)}}
	}
}

func attachDisk(spec *virtv1.VirtualMachineInstanceSpec, d Disk, source virtv1.VolumeSource) {
	device := virtv1.Disk{Name: d.Name}
	bus := virtv1.DiskBus(cmp.Or(d.Bus, d.DefaultBus()))
	if d.CDROM {
		device.CDRom = &virtv1.CDRomTarget{Bus: bus}
	} else {
		device.Disk = &virtv1.DiskTarget{Bus: bus}
	}
	if d.BootOrder > 0 {
		device.BootOrder = new(uint(d.BootOrder))
	}
	spec.Domain.Devices.Disks = append(spec.Domain.Devices.Disks, device)
	if !d.isEmptyDrive() {
		spec.Volumes = append(spec.Volumes, virtv1.Volume{Name: d.Name, VolumeSource: source})
	}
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
