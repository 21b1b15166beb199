package kubevirt

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/kubevirt/macaddress"
)

// chooseMACs returns the addresses to assign to the declared VM. An interface keeps the address that its guest
// knows, and otherwise gets a new one.
func (v *VM) chooseMACs(
	ctx context.Context, scope *typed.Scope, declared *unstructured.Unstructured, live liveVM,
) (macaddress.Set, error) {
	known, err := v.knownMACs(ctx, scope, live)
	if err != nil {
		return nil, err
	}
	taken := macaddress.InTemplate(declared)
	chosen := live.recordedMACs()
	chosen.KeepMatching(taken)
	for _, name := range v.needingMACs(declared) {
		address := known[name]
		if address == "" && !v.mayGetNewMAC(name, live) {
			continue
		}
		if address == "" || taken.Contains(address) {
			if address, err = v.newMAC(ctx, scope, name, taken); err != nil {
				return nil, err
			}
		}
		chosen[name] = address
		taken[name] = address
	}
	if scope.Planning && live.vm != nil {
		v.announceMACs(scope, chosen, live)
		// An import compares the built VM with the live one, and would take a new address for a difference.
		chosen.KeepMatching(macaddress.InTemplate(live.vm))
	}
	return chosen, nil
}

// needingMACs names the interfaces to assign addresses to. It leaves out masquerade interfaces if the guest has no
// persistent disk and the user supplies its network data. Only the guest sees such an address, and that guest
// configures its network anew at every boot.
func (v *VM) needingMACs(declared *unstructured.Unstructured) []string {
	startsAfresh := !v.hasPersistentDisk() && v.CloudInit != nil && v.CloudInit.NetworkData != ""
	return slices.DeleteFunc(macaddress.Unassigned(declared), func(name string) bool {
		return startsAfresh && object.FindByName(macaddress.Interfaces(declared), name)["masquerade"] != nil
	})
}

// knownMACs returns the addresses that the guest has had.
func (v *VM) knownMACs(ctx context.Context, scope *typed.Scope, live liveVM) (macaddress.Set, error) {
	if live.vm != nil {
		return live.macs(), nil
	}
	known := macaddress.Set{}
	for _, d := range slices.Backward(v.dataVolumeDisks()) { // The first disk's addresses take precedence.
		dataVolume, err := scope.Get(ctx, v.dataVolumeID(d))
		if err != nil {
			return nil, err
		}
		if dataVolume != nil && dataVolume.GetLabels()[VMLabel] == v.Name {
			maps.Copy(known, macaddress.Recorded(dataVolume))
		}
	}
	return known, nil
}

// macs returns the addresses of an existing VM, whether they were assigned, declared, or generated for its instance.
func (l liveVM) macs() macaddress.Set {
	known := macaddress.Reported(l.instance)
	maps.Copy(known, macaddress.InTemplate(l.vm))
	maps.Copy(known, l.recordedMACs())
	return known
}

// recordedMACs returns the addresses that were assigned to the VM. If the resource has not applied the VM, the
// annotation may have been copied from another, so it counts only where the template agrees.
func (l liveVM) recordedMACs() macaddress.Set {
	if l.vm == nil {
		return macaddress.Set{}
	}
	recorded := macaddress.Recorded(l.vm)
	if !l.isApplied {
		recorded.KeepMatching(macaddress.InTemplate(l.vm))
	}
	return recorded
}

// mayGetNewMAC reports whether an interface whose address is not known may get a new one. An existing interface may
// only when the VM starts. Until then the instance may still report its address, or the user may supply it.
func (v *VM) mayGetNewMAC(name string, live liveVM) bool {
	isNew := live.vm == nil || object.FindByName(macaddress.Interfaces(live.vm), name) == nil
	return isNew || (v.Running && !live.hasStarted())
}

// newMAC derives an address from the Namespace's UID. A VM that is created again thus has the same address, but a VM of
// the same name in another cluster does not. If the Namespace cannot be read, the address is random.
func (v *VM) newMAC(ctx context.Context, scope *typed.Scope, name string, taken macaddress.Set) (string, error) {
	namespace, err := typed.IgnoreForbidden(scope.Get(ctx, object.ID{Kind: object.Namespace.Kind, Name: v.Namespace}))
	if namespace != nil {
		if address := macaddress.Derive(string(namespace.GetUID()), v.Name, name); !taken.Contains(address) {
			return address, nil
		}
	}
	return macaddress.Derive(rand.Text()), err
}

