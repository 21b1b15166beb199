// Package kubevirt keeps a virtual machine. Its disks are DataVolumes of their own, so that nothing
// that happens to the VirtualMachine happens to them.
package kubevirt

import (
	"cmp"
	"errors"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	virtv1 "kubevirt.io/api/core/v1"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/manifest"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/expose"
)

var (
	vmKind       = virtv1.VirtualMachineGroupVersionKind
	instanceKind = virtv1.VirtualMachineInstanceGroupVersionKind
)

// vmLabel names the VM on its instances, their pods and its disks. KubeVirt's own labels differ between releases.
const vmLabel = "kubewright.io/vm"

// VM implements typed.Reconciler.
type VM struct {
	typed.Meta
	Cores  int64
	Memory resource.Quantity
	// Firmware is "bios", "efi" or "efi-secure-boot", or empty for the first.
	Firmware string

	typed.Placement

	// Networks is nil for the pod network alone.
	Networks  []Network
	Disks     []Disk
	CloudInit *CloudInit
	Service   *expose.Service

	Running, RestartOnChange bool
}

// Facts are what Preflight finds.
type Facts struct{ hostname string }

var (
	_ typed.Validator         = (*VM)(nil)
	_ typed.PreApplier[Facts] = (*VM)(nil)
)

// Network is the pod network, unless Multus names another.
type Network struct{ Name, Multus, Binding, MAC string }

// Main implements typed.Reconciler.
func (v *VM) Main() object.ID { return v.ID(vmKind.GroupKind(), v.Name) }

func (v *VM) instanceID() object.ID { return v.ID(instanceKind.GroupKind(), v.Name) }

func (v *VM) runStrategy() virtv1.VirtualMachineRunStrategy {
	if v.Running {
		return virtv1.RunStrategyAlways
	}
	return virtv1.RunStrategyHalted
}

// Validate implements typed.Validator.
func (v *VM) Validate(scope *typed.Scope) error {
	return errors.Join(v.checkDisks(scope), v.checkNetworks(), v.checkOverrides())
}

// Build implements typed.Reconciler.
func (v *VM) Build(facts Facts) (typed.Desired, error) {
	desired := typed.Desired{Main: v.Main(), CoManager: keeper{vm: v.Name}}
	var errs []error
	add := func(document manifest.Document, err error) {
		desired.Objects = append(desired.Objects, engine.Object{Document: document})
		errs = append(errs, err)
	}
	for _, disk := range v.ownDisks() {
		add(v.dataVolume(disk))
		// CDI refuses every edit of it. An annotation tells the plan of another source.
		desired.IgnoreFields(v.diskID(disk), ".spec")
	}
	if v.CloudInit != nil {
		add(v.cloudInitSecret())
		desired.Objects[len(desired.Objects)-1].WriteOnlyVersion = new(v.CloudInit.revision())
	}
	if v.Service != nil {
		add(v.Service.Document(v.Meta, map[string]string{vmLabel: v.Name}))
	}
	add(v.MainDocument(vmKind, typed.Fields{"spec": virtv1.VirtualMachineSpec{RunStrategy: new(v.runStrategy()), Template: v.template(facts)}}))
	return desired, errors.Join(errs...)
}

func (v *VM) checkOverrides() error {
	if spec := object.Map(v.Overrides, "spec"); spec["dataVolumeTemplates"] != nil || spec["running"] != nil {
		return typed.Invalid("overrides", "use disks for spec.dataVolumeTemplates, and running for spec.running")
	}
	return nil
}

// template leaves out all that the cluster fills in. The firmware's UUID above all must stay as it
// was given: cloud-init takes a new one for a new machine.
func (v *VM) template(facts Facts) *virtv1.VirtualMachineInstanceTemplateSpec {
	template := &virtv1.VirtualMachineInstanceTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{vmLabel: v.Name}},
		Spec: virtv1.VirtualMachineInstanceSpec{
			Tolerations: v.Tolerations, NodeSelector: v.Selector(facts.hostname),
			Domain: virtv1.DomainSpec{
				CPU:       &virtv1.CPU{Cores: uint32(v.Cores)},
				Resources: virtv1.ResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceMemory: v.Memory}},
			},
		},
	}
	spec, devices := &template.Spec, &template.Spec.Domain.Devices
	if secure := v.Firmware == "efi-secure-boot"; secure || v.Firmware == "efi" {
		spec.Domain.Firmware = &virtv1.Firmware{Bootloader: &virtv1.Bootloader{EFI: &virtv1.EFI{SecureBoot: &secure}}}
		if secure {
			spec.Domain.Features = &virtv1.Features{SMM: &virtv1.FeatureState{Enabled: &secure}}
		}
	}
	attach := func(name, bus string, source virtv1.VolumeSource) {
		spec.Volumes = append(spec.Volumes, virtv1.Volume{Name: name, VolumeSource: source})
		devices.Disks = append(devices.Disks, virtv1.Disk{Name: name, DiskDevice: virtv1.DiskDevice{Disk: &virtv1.DiskTarget{Bus: virtv1.DiskBus(cmp.Or(bus, "virtio"))}}})
	}
	for _, disk := range v.Disks {
		attach(disk.Name, disk.Bus, v.volumeSource(disk))
	}
	if v.CloudInit != nil {
		attach(cloudInitDisk, "", v.cloudInitSource())
		template.ObjectMeta.Annotations = map[string]string{cloudInitAnnotation: v.CloudInit.revision()}
	}
	for _, n := range v.networks() {
		spec.Networks, devices.Interfaces = append(spec.Networks, n.network()), append(devices.Interfaces, n.device())
	}
	if len(spec.Networks) == 0 {
		devices.AutoattachPodInterface = new(false)
	}
	return template
}

func (v *VM) networks() []Network {
	if v.Networks == nil {
		return []Network{{Name: "default"}}
	}
	return v.Networks
}

func (v *VM) checkNetworks() error {
	seen := map[string]bool{}
	for _, n := range v.Networks {
		switch {
		case seen[n.Name]:
			return typed.Invalid("networks", "two are named %s", n.Name)
		case n.Multus == "" && seen[""]:
			return typed.Invalid("networks", "only one can be the pod network: set multus on %s", n.Name)
		case n.Multus != "" && n.Binding == "masquerade":
			return typed.Invalid("networks", "%s: masquerade is only for the pod network", n.Name)
		}
		seen[n.Name], seen[""] = true, seen[""] || n.Multus == ""
	}
	return nil
}

func (n Network) network() virtv1.Network {
	if n.Multus != "" {
		return virtv1.Network{Name: n.Name, NetworkSource: virtv1.NetworkSource{Multus: &virtv1.MultusNetwork{NetworkName: n.Multus}}}
	}
	return virtv1.Network{Name: n.Name, NetworkSource: virtv1.NetworkSource{Pod: &virtv1.PodNetwork{}}}
}

// device prefers masquerade on the pod network, with which a VM can migrate.
func (n Network) device() virtv1.Interface {
	device := virtv1.Interface{Name: n.Name, MacAddress: n.MAC}
	switch {
	case n.Binding == "sriov":
		device.SRIOV = &virtv1.InterfaceSRIOV{}
	case n.Binding == "bridge" || n.Multus != "":
		device.Bridge = &virtv1.InterfaceBridge{}
	default:
		device.Masquerade = &virtv1.InterfaceMasquerade{}
	}
	return device
}
