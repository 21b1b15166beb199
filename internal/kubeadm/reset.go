package kubeadm

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/kubewright/terraform-provider-kubewright/internal/keepalived"
	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

// Disown leaves the node running, and lets a later create adopt the node. A failure is only a warning.
func (n Node) Disown(ctx context.Context, known Identity) { n.release(ctx, known, stateKept) }

// HandOver leaves the node running for the resource that the same apply creates on its host.
func (n Node) HandOver(ctx context.Context, known Identity) { n.release(ctx, known, stateHandedOver) }

func (n Node) release(ctx context.Context, known Identity, state markerState) {
	ctx = remote.WithShortConnectTimeout(ctx)
	facts, err := inspect(ctx, n.Host)
	switch {
	case err != nil:
	case facts.isBare():
		n.removeIfWiped(ctx, facts, known)
	case facts.OwnerID == known.OwnerID && facts.isOwned() && !facts.isAnotherMachine(known):
		err = markerWriter{owner: known.OwnerID, previousOwner: known.OwnerID}.write(ctx, n.Host, state)
	}
	if err != nil {
		n.warn("The node marker on %s still names this resource, so another resource can only import the node: %v",
			n.Host.Name, err)
	} else if facts.isAnotherMachine(known) {
		n.warn("%s is not the machine that was set up. If the node %s runs elsewhere, its marker still names this "+
			"resource, so another resource can only import it.", n.Host.Name, known.NodeName)
	}
}

// Forget removes the etcd member and the Node of a host that is lost, through a living control plane. It does not use
// n.Host. It fails only for a control plane, whose member would count against etcd's quorum for ever.
func (n Node) Forget(ctx context.Context, known Identity) error {
	err := n.removeIfDead(ctx, known)
	if err != nil && n.IsControlPlane {
		return fmt.Errorf("the lost control plane %s is still in its cluster: %w\n\nIf the whole cluster is lost, "+
			"set gone = true on its other control planes too", known.NodeName, err)
	}
	n.warnOfRemains(known, err)
	return nil
}

// notLastTimeout is how long the cluster's endpoint waits for other control planes to start leaving. Terraform may
// destroy them concurrently if they do not depend on this node.
const notLastTimeout = 5 * time.Second

// Reset removes the node from its cluster and runs `kubeadm reset`, if the host is still the node that was set up.
func (n Node) Reset(ctx context.Context, known Identity) error {
	facts, err := inspect(ctx, n.Host)
	if err != nil {
		return err
	}
	ok, warning, err := mayReset(n.Host.Name, facts, known)
	if warning != "" {
		n.warn("%s", warning)
	}
	if facts.isBare() {
		n.removeIfWiped(ctx, facts, known)
	}
	if !ok {
		return err
	}
	return retryOn(ctx, errNotLast, notLastTimeout, func() error {
		unlock, err := lockMembership(ctx, facts.isControlPlane)
		if err != nil {
			return err
		}
		defer unlock()
		return n.reset(ctx, facts)
	})
}

func (n Node) reset(ctx context.Context, facts Facts) error {
	controlPlane, err := n.leave(ctx, facts)
	if err != nil {
		return fmt.Errorf("%s was not reset: %w\n\nIf the cluster is permanently lost, or its pods no longer matter, "+
			"run `kubeadm reset --force` on %[1]s and try again. To leave the node running instead, "+
			`apply on_destroy = "keep"`, n.Host.Name, err)
	}
	output, err := runAsRoot(ctx, n.Host, "kubeadm reset", keepalived.Remove+resetScript+removePodNetwork)
	if err != nil {
		return err
	}
	failures := resetFailures(output)
	if failures != "" {
		n.warn("kubeadm reset could not clean up everything on %s:\n%s", n.Host.Name, failures)
	}
	if controlPlane == nil {
		return nil
	}
	if err := deleteNode(ctx, controlPlane, facts.NodeName); err != nil {
		n.warn("%s was reset, but its Node still exists. Run `kubectl delete node %s`: %v",
			n.Host.Name, facts.NodeName, err)
	}
	return nil
}

// resetScript gives kubeadm no kubeconfig, because kubeadm would then wait minutes for the etcd member that was just
// removed. The script must therefore pass the CRI socket, which kubeadm would otherwise read from the cluster.
const resetScript = `dir=/var/lib/kubelet
socket=$(grep -hos 'unix://[^" ]*' $dir/instance-config.yaml $dir/kubeadm-flags.env | head -n 1)
kubeadm reset --force --cleanup-tmp-dir --kubeconfig /nonexistent ${socket:+--cri-socket "$socket"} 2>&1
`

// removePodNetwork removes the interfaces that keep a node's former pod range. With them, a node that joins again and
// gets another range starts no pod.
const removePodNetwork = `for link in cni0 flannel.1 flannel-v6.1; do ip link delete $link 2>/dev/null || true; done
rm -f /run/flannel/subnet.env
`

// resetFailures returns the failures that kubeadm logged without exiting.
func resetFailures(output string) string {
	var failures strings.Builder
	for line := range strings.Lines(output) {
		_, message, _ := strings.Cut(line, "[reset] ")
		if strings.HasPrefix(strings.ToLower(message), "failed to") {
			failures.WriteString("  " + message)
		}
	}
	return failures.String()
}