// announceMACs names the addresses that an apply takes from the live VM, because the planned changes cannot.
func (v *VM) announceMACs(scope *typed.Scope, chosen macaddress.Set, live liveVM) {
	known := live.macs()
	recorded := live.recordedMACs()
	for _, name := range slices.Sorted(maps.Keys(chosen)) {
		if recorded[name] == "" && known[name] == chosen[name] {
			scope.Warn(fmt.Sprintf("The VM %s keeps the MAC address of its interface %s", v.Name, name),
				"The apply writes %s into %s, so that the guest still has its network after a restart. "+
					"That needs no restart.", chosen[name], v.Main())
		}
	}
}

// warnOfLostMACs warns if a stopped VM has an interface whose address was lost when its last instance stopped.
func (v *VM) warnOfLostMACs(scope *typed.Scope, declared *unstructured.Unstructured, live liveVM) {
	if live.vm == nil || live.hasStarted() || !v.hasPersistentDisk() {
		return
	}
	known := live.macs()
	lost := slices.DeleteFunc(macaddress.Unassigned(declared), func(name string) bool {
		return known[name] != "" || object.FindByName(macaddress.Interfaces(live.vm), name) == nil
	})
	if len(lost) == 0 {
		return
	}
	scope.Warn(fmt.Sprintf("The VM %s may start without its network", v.Name),
		"%s is stopped, and the last MAC address of its interface %s was not stored. When an apply starts the VM, "+
			"the interface gets a new, permanent address. A guest that has booted before may accept only the old one. "+
			"If you know that address, set it as mac_address in networks. Otherwise start the VM, and correct the "+
			"address in the guest's network configuration from its console.", v.Main(), strings.Join(lost, " and "))
}

// KeepMACAddresses writes the addresses that a VM's guest knows into its template, so that the next instance has
// them too. Call it before you stop the VM, and after anything that replaces its template. It changes only a VM that
// kubewright_kubevirt_vm manages, for which the change is not drift.
func KeepMACAddresses(ctx context.Context, scope *typed.Scope, meta typed.Meta) error {
	v := &VM{Meta: meta}
	instance, err := scope.Get(ctx, v.instanceID())
	if err != nil {
		return err
	}
	err = scope.Patch(ctx, v.Main(), func(vm *unstructured.Unstructured) typed.Fields {
		return KeepMACsPatch(vm, instance)
	})
	if err != nil {
		return fmt.Errorf("storing the VM's MAC addresses, without which its guest may lose its network: %w", err)
	}
	return nil
}

// KeepMACsPatch returns the merge patch of KeepMACAddresses, or nil if there is nothing to write. The instance may be
// nil.
func KeepMACsPatch(vm, instance *unstructured.Unstructured) typed.Fields {
	live := liveVM{vm: vm.DeepCopy(), instance: instance, isApplied: true}
	hasLabel := object.String(live.vm.Object, "spec", "template", "metadata", "labels", VMLabel) != ""
	known := live.macs()
	missing := slices.DeleteFunc(macaddress.Unassigned(live.vm), func(name string) bool { return known[name] == "" })
	if !hasLabel || ownership.OwnerOf(live.vm) == "" || len(missing) == 0 {
		return nil
	}
	assigned := live.recordedMACs()
	for _, name := range missing {
		assigned[name] = known[name]
	}
	macaddress.Assign(live.vm, assigned)
	patch := macaddress.AnnotationPatch(assigned)
	domain := typed.Fields{"devices": typed.Fields{"interfaces": macaddress.Interfaces(live.vm)}}
	patch["spec"] = typed.Fields{"template": typed.Fields{"spec": typed.Fields{"domain": domain}}}
	return patch
}

// recordMACsOnKeptDisks leaves the addresses of a VM that is about to be deleted for the next VM with its disks.
func (v *VM) recordMACsOnKeptDisks(ctx context.Context, scope *typed.Scope, live liveVM) error {
	known := live.macs()
	for _, d := range v.dataVolumeDisks() {
		err := scope.Patch(ctx, v.dataVolumeID(d), func(dataVolume *unstructured.Unstructured) typed.Fields {
			if len(known) == 0 || !scope.Inventory.Owns(dataVolume) || !scope.CoManager.Keeps(dataVolume) {
				return nil
			}
			return macaddress.AnnotationPatch(known)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
