package kubeadm

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"reflect"
	"slices"
	"strings"

	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

// Move is a change of the host of a resource with init. Terraform carries it out as a destroy and a create that know
// nothing of each other, so only the plan can tell whether the cluster will survive it.
type Move struct {
	// Prior is the node on From, which is nil if that host is marked as gone.
	Prior Identity
	From  *remote.Host
	// Before are the prior node's settings.
	Before Settings
	// Resets is true if the destroy resets From.
	Resets bool
	// Staying names the hosts that are control planes after the apply. It is nil if the configuration does not say.
	Staying []string
}

const (
	joinFirstAdvice = "First add the host as a further control plane, with join (in the cluster module, list it " +
		"last), and apply. It can then take the other's place"
	endpointAdvice = "first give the cluster a virtual_ip, and apply that"
)

// CheckMove rejects a move to n.Host that would lose the cluster, or create a second one. It reports whether n.Host is
// the prior node itself, under a new key in the provider's hosts.
func (n Node) CheckMove(ctx context.Context, move Move) (isSameNode bool, _ error) {
	target, _ := inspect(ctx, n.Host) // It may not be running yet.
	if target.isComplete() && target.isSameNode(move.Prior) {
		return true, nil
	}
	isMember := func(f Facts) bool { return f.isCompleteControlPlane() && f.isInCluster(move.Prior.CACertHash) }
	members, err := findPeers(ctx, n.Others, isMember)
	for _, member := range members {
		if member.host == move.From && move.Resets && isEndpoint(ctx, member.host, member.Facts) {
			return false, fmt.Errorf("init cannot move to %s, because %s is the cluster's endpoint, and all other "+
				"nodes would lose the API server when it is reset. Undo this change, %s",
				n.Host.Name, member.host.Name, endpointAdvice)
		}
	}
	switch {
	case isMember(target):
		return false, n.checkOnlyHostChanges(move.Before, target)
	case len(members) > 0:
		err = n.checkOnlyHostChanges(move.Before, members[0].Facts)
		return false, cmp.Or(n.checkCanSucceed(move, target, members), err)
	case err != nil:
		return false, fmt.Errorf("init cannot move to %s, because the existing cluster may still be running on a "+
			"host that cannot be inspected. Make that host reachable, or set gone = true on it: %w", n.Host.Name, err)
	default:
		return false, nil
	}
}

// checkOnlyHostChanges rejects new settings for the cluster, because a create has no prior settings to roll out from.
func (n Node) checkOnlyHostChanges(before Settings, controlPlane Facts) error {
	endpoint := n.initEndpoint()
	if endpoint != "" && !isSameEndpoint(endpoint, controlPlane.clusterEndpoint) {
		name, _ := splitEndpoint(controlPlane.clusterEndpoint)
		return fmt.Errorf("init cannot move to %s in the apply that changes the cluster's endpoint from %s. Apply the "+
			"new endpoint first. If %[2]s was the address of a host that is lost, make that address the virtual_ip",
			n.Host.Name, name)
	}
	changes := func(kind string) bool { return !reflect.DeepEqual(before.Config[kind], n.Config[kind]) }
	if slices.ContainsFunc([]string{ClusterKind, KubeletKind, ProxyKind}, changes) ||
		(before.Init != nil && !slices.Equal(before.Init.CertSANs, n.Init.CertSANs)) {
		return fmt.Errorf("init cannot move to %s in the apply that changes the cluster's settings. "+
			"Apply one change after the other", n.Host.Name)
	}
	return nil
}

// checkCanSucceed fails unless the new host will find a control plane that stays, and can join it.
func (n Node) checkCanSucceed(move Move, target Facts, members []peer) error {
	stays := func(p peer) bool {
		if move.Staying != nil {
			return slices.Contains(move.Staying, p.host.Name)
		}
		return p.host != move.From || !move.Resets
	}
	survivor := slices.IndexFunc(members, stays)
	switch {
	case target.isComplete():
		return fmt.Errorf("init cannot move to %s, because it is a worker, or a node of another cluster. Undo this "+
			"change, and reset that node. %s", n.Host.Name, joinFirstAdvice)
	case survivor < 0:
		return fmt.Errorf("init cannot move to %s, because no control plane would stay for it to join, and it would "+
			"create a new, empty cluster. Undo this change. %s. To start over instead, destroy the cluster first",
			n.Host.Name, joinFirstAdvice)
	}
	if err := n.checkWillFind(target, members[survivor]); err != nil {
		return fmt.Errorf("init cannot move to %s: %w", n.Host.Name, err)
	}
	return nil
}

// checkWillFind fails if the create of a node with init, which has no CA in state, would overlook a control plane.
func (n Node) checkWillFind(own Facts, controlPlane peer) error {
	if own.belongsWith(controlPlane.Facts, "", n.initEndpoint()) {
		return nil
	}
	return fmt.Errorf("%s would create a second, empty cluster, because its endpoint differs from that of the "+
		"cluster on %s, which is %s. Keep that endpoint until the host has joined",
		n.Host.Name, controlPlane.host.Name, controlPlane.clusterEndpoint)
}

// CheckCreate fails if a node with init would create a cluster although one of n.Others, which are declared to be its
// fellow control planes, already has one.
func (n Node) CheckCreate(ctx context.Context) error {
	// The hosts may not be running yet. Terraform plans again during the apply.
	members, _ := findPeers(ctx, n.Others, Facts.isCompleteControlPlane)
	if len(members) == 0 {
		return nil
	}
	own, _ := inspect(ctx, n.Host)
	if own.isComplete() {
		return nil
	}
	return n.checkWillFind(own, members[0])
}

// resolve returns the addresses that a name has on a host, or none if that cannot be found out.
func resolve(ctx context.Context, h *remote.Host, name string) []string {
	output, _ := runAsRoot(ctx, h, "resolving the endpoint", remote.Script("getent ahosts %s | cut -d' ' -f1", name))
	return strings.Fields(output)
}

// isEndpoint reports whether the cluster's endpoint leads to this control plane alone.
func isEndpoint(ctx context.Context, h *remote.Host, facts Facts) bool {
	name, port := splitEndpoint(facts.clusterEndpoint)
	if _, err := netip.ParseAddr(name); err == nil {
		return slices.Contains(facts.addresses, name)
	}
	if _, ownPort := splitEndpoint(facts.localEndpoint); port != ownPort { // It is a proxy.
		return false
	}
	resolved := resolve(ctx, h, name)
	isForeign := func(address string) bool {
		// Debian resolves a host's own name to a loopback address.
		return !slices.Contains(facts.addresses, address) && !strings.HasPrefix(address, "127.")
	}
	return len(resolved) > 0 && !slices.ContainsFunc(resolved, isForeign)
}
