package kubeadm

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

const defaultAPIPort = "6443"

// mayBeControlPlane is a shell condition that needs no sudo, which a jump host or an unrelated host may not allow.
const mayBeControlPlane = "[ -e " + adminConfPath + " ] || { [ -d /etc/kubernetes ] && [ ! -x /etc/kubernetes ]; }"

// inspectPeer returns empty facts for a host that is certainly not a control plane.
func inspectPeer(ctx context.Context, h *remote.Host) (Facts, error) {
	_, err := h.Run(ctx, remote.Command{Title: "looking for a control plane", Script: mayBeControlPlane})
	if remote.IsExitError(err) || errors.Is(err, remote.ErrNoShell) {
		return Facts{}, nil
	}
	if err != nil {
		return Facts{}, err
	}
	return inspect(ctx, h)
}

// peer is another host, and what was found on it.
type peer struct {
	host *remote.Host
	Facts
}

func hostsOf(peers []peer) []*remote.Host {
	hosts := make([]*remote.Host, len(peers))
	for i, p := range peers {
		hosts[i] = p.host
	}
	return hosts
}

// findPeers returns the hosts that match, in order, and the errors of any hosts that could not be inspected.
func findPeers(ctx context.Context, hosts []*remote.Host, matches func(Facts) bool) ([]peer, error) {
	facts := make([]Facts, len(hosts))
	errs := make([]error, len(hosts))
	var group errgroup.Group
	group.SetLimit(32)
	for i, h := range hosts {
		group.Go(func() error {
			facts[i], errs[i] = inspectPeer(ctx, h)
			return nil
		})
	}
	_ = group.Wait() // The errors are in errs.
	var found []peer
	for i, h := range hosts {
		if errs[i] == nil && matches(facts[i]) {
			found = append(found, peer{host: h, Facts: facts[i]})
		}
	}
	return found, errors.Join(errs...)
}

// findControlPlane returns the first host that is a control plane and matches. If there is no such host, it returns
// nil, with the errors of any hosts that could not be inspected.
func findControlPlane(ctx context.Context, hosts []*remote.Host, matches func(Facts) bool) (*remote.Host, error) {
	found, err := findPeers(ctx, hosts, func(f Facts) bool { return f.isCompleteControlPlane() && matches(f) })
	if len(found) == 0 {
		return nil, err
	}
	return found[0].host, nil
}

// otherControlPlanes returns the other control planes of the node's cluster that can be reached.
func (n Node) otherControlPlanes(ctx context.Context, facts Facts) ([]peer, error) {
	return findPeers(remote.WithShortConnectTimeout(ctx), n.Others, facts.isFellowControlPlane)
}

// isFellowControlPlane reports whether the other host is another node of the same cluster, and a control plane.
func (f Facts) isFellowControlPlane(other Facts) bool {
	return other.isCompleteControlPlane() && other.isInCluster(f.CACertHash) && other.NodeName != f.NodeName
}

func (f Facts) isInCluster(caCertHash string) bool {
	return caCertHash != "" && f.CACertHash == caCertHash
}

// splitEndpoint splits host:port. The port defaults to defaultAPIPort.
func splitEndpoint(endpoint string) (name, port string) {
	name, port, err := net.SplitHostPort(endpoint)
	if err != nil {
		return strings.Trim(endpoint, "[]"), defaultAPIPort
	}
	return name, port
}

func isSameEndpoint(a, b string) bool {
	nameA, portA := splitEndpoint(a)
	nameB, portB := splitEndpoint(b)
	return strings.EqualFold(nameA, nameB) && portA == portB
}

