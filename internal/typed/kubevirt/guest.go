package kubevirt

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	virtv1 "kubevirt.io/api/core/v1"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/kubevirt/macaddress"
)

const agentConnected = string(virtv1.VirtualMachineInstanceAgentConnected)

var guestLacksAddress = readiness.Waiting("its guest agent is connected, but reports no IP address. Check the " +
	"guest's network configuration, and that a DHCP server answers")

// Interface is the observed state of one of the VM's network interfaces.
type Interface struct {
	Name string
	// MAC is empty if it is not fixed and the VM is not running.
	MAC         string
	IPAddresses []string
}

// interfaces lists the interfaces in the order of the VM's networks. It leaves out those that the guest has made
// itself, such as a container bridge.
func (l liveVM) interfaces() []Interface {
	networks := object.Maps(templateSpec(l.vm), "networks")
	if len(networks) == 0 && l.instance != nil { // KubeVirt has attached the pod network by itself.
		networks = object.Maps(l.instance.Object, "spec", "networks")
	}
	fixed := macaddress.InTemplate(l.vm)
	var interfaces []Interface
	for _, network := range networks {
		name := object.String(network, "name")
		status := interfaceStatus(l.instance, name)
		mac := cmp.Or(object.String(status, "mac"), fixed[name])
		interfaces = append(interfaces, Interface{Name: name, MAC: mac, IPAddresses: usableAddresses(status)})
	}
	return interfaces
}

// interfaceStatus looks an interface up by name, because the status lists them in any order. The instance may be nil.
func interfaceStatus(instance *unstructured.Unstructured, name string) typed.Fields {
	if instance == nil {
		return nil
	}
	return object.FindByName(object.Maps(instance.Object, "status", "interfaces"), name)
}

// usableAddresses leaves out link-local addresses, which a guest has even if its DHCP request gets no answer.
func usableAddresses(status typed.Fields) []string {
	reported, _, _ := unstructured.NestedStringSlice(status, "ipAddresses")
	var usable []string
	for _, text := range reported {
		if address, err := netip.ParseAddr(text); err == nil && address.IsGlobalUnicast() {
			usable = append(usable, text)
		}
	}
	return usable
}

// guestReady waits until the guest's agent reports an address. The pod's address does not count, because KubeVirt
// reports it before the guest has booted.
func guestReady(instance *unstructured.Unstructured) readiness.Result {
	if !hasCondition(instance, agentConnected) {
		return readiness.Waiting("its guest agent has not connected. Check on the VM's console that the guest " +
			"has booted, and that qemu-guest-agent is installed and running")
	}
	networks := object.Maps(instance.Object, "spec", "networks")
	hasAddress := func(network typed.Fields) bool {
		status := interfaceStatus(instance, object.String(network, "name"))
		return strings.Contains(object.String(status, "infoSource"), "guest-agent") && len(usableAddresses(status)) > 0
	}
	if len(networks) > 0 && !slices.ContainsFunc(networks, hasAddress) {
		return guestLacksAddress
	}
	return readiness.Done
}
