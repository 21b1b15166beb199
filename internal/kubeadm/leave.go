package kubeadm

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

const allTurns = 1 << 20

var turns = semaphore.NewWeighted(allTurns)

// takeTurn lets a control plane join or leave alone, as etcd requires. Workers leave together, but not beside it.
func takeTurn(ctx context.Context, isControlPlane bool) (end func(), err error) {
	weight := int64(1)
	if isControlPlane {
		weight = allTurns
	}
	if err := turns.Acquire(ctx, weight); err != nil {
		return nil, fmt.Errorf("waiting for another node to join or leave: %w", err)
	}
	return func() { turns.Release(weight) }, nil
}

var errNotLast = errors.New("it has init and is not the last control plane")

// leave drains the node and removes its etcd member. It returns the host through which the Node
// is to be deleted, which is nil if no control plane remains.
func (n Node) leave(ctx context.Context, found Found) (*remote.Host, error) {
	if found.isControlPlane {
		return n.leaveControlPlane(ctx, found)
	}
	if found.Name == "" { // Its kubelet never got as far as the cluster.
		return nil, nil
	}
	admin, err := n.findAdmin(ctx, found)
	if err != nil {
		return nil, err
	}
	if admin == nil {
		n.warn("%s was not drained, as none of the hosts is a control plane of its cluster.", n.Host.Name)
		return nil, nil
	}
	return admin, drain(ctx, admin, found.Name)
}

func (n Node) leaveControlPlane(ctx context.Context, found Found) (*remote.Host, error) {
	var members []member
	var listErr error
	if found.etcdPeer != "" {
		members, listErr = listMembers(ctx, n.Host)
	}
	if len(members) == 1 { // The cluster ends here, so its pods have nowhere to go.
		return nil, nil
	}
	admin, err := n.findAdmin(ctx, found)
	switch {
	case n.Init != nil && (admin != nil || len(members) > 1):
		return nil, fmt.Errorf("%w, so it could not be set up again. To destroy the cluster, reset the other control "+
			"planes first. To rebuild or retire only this one, first apply it with join in place of init "+
			"(rejoin_through in the cluster module)", errNotLast)
	case admin == nil && len(members) > 1:
		return nil, fmt.Errorf("its etcd has %d members, but no other host is known to be one of them. "+
			"Set control_plane_host to a living control plane", len(members))
	case err != nil:
		return nil, err
	case admin == nil && listErr != nil:
		n.warn("The etcd of %s did not answer, and no other host is a control plane of its cluster. "+
			"If one lives elsewhere, remove the member %s there.", n.Host.Name, found.Name)
		return nil, nil
	case admin == nil:
		return nil, nil
	}
	if found.Name != "" {
		if err := drain(ctx, admin, found.Name); err != nil {
			return nil, err
		}
	}
	if found.etcdPeer != "" {
		err := removeMembers(ctx, admin, func(m member) bool { return slices.Contains(m.PeerURLs, found.etcdPeer) })
		if err != nil {
			return nil, fmt.Errorf("its etcd member is still there, and would count against the quorum. "+
				"Start the control planes that are down, or remove their members, and try again: %w", err)
		}
	}
	if found.Name == "" {
		return nil, nil
	}
	return admin, nil
}

// findAdmin returns another control plane of the node's cluster, or nil if the hosts have none.
func (n Node) findAdmin(ctx context.Context, found Found) (*remote.Host, error) {
	ctx = remote.Briefly(ctx)
	matches := func(other Found) bool { return inCluster(found.Cluster)(other) && other.Name != found.Name }
	if n.ControlPlane != nil && n.ControlPlane != n.Host {
		named, _ := findPeer(ctx, []*remote.Host{n.ControlPlane}, matches) // Others has it too, for the error.
		if named != nil {
			return named.host, nil
		}
	}
	other, err := findPeer(ctx, n.Others, matches)
	if err != nil {
		return nil, fmt.Errorf("no control plane of its cluster answers. "+
			"If a host is dead for good, set gone = true on it: %w", err)
	}
	if other == nil {
		return nil, nil
	}
	return other.host, nil
}

const drainTimeout = 5 * time.Minute

// drain honours disruption budgets. It does not wait for a pod beyond its grace period: once the
// pod network is gone, as in the destroy of a whole cluster, a pod that has stopped may never be cleared away.
func drain(ctx context.Context, admin *remote.Host, name string) error {
	timeout := drainTimeout
	if deadline, ok := ctx.Deadline(); ok { // kubectl's own error says which pod is in the way.
		timeout = max(time.Second, min(timeout, time.Until(deadline)/2))
	}
	_, err := administer(ctx, admin, "draining "+name, remote.Script(`name=%s timeout=%s
node=$(`+kubectl+`get node "$name" --ignore-not-found --output name)
[ -z "$node" ] || `+kubectl+`drain "$name" --force --ignore-daemonsets --delete-emptydir-data \
	--skip-wait-for-delete-timeout 5 --timeout "$timeout"`, name, timeout.Round(time.Second).String()))
	if err != nil {
		return fmt.Errorf("%w\n\nMend what that names, such as a disruption budget, and try again. "+
			"Until then the node may be cordoned: `kubectl uncordon %s` undoes that", err, name)
	}
	return nil
}
