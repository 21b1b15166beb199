package kubeadm

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubewright/terraform-provider-kubewright/internal/keepalived"
	"github.com/kubewright/terraform-provider-kubewright/internal/kubeadm/vmdrain"
	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

var errNotLast = errors.New("it is the cluster's endpoint, and is not the last control plane")

// leave drains the node and removes its etcd member. It returns the control plane through which to delete the Node
// after the reset, or nil if there is no Node to delete or no control plane left.
func (n Node) leave(ctx context.Context, facts Facts) (*remote.Host, error) {
	if facts.isControlPlane {
		return n.leaveAsControlPlane(ctx, facts)
	}
	if facts.NodeName == "" { // The kubelet never registered.
		return nil, nil
	}
	controlPlane, err := n.findOtherControlPlane(ctx, facts)
	if err != nil {
		return nil, err
	}
	if controlPlane == nil {
		n.warn("%s was not drained, because none of the provider's hosts is a control plane of its cluster.",
			n.Host.Name)
		return nil, nil
	}
	return controlPlane, drain(ctx, controlPlane, facts.NodeName)
}

func (n Node) leaveAsControlPlane(ctx context.Context, facts Facts) (*remote.Host, error) {
	successor, err := n.findSuccessor(ctx, facts)
	if successor == nil {
		return nil, err
	}
	if facts.NodeName != "" {
		if err := drain(ctx, successor, facts.NodeName); err != nil {
			return nil, err
		}
	}
	if facts.etcdPeerURL != "" {
		if err := n.leaveEtcd(ctx, facts, successor); err != nil {
			return nil, err
		}
	}
	if facts.NodeName == "" {
		return nil, nil
	}
	return successor, nil
}

// leaveEtcd first gives up any virtual IP, because the API server fails as soon as its etcd member is removed.
func (n Node) leaveEtcd(ctx context.Context, facts Facts, successor *remote.Host) error {
	if facts.virtualIP != "" {
		if _, err := runAsRoot(ctx, n.Host, "stopping keepalived", keepalived.Stop); err != nil {
			return err
		}
	}
	isThisNode := func(member etcdMember) bool { return slices.Contains(member.PeerURLs, facts.etcdPeerURL) }
	err := removeEtcdMembers(ctx, successor, isThisNode)
	if err == nil {
		return nil
	}
	if facts.virtualIP != "" {
		_, _ = runAsRoot(ctx, n.Host, "starting keepalived", keepalived.Start) // If it fails, that is drift.
	}
	return fmt.Errorf("its etcd member could not be removed, and would count against the quorum. First start the "+
		"control planes that are down, or remove those that are lost in an apply of their own: %w", err)
}

// findSuccessor returns the control plane that keeps the cluster running after this control plane has left. It
// returns nil if the cluster ends with this node, and an error if leaving is unsafe.
func (n Node) findSuccessor(ctx context.Context, facts Facts) (*remote.Host, error) {
	var members []etcdMember
	var etcdErr error
	if facts.etcdPeerURL != "" {
		members, etcdErr = listEtcdMembers(ctx, n.Host)
	}
	if len(members) == 1 {
		return nil, nil
	}
	successor, err := n.findOtherControlPlane(ctx, facts)
	switch {
	case (successor != nil || len(members) > 1) && n.takesEndpointAway(ctx, facts, successor):
		return nil, fmt.Errorf("%w, so all other nodes would lose the API server. To destroy the cluster, reset the "+
			"other control planes first, as Terraform does if this node has init (in the cluster module, if it is "+
			"listed first). To retire or replace only this node, %s", errNotLast, endpointAdvice)
	case successor == nil && len(members) > 1:
		return nil, fmt.Errorf("its etcd has %d members, but no other host was found to be one of them. "+
			"Set control_plane_host to a running control plane", len(members))
	case err != nil:
		return nil, err
	case successor == nil && etcdErr != nil:
		n.warn("etcd on %s did not answer, and no other host is a control plane of its cluster. If a control plane "+
			"runs elsewhere, remove the etcd member %s there.", n.Host.Name, facts.NodeName)
	}
	return successor, nil
}

// takesEndpointAway counts only the advertised address of a joined node. Terraform destroys those nodes first, and any
// other address may be one that a tool such as kube-vip moves on.
func (n Node) takesEndpointAway(ctx context.Context, facts Facts, successor *remote.Host) bool {
	if n.Init != nil {
		return isEndpoint(ctx, n.Host, facts)
	}
	if isSameEndpoint(facts.clusterEndpoint, facts.localEndpoint) {
		return true
	}
	name, port := splitEndpoint(facts.clusterEndpoint)
	address, ownPort := splitEndpoint(facts.localEndpoint)
	if port != ownPort || successor == nil {
		return false
	}
	// The successor resolves the name, because each control plane's /etc/hosts may point it at that host itself.
	resolved := resolve(ctx, successor, name)
	return slices.Contains(resolved, address) && sets.New(facts.addresses...).HasAll(resolved...)
}

// findOtherControlPlane returns a control plane of the node's cluster other than the node itself, or nil.
func (n Node) findOtherControlPlane(ctx context.Context, facts Facts) (*remote.Host, error) {
	ctx = remote.WithShortConnectTimeout(ctx)
	if n.ControlPlane != nil && n.ControlPlane != n.Host {
		// n.Others includes n.ControlPlane, so the search below reports any error.
		preferred, _ := findControlPlane(ctx, []*remote.Host{n.ControlPlane}, facts.isFellowControlPlane)
		hasChoice := slices.ContainsFunc(n.Others, func(h *remote.Host) bool { return h != preferred })
		if preferred != nil && (!hasChoice || hasReadyAPIServer(ctx, preferred)) {
			return preferred, nil
		}
	}
	others, err := n.otherControlPlanes(ctx, facts)
	if len(others) == 0 && err != nil {
		return nil, fmt.Errorf("no control plane of its cluster answers. "+
			"If a host is permanently lost, set gone = true on it: %w", err)
	}
	return preferReady(ctx, others), nil
}

const drainTimeout = 5 * time.Minute

// drain respects PodDisruptionBudgets. It does not wait for a pod beyond its grace period: once the pod network is
// gone, as during the destroy of a whole cluster, a stopped pod may never be removed.
func drain(ctx context.Context, controlPlane *remote.Host, nodeName string) error {
	asAdmin := func(ctx context.Context, title, script string) (string, error) {
		return Member{Host: controlPlane}.RunAsAdmin(ctx, title, script)
	}
	if err := vmdrain.Prepare(ctx, asAdmin, nodeName); err != nil {
		return fmt.Errorf("%s was not drained: %w", nodeName, err)
	}
	timeout := drainTimeout
	if deadline, ok := ctx.Deadline(); ok {
		// kubectl must time out first, because its error names the pod that blocks the drain.
		timeout = max(time.Second, min(timeout, time.Until(deadline)/2))
	}
	script := remote.Script(`name=%s timeout=%s
node=$(`+kubectl+`get node "$name" --ignore-not-found --output name)
[ -z "$node" ] || `+kubectl+`drain "$name" --force --ignore-daemonsets --delete-emptydir-data \
	--skip-wait-for-delete-timeout 5 --timeout "$timeout"`, nodeName, timeout.Round(time.Second).String())
	if _, err := runAsAdmin(ctx, controlPlane, "draining "+nodeName, script); err != nil {
		return fmt.Errorf("%w\n\nFix the cause, such as a PodDisruptionBudget, and try again. "+
			"The node may still be cordoned: `kubectl uncordon %s` undoes that", err, nodeName)
	}
	return nil
}
