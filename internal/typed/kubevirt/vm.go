// Package kubevirt manages a KubeVirt virtual machine with its disks, cloud-init Secret and Service.
//
// The disks are standalone DataVolumes, not dataVolumeTemplates. The VirtualMachine therefore does not own
// them, and editing or deleting it never deletes a disk.
package kubevirt

import (
	"errors"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	virtv1 "kubevirt.io/api/core/v1"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/expose"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/kubevirt/macaddress"
)

var (
	vmKind       = virtv1.VirtualMachineGroupVersionKind
	instanceKind = virtv1.VirtualMachineInstanceGroupVersionKind
)

// VMLabel holds the VM's name on its instances, their pods and its DataVolumes. KubeVirt's own labels
// cannot be used for that, because they differ between its versions.
const VMLabel = "kubewright.io/vm"

// VM is the spec of a virtual machine. It implements typed.Reconciler.
type VM struct {
	typed.Meta
	typed.Placement

	Cores  int64
	Memory resource.Quantity
	// Firmware is "bios", "efi" or "efi-secure-boot". Empty means "bios".
	Firmware string
	// TPM adds a TPM, and PersistentEFI keeps the EFI variables. KubeVirt stores the state of both in a PVC.
	TPM, PersistentEFI bool
	// EvictionStrategy is one of KubeVirt's values. Empty means the cluster's default.
	EvictionStrategy string

	// Networks is nil for one interface on the pod network, and empty for no interfaces.
	Networks  []Network
	Disks     []Disk
	CloudInit *CloudInit
	Service   *expose.Service

	Running bool
	// RestartOnChange restarts the VM if a change needs that. Otherwise the apply only warns.
	RestartOnChange bool
	// WaitForGuest waits until the guest's agent reports an address, even if the scope's policy is not to wait.
	WaitForGuest bool
}

var (
	_ typed.Validator         = (*VM)(nil)
	_ typed.Advisor           = (*VM)(nil)
	_ typed.Amender           = (*VM)(nil)
	_ typed.PreApplier[Facts] = (*VM)(nil)
	_ typed.PrePruner         = (*VM)(nil)
)

// Main implements typed.Reconciler.
func (v *VM) Main() object.ID { return v.ID(vmKind.GroupKind(), v.Name) }

func (v *VM) instanceID() object.ID { return v.ID(instanceKind.GroupKind(), v.Name) }

func (v *VM) podLabels() map[string]string { return map[string]string{VMLabel: v.Name} }

func (v *VM) runStrategy() virtv1.VirtualMachineRunStrategy {
	if v.Running {
		return virtv1.RunStrategyAlways
	}
	return virtv1.RunStrategyHalted
}

// Validate implements typed.Validator.
func (v *VM) Validate(scope *typed.Scope) error {
	errs := []error{v.validateDisks(scope), v.validateNetworks(), v.validateFirmware(), v.validateOverrides()}
	if v.CloudInit != nil {
		errs = append(errs, v.CloudInit.validate())
	}
	if v.Service != nil {
		errs = append(errs, v.Service.Validate())
	}
	return errors.Join(errs...)
}

func (v *VM) validateFirmware() error {
	if v.PersistentEFI && !v.HasEFI() {
		return typed.InvalidArgument("persistent_efi", "a BIOS has no EFI variables. Set firmware to %q or %q",
			firmwareEFI, firmwareSecureBoot)
	}
	return nil
}

// HasEFI reports whether the VM's firmware is EFI.
func (v *VM) HasEFI() bool { return v.Firmware == firmwareEFI || v.Firmware == firmwareSecureBoot }

func (v *VM) validateOverrides() error {
	spec := object.Map(v.Overrides, "spec")
	if spec["dataVolumeTemplates"] != nil || spec["running"] != nil {
		return typed.InvalidArgument("overrides", "spec.dataVolumeTemplates and spec.running cannot be overridden. "+
			"Use the arguments disks and running instead")
	}
	return nil
}

// Build implements typed.Reconciler.
func (v *VM) Build(facts Facts) (typed.Desired, error) {
	desired := typed.Desired{Main: v.Main(), CoManager: keptDisks{vm: v.Name}}
	var errs []error
	add := func(o engine.Object, err error) {
		desired.Objects = append(desired.Objects, o)
		errs = append(errs, err)
	}
	for _, disk := range v.dataVolumeDisks() {
		add(v.dataVolume(disk))
		// CDI rejects every edit of the spec. A new source shows in the plan through originAnnotation.
		desired.IgnoreFields(v.dataVolumeID(disk), ".spec")
	}
	if v.CloudInit != nil {
		add(v.cloudInitSecret())
	}
	if v.Service != nil {
		add(v.Service.Build(v.Meta, v.podLabels()))
	}
	add(v.virtualMachine(facts))
	return desired, errors.Join(errs...)
}

func (v *VM) virtualMachine(facts Facts) (engine.Object, error) {
	spec := virtv1.VirtualMachineSpec{RunStrategy: new(v.runStrategy()), Template: v.instanceTemplate(facts)}
	document, err := v.BuildMain(vmKind, typed.Fields{"spec": spec})
	if err == nil { // This comes after the overrides, which may replace the interfaces.
		macaddress.Assign(document.Object, facts.macs)
	}
	return engine.Object{Document: document}, err
}

// declared returns the VirtualMachine with its overrides, but without anything that depends on the cluster.
func (v *VM) declared() (*unstructured.Unstructured, error) {
	vm, err := v.virtualMachine(Facts{})
	return vm.Object, err
}
