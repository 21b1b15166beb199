package kubeadm

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"github.com/kubewright/terraform-provider-kubewright/internal/host"
	"github.com/kubewright/terraform-provider-kubewright/internal/keepalived"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

// virtualIP is a virtual IP on one control plane. Its zero value stands for a cluster that has none.
type virtualIP struct {
	host *remote.Host
	keepalived.Instance
}

// virtualIP returns the configured address in its canonical form, or "". Only a node with init has one.
func (s Settings) virtualIP() string {
	if s.Init == nil {
		return ""
	}
	address, err := netip.ParseAddr(s.Init.VirtualIP)
	if err != nil {
		return s.Init.VirtualIP
	}
	return address.String()
}

func (f *Facts) setVirtualIP(address string) {
	f.virtualIP = address
	f.holdsVirtualIP = slices.Contains(f.addresses, address)
	f.addresses = slices.DeleteFunc(f.addresses, func(own string) bool { return own == address })
}

// certify returns the documents with the virtual IP among the API server's names. kubeadm adds only the endpoint.
func (s Settings) certify(config Documents) Documents {
	address := s.virtualIP()
	if name, _ := splitEndpoint(config.endpoint()); address == "" || name == address {
		return config
	}
	apiServer, _ := config[ClusterKind]["apiServer"].(fields)
	names, _ := apiServer["certSANs"].([]any)
	if !slices.Contains(names, any(address)) {
		object.Merge(config[ClusterKind], fields{"apiServer": fields{"certSANs": append(names, address)}})
	}
	return config
}

var errUnusableVirtualIP = errors.New("cannot be the virtual IP")

func unusableVirtualIP(h *remote.Host, address string, reason error) error {
	return fmt.Errorf("%s %w on %s: %w. Set virtual_ip to a free address in a subnet that all control planes share",
		address, errUnusableVirtualIP, h.Name, reason)
}

func locateVirtualIP(ctx context.Context, h *remote.Host, address string) (virtualIP, error) {
	parsed, err := netip.ParseAddr(address)
	if err != nil {
		return virtualIP{}, unusableVirtualIP(h, address, err)
	}
	listing, err := runAsRoot(ctx, h, "listing the addresses", keepalived.ListAddresses)
	if err != nil {
		return virtualIP{}, err
	}
	instance, err := keepalived.Locate(parsed, listing)
	if err != nil {
		return virtualIP{}, unusableVirtualIP(h, address, err)
	}
	return virtualIP{host: h, Instance: instance}, nil
}

// checkVirtualIP fails if the host cannot serve the address. It changes nothing.
func checkVirtualIP(ctx context.Context, h *remote.Host, facts Facts, address string) (virtualIP, error) {
	v, err := locateVirtualIP(ctx, h, address)
	if err != nil {
		return v, err
	}
	if v.IsHeld && facts.virtualIP != address {
		return v, unusableVirtualIP(h, address, keepalived.ErrOwnAddress)
	}
	isAvailable, err := h.Test(ctx, remote.Command{
		Title:  "checking who uses keepalived",
		Script: host.Prelude + keepalived.IsAvailable,
		Sudo:   true,
	})
	if err == nil && !isAvailable {
		return v, fmt.Errorf("keepalived on %s has a configuration that Kubewright did not write, so it was left "+
			"alone. To use virtual_ip, stop keepalived and move %s away. To keep that configuration, add the address "+
			"to it yourself, and set control_plane_endpoint instead of virtual_ip", h.Name, keepalived.ConfigPath)
	}
	return v, err
}

// checkNodeIP keeps the kubelet and kubeadm from taking the virtual IP for the node's own address.
func (n Node) checkNodeIP(v virtualIP) error {
	address := v.Address.Addr()
	own, _ := netip.ParseAddr(n.IP)
	switch {
	case own == address:
		return unusableVirtualIP(n.Host, n.IP, errors.New("it is also the node_ip"))
	case address.Is6() && n.IP == "": // The kernel lists a host's newest IPv6 address first.
		return fmt.Errorf("%s needs node_ip, or its kubelet could take the IPv6 virtual IP %s for its own address",
			n.Host.Name, address)
	default:
		return nil
	}
}

// checkUnused fails if another machine answers on the address.
func (v virtualIP) checkUnused(ctx context.Context) error {
	if v.IsHeld {
		return nil
	}
	mac, err := runAsRoot(ctx, v.host, "checking that the virtual IP is free", v.FindNeighbor())
	if mac != "" {
		return unusableVirtualIP(v.host, v.Address.Addr().String(), fmt.Errorf("the machine %s answers on it", mac))
	}
	return err
}

// planVirtualIP checks a host on which kubeadm is about to run. The address is empty if the node will serve none.
func (n Node) planVirtualIP(ctx context.Context, facts Facts, address string) (virtualIP, error) {
	if address == "" {
		return virtualIP{}, nil
	}
	v, err := checkVirtualIP(ctx, n.Host, facts, address)
	if err != nil {
		return v, err
	}
	return v, n.checkNodeIP(v)
}

