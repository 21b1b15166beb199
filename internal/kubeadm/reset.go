package kubeadm

import (
	"context"
	"fmt"

	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

// Reset takes the node out of its cluster and wipes it, if it is the one that was set up. The
// warnings say what was left.
func (n Node) Reset(ctx context.Context, known Identity) (warnings []string, err error) {
	found, err := inspect(ctx, n.Host)
	switch {
	case err != nil || (!found.isNode && !found.unfinished):
		return nil, err
	case found.Owner != known.Owner || found.Machine != known.Machine:
		return []string{n.Host.Name + " was not reset, as it is not a node that this resource set up."}, nil
	}
	// The cluster may be on its way out too, so that nothing in it can be relied on.
	tidy := func(title, arguments string) {
		if n.Init != nil || n.ControlPlane == nil || found.Name == "" {
			return
		}
		leader, err := inspectControlPlane(remote.Briefly(ctx), n.ControlPlane)
		if err == nil && leader.Cluster == found.Cluster {
			_, err = run(ctx, n.ControlPlane, title, kubectl+remote.Script(arguments, found.Name))
		}
		if err != nil {
			warnings = append(warnings, fmt.Sprintf("%s was reset all the same: %v", n.Host.Name, err))
		}
	}
	if n.IsControlPlane {
		if err := etcdMembership.Acquire(ctx, 1); err != nil {
			return nil, fmt.Errorf("waiting for another control plane to leave: %w", err)
		}
		defer etcdMembership.Release(1)
	}
	tidy("draining "+found.Name, "drain %s --force --ignore-daemonsets --delete-emptydir-data --timeout 60s")
	if _, err := run(ctx, n.Host, "kubeadm reset", "kubeadm reset --force"); err != nil {
		return nil, err
	}
	tidy("deleting the Node "+found.Name, "delete node %s --ignore-not-found --wait=false")
	return warnings, nil
}
