// Package macaddress reads and writes the MAC addresses that the provider assigns to a VirtualMachine's interfaces.
//
// KubeVirt gives an interface without an address a new one at every start. A guest ties its network configuration
// to the address of its first boot, so it would have no network after a restart.
package macaddress

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"net"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// Annotation holds a Set as JSON. On a VM, it tells the assigned addresses from the declared ones.
// On a kept disk, it holds the addresses for the next VM.
const Annotation = "kubewright.io/mac-addresses"

const field = "macAddress"

// Set maps the names of interfaces to their addresses.
type Set map[string]string

// String returns the value of Annotation.
func (s Set) String() string {
	text, _ := json.Marshal(s) // Strings always encode.
	return string(text)
}

// Contains reports whether an interface has this address, however either is spelt.
func (s Set) Contains(address string) bool {
	for _, other := range s {
		if Equal(address, other) {
			return true
		}
	}
	return false
}

// KeepMatching removes the interfaces that have another address, or none, in the other set.
func (s Set) KeepMatching(other Set) {
	maps.DeleteFunc(s, func(name, address string) bool { return other[name] != address })
}

// Equal compares two addresses regardless of their case and separators.
func Equal(a, b string) bool {
	return strings.EqualFold(strings.ReplaceAll(a, "-", ":"), strings.ReplaceAll(b, "-", ":"))
}

// IsMulticast is false for a text that is not an address.
func IsMulticast(address string) bool {
	parsed, err := net.ParseMAC(address)
	return err == nil && parsed[0]&1 == 1
}

// Derive returns a locally administered unicast address that depends only on its arguments.
func Derive(seeds ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", seeds))
	sum[0] = 0x02
	return net.HardwareAddr(sum[:6]).String()
}

// Recorded returns the addresses in an object's Annotation. It skips any that an edit has made invalid.
func Recorded(u *unstructured.Unstructured) Set {
	var recorded Set
	_ = json.Unmarshal([]byte(u.GetAnnotations()[Annotation]), &recorded)
	valid := Set{}
	for name, address := range recorded {
		if _, err := net.ParseMAC(address); err == nil {
			valid[name] = address
		}
	}
	return valid
}

// InTemplate returns the addresses that a VM gives its next instance.
func InTemplate(vm *unstructured.Unstructured) Set { return collect(Interfaces(vm), field) }

// Reported returns the addresses that an instance runs with. The instance may be nil.
func Reported(instance *unstructured.Unstructured) Set {
	if instance == nil {
		return Set{}
	}
	return collect(object.Maps(instance.Object, "status", "interfaces"), "mac")
}

func collect(interfaces []map[string]any, addressField string) Set {
	set := Set{}
	for _, device := range interfaces {
		name := object.String(device, "name")
		address := object.String(device, addressField)
		if name != "" && address != "" {
			set[name] = address
		}
	}
	return set
}

// Interfaces returns the interfaces in a VM's template, not copies of them.
func Interfaces(vm *unstructured.Unstructured) []map[string]any {
	return object.Maps(vm.Object, "spec", "template", "spec", "domain", "devices", "interfaces")
}

// Unassigned names the interfaces of a VM that have no address, and that can safely be given one. That excludes a
// binding plugin, whose needs are unknown.
func Unassigned(vm *unstructured.Unstructured) []string {
	var names []string
	for _, device := range Interfaces(vm) {
		isBuiltIn := device["masquerade"] != nil || device["bridge"] != nil || device["sriov"] != nil
		if isBuiltIn && object.String(device, field) == "" && !IsBridgedToPod(vm, device) {
			names = append(names, object.String(device, "name"))
		}
	}
	return names
}

// IsBridgedToPod reports whether an interface takes the place of the pod's own. It must then have the pod's address,
// because many network plugins drop the traffic of any other.
func IsBridgedToPod(vm *unstructured.Unstructured, device map[string]any) bool {
	networks := object.Maps(vm.Object, "spec", "template", "spec", "networks")
	network := object.FindByName(networks, object.String(device, "name"))
	return device["bridge"] != nil && (network["pod"] != nil || object.Field(network, "multus", "default") == true)
}

// Assign gives each interface in the set its address, and records the set in the VM's Annotation.
func Assign(vm *unstructured.Unstructured, set Set) {
	if len(set) == 0 {
		return
	}
	for _, device := range Interfaces(vm) {
		if address, ok := set[object.String(device, "name")]; ok {
			device[field] = address
		}
	}
	object.Merge(vm.Object, AnnotationPatch(set))
}

// AnnotationPatch returns the merge patch that records a set.
func AnnotationPatch(set Set) map[string]any {
	return map[string]any{"metadata": map[string]any{"annotations": map[string]any{Annotation: set.String()}}}
}