func (v virtualIP) isSet() bool { return v.host != nil }

func (v virtualIP) setUp(ctx context.Context) error {
	if !v.isSet() {
		return nil
	}
	return v.Service().Apply(ctx, v.host)
}

// virtualIPTimeout allows for an API server that is still starting.
const virtualIPTimeout = 2 * time.Minute

// ensureVirtualIP sets keepalived up for Init.VirtualIP on running control planes, and waits until one of them holds
// the address. It checks all of them before it changes any.
func (n Node) ensureVirtualIP(ctx context.Context, controlPlanes []*remote.Host) error {
	address := n.virtualIP()
	if address == "" || len(controlPlanes) == 0 {
		return nil
	}
	instances, err := n.checkControlPlanes(ctx, controlPlanes, address)
	if err != nil {
		return err
	}
	for _, v := range instances {
		if err := v.setUp(ctx); err != nil {
			return err
		}
	}
	return retry(ctx, virtualIPTimeout, func() error {
		for _, h := range controlPlanes {
			v, err := locateVirtualIP(ctx, h, address)
			if err != nil || v.IsHeld {
				return err
			}
		}
		return fmt.Errorf("no control plane has taken the virtual IP %s. Check that their API servers are ready, "+
			"and see `journalctl -u keepalived` on %s", address, controlPlanes[0].Name)
	})
}

func (n Node) checkControlPlanes(ctx context.Context, hosts []*remote.Host, address string) ([]virtualIP, error) {
	var instances []virtualIP
	isNew := true
	for _, h := range hosts {
		facts, err := inspect(ctx, h)
		if err != nil {
			return nil, err
		}
		if facts.virtualIP != "" && facts.virtualIP != address {
			return nil, fmt.Errorf("%s serves the virtual IP %s, which its cluster's nodes would lose. "+
				"Set virtual_ip to that address", h.Name, facts.virtualIP)
		}
		isNew = isNew && facts.virtualIP == ""
		v, err := checkVirtualIP(ctx, h, facts, address)
		if err != nil {
			return nil, err
		}
		instances = append(instances, v)
	}
	if err := n.checkNodeIP(instances[0]); err != nil || !isNew {
		return instances, err
	}
	return instances, instances[0].checkUnused(ctx)
}

// repairVirtualIP undoes what virtualIPDrift reports, and lets a control plane learn an address that it has missed.
func (n Node) repairVirtualIP(ctx context.Context, facts Facts) error {
	if !facts.isControlPlane {
		return nil
	}
	address := facts.virtualIP
	switch {
	case address == "" && n.virtualIP() != "":
		others, _ := n.otherControlPlanes(ctx, facts) // One that is down learns the address at its next update.
		// This host comes last, so that it still shows drift if the apply is interrupted.
		return n.ensureVirtualIP(ctx, append(hostsOf(others), n.Host))
	case address == "" && n.ControlPlane != nil && n.ControlPlane != n.Host:
		controlPlane, err := inspect(ctx, n.ControlPlane)
		if err != nil {
			return err
		}
		address = controlPlane.virtualIP
	}
	if address == "" {
		return nil
	}
	v, err := checkVirtualIP(ctx, n.Host, facts, address)
	if err != nil {
		return err
	}
	return v.setUp(ctx)
}

func (n Node) virtualIPDrift(ctx context.Context, facts Facts) ([]string, error) {
	switch {
	case !facts.isControlPlane:
		return nil, nil
	case facts.virtualIP == "" && n.virtualIP() != "":
		return []string{n.Host.Name + ": keepalived is not set up for the virtual IP"}, nil
	case facts.virtualIP == "":
		return nil, nil
	}
	v, err := locateVirtualIP(ctx, n.Host, facts.virtualIP)
	if errors.Is(err, errUnusableVirtualIP) {
		return []string{err.Error()}, nil
	}
	if err != nil {
		return nil, err
	}
	if v.IsHeld {
		n.warnOfSecondHolder(ctx, facts)
	}
	return v.Service().Drift(ctx, n.Host)
}

// warnOfSecondHolder reports a fault of the network, which no apply can repair.
func (n Node) warnOfSecondHolder(ctx context.Context, facts Facts) {
	others, _ := n.otherControlPlanes(ctx, facts)
	i := slices.IndexFunc(others, func(other peer) bool { return other.holdsVirtualIP })
	if i >= 0 {
		n.warn("%s and %s both hold the virtual IP %s, so they do not hear each other. Let VRRP, which is IP "+
			"protocol 112 and uses multicast, through their firewalls and their network.",
			n.Host.Name, others[i].host.Name, facts.virtualIP)
	}
}
