package kubevirt

import (
	"slices"

	virtv1 "kubevirt.io/api/core/v1"

	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/kubevirt/macaddress"
)

const defaultNetworkName = "default"

// Network is one of the guest's network interfaces.
type Network struct {
	Name string
	// Multus is the [namespace/]name of a NetworkAttachmentDefinition. Empty means the pod network.
	Multus string
	// Binding is "masquerade", "bridge" or "sriov". Empty means masquerade on the pod network, and bridge on others.
	Binding string
	MAC     string
}

func (n Network) isPodNetwork() bool { return n.Multus == "" }

func (v *VM) networksOrDefault() []Network {
	if v.Networks == nil {
		return []Network{{Name: defaultNetworkName}}
	}
	return v.Networks
}

func (v *VM) validateNetworks() error {
	for i, n := range v.Networks {
		earlier := v.Networks[:i]
		switch {
		case slices.ContainsFunc(earlier, func(other Network) bool { return other.Name == n.Name }):
			return typed.InvalidArgument("networks", "two are named %s. Give each network a different name", n.Name)
		case n.isPodNetwork() && slices.ContainsFunc(earlier, Network.isPodNetwork):
			return typed.InvalidArgument(
				"networks",
				"only one network can be the pod network. Set multus on %s",
				n.Name,
			)
		case !n.isPodNetwork() && n.Binding == "masquerade":
			return typed.InvalidArgument("networks", "%s: the binding masquerade works only on the pod network. "+
				"Use bridge or sriov", n.Name)
		case macaddress.IsMulticast(n.MAC):
			return typed.InvalidArgument("networks", "%s: mac_address is a multicast address, which no interface can "+
				"have. Make its first byte even, as in 02", n.Name)
		}
	}
	return nil
}

func (n Network) source() virtv1.NetworkSource {
	if n.isPodNetwork() {
		return virtv1.NetworkSource{Pod: &virtv1.PodNetwork{}}
	}
	return virtv1.NetworkSource{Multus: &virtv1.MultusNetwork{NetworkName: n.Multus}}
}

// guestInterface defaults to masquerade on the pod network, because a bridge there prevents live migration.
func (n Network) guestInterface() virtv1.Interface {
	device := virtv1.Interface{Name: n.Name, MacAddress: n.MAC}
	switch {
	case n.Binding == "sriov":
		device.SRIOV = &virtv1.InterfaceSRIOV{}
	case n.Binding == "bridge" || !n.isPodNetwork():
		device.Bridge = &virtv1.InterfaceBridge{}
	default:
		device.Masquerade = &virtv1.InterfaceMasquerade{}
	}
	return device
}