// belongsWith reports whether a host that is about to run `kubeadm init` belongs to the cluster of another control
// plane. If state has no CA hash, as after -replace, it compares the endpoint, which all control planes share.
func (f Facts) belongsWith(other Facts, priorCACertHash, endpoint string) bool {
	if other.isInCluster(priorCACertHash) || other.isInCluster(f.CACertHash) {
		return true
	}
	otherName, _ := splitEndpoint(other.clusterEndpoint)
	if slices.Contains(f.addresses, otherName) {
		// If both hosts have the endpoint's address, they are on separate networks that use the same range.
		return !slices.Contains(other.addresses, otherName)
	}
	return otherName != "" && isSameEndpoint(other.clusterEndpoint, endpoint)
}

// findSurvivor looks for a running control plane of the cluster that the host used to belong to.
func (n Node) findSurvivor(ctx context.Context, facts Facts, priorCACertHash string) (*remote.Host, error) {
	endpoint := n.initConfig("").endpoint()
	survivor, err := findControlPlane(ctx, n.Others, func(other Facts) bool {
		return facts.belongsWith(other, priorCACertHash, endpoint)
	})
	if endpoint == "" {
		// A cluster without an endpoint has only one control plane, so unreachable hosts can be ignored.
		return survivor, nil
	}
	return survivor, err
}

// checkNoSurvivor keeps `kubeadm init` from creating an empty cluster beside the cluster that has the user's data.
func (n Node) checkNoSurvivor(ctx context.Context, facts Facts, priorCACertHash string) error {
	survivor, err := n.findSurvivor(ctx, facts, priorCACertHash)
	if err != nil {
		return fmt.Errorf("no cluster was created on %s, because its cluster may still be running on a host that "+
			"cannot be inspected. Make that host reachable, or set gone = true on it: %w", n.Host.Name, err)
	}
	if survivor != nil {
		return errors.New(n.secondClusterMessage(survivor))
	}
	return nil
}

func (n Node) secondClusterMessage(survivor *remote.Host) string {
	return fmt.Sprintf("%s is not a node, but %s is still a control plane of its cluster. `kubeadm init` would "+
		"create a second, empty cluster, so it is not run.\n\n%s\n\nTo start over and lose everything in the "+
		"cluster, run `kubeadm reset` on every other node first",
		n.Host.Name, survivor.Name, rejoinAdvice(survivor.Name))
}

func rejoinAdvice(controlPlane string) string {
	return fmt.Sprintf(`To join the host to it again, replace init in its kubewright_kubeadm_node with

  join = { control_plane_host = %[1]q, control_plane = true }

and apply only that resource. Afterwards you can put init back. With the cluster module, set rejoin_through instead:

  terraform apply -target=module.cluster.kubewright_kubeadm_node.first -var rejoin_through=%[1]s`, controlPlane)
}

// CheckMove rejects moving a resource with init to n.Host while the prior node's cluster still has a control plane on
// n.Host or any of n.Others. It allows the move if n.Host is the prior node under a new key in the provider's hosts.
func (n Node) CheckMove(ctx context.Context, prior Identity) error {
	isPriorNode := func(facts Facts) bool { return facts.isSameNode(prior) }
	isInPriorCluster := func(facts Facts) bool { return facts.isInCluster(prior.CACertHash) }
	newHost := []*remote.Host{n.Host} // It may not be running yet, so its errors are ignored.

	renamed, _ := findControlPlane(ctx, newHost, isPriorNode)
	if renamed != nil {
		return nil
	}
	survivor, err := findControlPlane(ctx, n.Others, isInPriorCluster)
	if survivor == nil {
		survivor, _ = findControlPlane(ctx, newHost, isInPriorCluster)
	}
	if survivor != nil {
		return fmt.Errorf("init cannot move to %s while %s is a control plane of the existing cluster, because that "+
			"would create a second, empty cluster. Undo this change, and add control planes with join (in the cluster "+
			"module, list them after the first). To start over on another host, destroy the cluster first",
			n.Host.Name, survivor.Name)
	}
	if err != nil {
		return fmt.Errorf("init cannot move to %s, because the existing cluster may still be running on a host that "+
			"cannot be inspected. Make that host reachable, or set gone = true on it: %w", n.Host.Name, err)
	}
	return nil
}
