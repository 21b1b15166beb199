package macaddress

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	virtv1 "kubevirt.io/api/core/v1"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// Injector implements engine.Injector. An action assigns addresses without access to the VM's state, and they must
// not count as drift.
type Injector struct{}

// Without removes the addresses that match the VM's Annotation. Any other address stays, and a missing one becomes
// empty, so that both are drift.
func (Injector) Without(live *unstructured.Unstructured) *unstructured.Unstructured {
	if live == nil || live.GroupVersionKind().GroupKind() != virtv1.VirtualMachineGroupVersionKind.GroupKind() {
		return live
	}
	recorded := Recorded(live)
	live = live.DeepCopy()
	for _, device := range Interfaces(live) {
		address, isRecorded := recorded[object.String(device, "name")]
		switch {
		case !isRecorded:
		case device[field] == address:
			delete(device, field)
		case device[field] == nil:
			device[field] = ""
		}
	}
	return live
}

// Carry does nothing, because the VM's resource puts the addresses in what it applies.
func (Injector) Carry(_, _ *unstructured.Unstructured, _ string) {}
