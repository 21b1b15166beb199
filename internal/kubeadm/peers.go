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

// peer is another host that is a control plane.
type peer struct {
	host *remote.Host
	Found
}

// mayBeControlPlane needs no sudo, which a jump host or an unrelated one may not allow.
const mayBeControlPlane = "[ -e " + adminConf + " ] || { [ -d /etc/kubernetes ] && [ ! -x /etc/kubernetes ]; }"

// inspectPeer returns the zero value for a host that is not a control plane.
func inspectPeer(ctx context.Context, h *remote.Host) (Found, error) {
	_, err := h.Run(ctx, remote.Command{Title: "looking for a control plane", Script: mayBeControlPlane})
	if _, isNot := errors.AsType[*remote.ExitError](err); isNot || errors.Is(err, remote.ErrNoShell) {
		return Found{}, nil
	} else if err != nil {
		return Found{}, err
	}
	return inspect(ctx, h)
}

// findPeer returns the first of the hosts that is a control plane and matches. If there is none, its
// error names those that could not be asked.
func findPeer(ctx context.Context, hosts []*remote.Host, matches func(Found) bool) (*peer, error) {
	found := make([]Found, len(hosts))
	errs := make([]error, len(hosts))
	var group errgroup.Group
	group.SetLimit(32)
	for i, h := range hosts {
		group.Go(func() error {
			found[i], errs[i] = inspectPeer(ctx, h)
			return nil
		})
	}
	_ = group.Wait() // Each error is in errs.
	for i, h := range hosts {
		if errs[i] == nil && found[i].isControlPlane && !found[i].unfinished() && matches(found[i]) {
			return &peer{h, found[i]}, nil
		}
	}
	return nil, errors.Join(errs...)
}

// inCluster matches nothing if the hash is empty.
func inCluster(hash string) func(Found) bool {
	return func(other Found) bool { return hash != "" && other.Cluster == hash }
}

// splitEndpoint supplies the API server's usual port.
func splitEndpoint(endpoint string) (name, port string) {
	name, port, err := net.SplitHostPort(endpoint)
	if err != nil {
		return strings.Trim(endpoint, "[]"), "6443"
	}
	return name, port
}

// belongsTo reports whether a host that is about to make a cluster has its place in that of another control
// plane. Without a hash from state, as after -replace, that goes by the endpoint, which all control planes share.
func (f Found) belongsTo(other Found, knownCluster, endpoint string) bool {
	if inCluster(knownCluster)(other) || inCluster(f.Cluster)(other) {
		return true
	}
	name, port := splitEndpoint(other.endpoint)
	ourName, ourPort := splitEndpoint(endpoint)
	if slices.Contains(f.addresses, name) {
		return !slices.Contains(other.addresses, name) // Two networks may use the same addresses.
	}
	return name != "" && strings.EqualFold(name, ourName) && port == ourPort
}

// findSurvivor looks for a living control plane of the cluster that the host used to have.
func (n Node) findSurvivor(ctx context.Context, found Found, knownCluster string) (*peer, error) {
	endpoint := n.initConfig("").endpoint()
	survivor, err := findPeer(ctx, n.Others, func(other Found) bool {
		return found.belongsTo(other, knownCluster, endpoint)
	})
	if endpoint == "" { // Such a cluster has one control plane, so a host that does not answer is not another.
		return survivor, nil
	}
	return survivor, err
}

// checkNoSurvivor comes before each `kubeadm init`.
func (n Node) checkNoSurvivor(ctx context.Context, found Found, knownCluster string) error {
	survivor, err := n.findSurvivor(ctx, found, knownCluster)
	if err != nil {
		return fmt.Errorf("no cluster was made on %s, as a host that cannot be asked may be a control plane of "+
			"one that it belongs to. Make that host answer, or set gone = true on it: %w", n.Host.Name, err)
	}
	if survivor != nil {
		return errors.New(n.secondCluster(survivor))
	}
	return nil
}

func (n Node) secondCluster(survivor *peer) string {
	return fmt.Sprintf("%s is not a node, but %s is still a control plane of its cluster. `kubeadm init` would "+
		"make a second, empty cluster, so it is not run.\n\n%s\n\nTo start afresh and lose all that is in the "+
		"cluster, run `kubeadm reset` on every other node first",
		n.Host.Name, survivor.host.Name, rejoinAdvice(survivor.host.Name))
}

// rejoinAdvice takes an empty name if no living control plane is known.
func rejoinAdvice(through string) string {
	return fmt.Sprintf(`To join it again, replace init in its kubewright_kubeadm_node with

  join = { control_plane_host = %[1]q, control_plane = true }

and apply that resource alone. Afterwards init can be put back. With the cluster module, set rejoin_through instead:

  terraform apply -target=module.cluster.kubewright_kubeadm_node.first -var rejoin_through=%[1]s`,
		cmp.Or(through, "LIVING_CONTROL_PLANE"))
}

// CheckMove refuses to move init to the node's host while the earlier node's cluster lives on there or on Others.
func (n Node) CheckMove(ctx context.Context, earlier Identity) error {
	isSameNode := func(found Found) bool { return found.is(earlier) }
	same, _ := findPeer(ctx, []*remote.Host{n.Host}, isSameNode) // The new host may not be up yet.
	if same != nil {
		return nil
	}
	survivor, err := findPeer(ctx, n.Others, inCluster(earlier.Cluster))
	if survivor == nil {
		survivor, _ = findPeer(ctx, []*remote.Host{n.Host}, inCluster(earlier.Cluster))
	}
	if survivor != nil {
		return fmt.Errorf("init cannot move to %s while %s is a control plane of the cluster that it made: that "+
			"would make a second, empty cluster. Undo this edit, and add control planes with join; in the cluster "+
			"module, after the first. To start afresh elsewhere, destroy the cluster before the edit",
			n.Host.Name, survivor.host.Name)
	}
	if err != nil {
		return fmt.Errorf("init cannot move to %s, as a host that cannot be asked may be a control plane of the "+
			"cluster that it made. Make that host answer, or set gone = true on it: %w", n.Host.Name, err)
	}
	return nil
}
