package kubeadm

import (
	"cmp"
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

// findSurvivor looks for a control plane of the cluster that the host used to belong to.
func (n Node) findSurvivor(ctx context.Context, facts Facts, priorCACertHash string) (*remote.Host, error) {
	endpoint := n.initEndpoint()
	survivors, err := findPeers(ctx, n.Others, func(other Facts) bool {
		hasData := other.isControlPlane || other.etcdPeerURL != ""
		return hasData && facts.belongsWith(other, priorCACertHash, endpoint)
	})
	// Clusters on separate networks can have the same endpoint, so the CA decides if it can.
	hasOtherCA := func(p peer) bool { return !p.isInCluster(priorCACertHash) }
	if certain := slices.DeleteFunc(slices.Clone(survivors), hasOtherCA); len(certain) > 0 {
		survivors = certain
	}
	if len(survivors) > 0 || endpoint == "" {
		// A cluster without an endpoint has only one control plane, so unreachable hosts can be ignored.
		return preferReady(ctx, survivors), nil
	}
	return nil, err
}

// awaitSurvivor keeps `kubeadm init` from creating an empty cluster beside the cluster that has the user's data. It
// waits for a host that does not answer only if no other host is a survivor.
func (n Node) awaitSurvivor(ctx context.Context, facts Facts, priorCACertHash string) (*remote.Host, error) {
	survivor, err := n.findSurvivor(remote.WithShortConnectTimeout(ctx), facts, priorCACertHash)
	if err != nil {
		survivor, err = n.findSurvivor(ctx, facts, priorCACertHash)
	}
	if err != nil {
		return nil, fmt.Errorf("no cluster was created on %s, because its cluster may still be running on a host "+
			"that cannot be inspected. Make that host reachable, or set gone = true on it: %w", n.Host.Name, err)
	}
	return survivor, nil
}

// checkEndpointIsSilent finds a survivor that is not among the provider's hosts, as behind a load balancer.
func (n Node) checkEndpointIsSilent(ctx context.Context, facts Facts) error {
	name, port := splitEndpoint(n.initEndpoint())
	if name == "" || name == n.virtualIP() || slices.Contains(facts.addresses, name) || facts.isPartial() {
		return nil
	}
	// Without a token, kubectl would ask for a password. Only an API server rejects the token in these words.
	output, err := runAsRoot(ctx, n.Host, "checking that the endpoint has no cluster", remote.Script(
		"kubectl --kubeconfig /dev/null --server %s --insecure-skip-tls-verify --token none --request-timeout 5s "+
			"get --raw /api 2>&1 || true", "https://"+net.JoinHostPort(name, port)))
	if strings.Contains(output, "You must be logged in to the server") {
		return fmt.Errorf("no cluster was created on %s, because an API server already answers at its endpoint %s. "+
			"To join that cluster, add one of its control planes to the provider's hosts", n.Host.Name, name)
	}
	return err
}

// hasReadyAPIServer reports whether a host is a control plane whose own API server can serve requests.
func hasReadyAPIServer(ctx context.Context, h *remote.Host) bool {
	_, err := runAsAdmin(ctx, h, "checking the API server", printOwnReadiness)
	return err == nil
}

const printOwnReadiness = `kubectl --kubeconfig "$admin" --request-timeout 10s get --raw /readyz`

// preferReady returns the first control plane that works, or else the first, whose errors will say what is wrong. It
// returns nil if there is none.
func preferReady(ctx context.Context, controlPlanes []peer) *remote.Host {
	if len(controlPlanes) == 0 {
		return nil
	}
	isReady := func(p peer) bool {
		return len(controlPlanes) == 1 || (p.isCompleteControlPlane() && hasReadyAPIServer(ctx, p.host))
	}
	return controlPlanes[max(0, slices.IndexFunc(controlPlanes, isReady))].host
}

// chooseControlPlane returns n.ControlPlane if that works, and otherwise any control plane of its cluster that does.
// The cluster is identified by the CA on n.ControlPlane, or else by caCertHash. If neither is known, it returns
// n.ControlPlane, because the provider's hosts may belong to several clusters.
func (n Node) chooseControlPlane(ctx context.Context, caCertHash string) *remote.Host {
	ctx = remote.WithShortConnectTimeout(ctx)
	candidates := slices.DeleteFunc(slices.Clone(n.Others), func(h *remote.Host) bool { return h == n.ControlPlane })
	if n.ControlPlane == n.Host || len(candidates) == 0 {
		return n.ControlPlane
	}
	if n.ControlPlane != nil {
		named, err := inspectPeer(ctx, n.ControlPlane)
		if err == nil && named.isCompleteControlPlane() {
			if hasReadyAPIServer(ctx, n.ControlPlane) {
				return n.ControlPlane
			}
			caCertHash = named.CACertHash
		}
	}
	if caCertHash == "" {
		return n.ControlPlane
	}
	others, _ := findPeers(ctx, candidates, Facts{Identity: Identity{CACertHash: caCertHash}}.isFellowControlPlane)
	return cmp.Or(preferReady(ctx, others), n.ControlPlane)
}
