// Package keepalived generates the configuration and the scripts that keep a virtual IP on one healthy control plane.
// It connects to nothing.
package keepalived

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
)

// Instance is a virtual IP as one host serves it.
type Instance struct {
	Interface string
	// Address has the length of the host's subnet. That makes an IPv4 address a secondary one, which the kernel lists
	// after the host's own, so that neither the kubelet nor a pod network takes it for the address of the node.
	Address netip.Prefix
	// IsHeld is true if the host has the address now.
	IsHeld bool
}

// ListAddresses is the script whose output Locate reads.
const ListAddresses = "ip -o address show scope global"

// Locate finds the interface whose subnet contains the address. If several do, the smallest subnet wins.
func Locate(address netip.Addr, listing string) (Instance, error) {
	var found Instance
	var subnets []string
	for line := range strings.Lines(listing) {
		fields := strings.Fields(line) // 2: eth0 inet 192.0.2.10/24 …
		if len(fields) < 4 {
			continue
		}
		own, err := netip.ParsePrefix(fields[3])
		switch {
		case err != nil: // A point-to-point link has no subnet.
		case own.Addr() == address:
			found.IsHeld = true
		case own.Contains(address) && own.Bits() > found.Address.Bits():
			found.Interface = fields[1]
			found.Address = netip.PrefixFrom(address, own.Bits())
		default:
			subnets = append(subnets, own.Masked().String())
		}
	}
	switch {
	case found.Interface == "" && found.IsHeld:
		return found, ErrOwnAddress
	case found.Interface == "":
		return found, errors.New("it is in none of the host's subnets, which are " +
			strings.Join(slices.Compact(subnets), ", "))
	case address == found.Address.Masked().Addr(), address.Is4() && !found.Address.Contains(address.Next()):
		return found, fmt.Errorf("it is the network or broadcast address of %s", found.Address.Masked())
	default:
		return found, nil
	}
}

// ErrOwnAddress says that the host has the address for another reason than being its holder.
var ErrOwnAddress = errors.New("it is the host's own address")

// routerID returns a VRRP router ID, from 1 to 255. It is the address modulo 255, so addresses that are less than 255
// apart get different IDs, and so do 10.0.1.200 and 10.0.2.200.
func routerID(address netip.Addr) int {
	sum := 0
	for _, b := range address.AsSlice() {
		sum += int(b)
	}
	return sum%255 + 1
}
