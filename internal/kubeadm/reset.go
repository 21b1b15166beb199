package kubeadm

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

// Release leaves the node running, and lets a later create have it.
func (n Node) Release(ctx context.Context, known Identity) {
	ctx = remote.Briefly(ctx)
	found, err := inspect(ctx, n.Host)
	switch {
	case err != nil:
	case found.isAnotherMachine(known):
		n.warn("%s is another machine than the one that was set up. If the node %s runs elsewhere, it stays "+
			"marked as this resource's, and another must import it.", n.Host.Name, known.Name)
	case found.Owner == known.Owner && found.isOwned():
		mark := claim{owner: known.Owner, previous: known.Owner}
		_, err = run(ctx, n.Host, "marking the node as kept", lockNode+mark.write(stateKept))
	}
	if err != nil {
		n.warn("%s stays marked as this resource's, so another must import it: %v", n.Host.Name, err)
	}
}

// mayReset reports whether the host is the node that was set up. If not, a warning or an error says what is left.
func mayReset(hostName string, found Found, known Identity) (ok bool, warning string, err error) {
	isBare := !found.isNode && !found.unfinished()
	switch {
	case isBare && found.isAnotherMachine(known):
		return false, fmt.Sprintf("%s was not reset, as it is another machine than the one that was set up. "+
			"Unless that was rebuilt, the node %s still runs elsewhere: run `kubeadm reset` there.",
			hostName, known.Name), nil
	case isBare:
		return false, fmt.Sprintf("%s was no longer a node. If its cluster lives on, delete the Node %s "+
			"and any etcd member of that name.", hostName, known.Name), nil
	case found.isAnotherMachine(known):
		return false, "", fmt.Errorf("%s was not reset, as it is another machine than the one that was set up, "+
			"and is the node %s. Check its address. If the node %s is dead, set gone = true on the host",
			hostName, found.Name, known.Name)
	case found.Owner != known.Owner:
		return false, hostName + " was not reset, as it is not a node that this resource set up.", nil
	default:
		return true, "", nil
	}
}

// Reset takes the node out of its cluster and wipes it, if it is the one that was set up.
func (n Node) Reset(ctx context.Context, known Identity) error {
	found, err := inspect(ctx, n.Host)
	if err != nil {
		return err
	}
	ok, warning, err := mayReset(n.Host.Name, found, known)
	if warning != "" {
		n.warn("%s", warning)
	}
	if !ok {
		return err
	}
	// Other control planes that do not depend on this one may be about to take their turn.
	return kube.Retry(ctx, tolerating(errNotLast, 5*time.Second), func() error {
		endTurn, err := takeTurn(ctx, found.isControlPlane)
		if err != nil {
			return err
		}
		defer endTurn()
		return n.reset(ctx, found)
	})
}

func (n Node) reset(ctx context.Context, found Found) error {
	admin, err := n.leave(ctx, found)
	if err != nil {
		return fmt.Errorf("%s was not reset: %w\n\nIf the cluster is dead for good, or its pods no longer matter, "+
			"run `kubeadm reset --force` on %[1]s and try again. To leave the node running instead, "+
			`apply on_destroy = "keep"`, n.Host.Name, err)
	}
	output, err := run(ctx, n.Host, "kubeadm reset", resetScript)
	if err != nil {
		return err
	}
	if failures := resetFailures(output); failures != "" {
		n.warn("kubeadm reset did not finish all of its work on %s:\n%s", n.Host.Name, failures)
	}
	if admin == nil {
		return nil
	}
	_, err = administer(ctx, admin, "deleting the Node "+found.Name,
		kubectl+remote.Script("delete node %s --ignore-not-found --wait=false", found.Name))
	if err != nil {
		n.warn("%s was reset, but its Node is left. Run `kubectl delete node %s`: %v", n.Host.Name, found.Name, err)
	}
	return nil
}

// resetScript gives kubeadm no kubeconfig, as it would wait minutes for an etcd that the node has left.
// So it must name the runtime's socket, which kubeadm would read from the cluster.
const resetScript = `dir=/var/lib/kubelet
socket=$(grep -hos 'unix://[^" ]*' $dir/instance-config.yaml $dir/kubeadm-flags.env | head -n 1)
kubeadm reset --force --kubeconfig /nonexistent ${socket:+--cri-socket "$socket"} 2>&1`

// resetFailures returns the lines in which kubeadm says that it went on despite a failure.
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
