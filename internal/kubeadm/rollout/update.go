package rollout

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kubewright/terraform-provider-kubewright/internal/kubeadm"
	"github.com/kubewright/terraform-provider-kubewright/internal/kubeadm/vmdrain"
	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

// update is one step on one node.
type update struct {
	step step
	// prepare runs in the node's turn, so it sees what earlier turns have done. It returns nil if nothing is left to
	// do.
	prepare func(context.Context, kubeadm.Member, node) (*work, error)
}

type work struct {
	drains bool
	run    func(context.Context) error
}

// undoneError is the failure of work that has left its node as it was, and healthy.
type undoneError struct{ error }

func (e undoneError) Unwrap() error { return e.error }

// update takes a node through a step: it waits for the node's turn, drains it if necessary, and puts it back.
func (r *rollout) update(ctx context.Context, name string, u update) error {
	atOnce := r.MaxUnavailable
	if m, _ := r.find(ctx, name); m.IsControlPlane {
		atOnce = 1
	}
	return r.turns.take(ctx, name, atOnce, func() error {
		release, err := kubeadm.HoldMembership(ctx)
		if err != nil {
			return err
		}
		defer release()
		return r.updateInTurn(ctx, name, u)
	})
}

func (r *rollout) updateInTurn(ctx context.Context, name string, u update) error {
	m, err := r.member(ctx, name)
	if err != nil {
		return err
	}
	nodes, err := r.listNodes(ctx)
	if err != nil {
		return err
	}
	n, err := nodeNamed(nodes, name)
	if err != nil {
		return err
	}
	w, err := u.prepare(ctx, m, n)
	if w == nil || err != nil {
		return err
	}
	if w.drains {
		r.waitForClients(ctx)
	}
	if err := r.waitUntilItMayGoDown(ctx, m, n); err != nil {
		return fmt.Errorf("%s was left as it is: %w", name, err)
	}
	ctx, cancel := context.WithTimeout(ctx, r.Timeout+r.DrainTimeout)
	defer cancel()
	// The pods of a cluster's only node have nowhere to go, and a PodDisruptionBudget would never let them.
	drains := w.drains && len(nodes) > 1
	if drains {
		if err := r.checkVMsArePlanned(ctx, name); err != nil {
			return fmt.Errorf("%s was left as it is: %w", name, err)
		}
	}
	if m.IsControlPlane && len(r.controlPlanes(ctx)) > 1 {
		defer r.noteControlPlaneRestart()
	}
	mark := nodePatch{annotations: map[string]any{stepAnnotation: u.step}}
	if drains && !n.isCordoned {
		mark.annotations[cordonAnnotation] = "true"
		mark.unschedulable = new(true)
		n.isOurCordon = true
	}
	if err := r.patchNode(ctx, name, mark); err != nil {
		return err
	}
	if drains {
		err = r.drain(ctx, name)
		if err != nil && n.step == "" {
			err = undoneError{err}
		}
	}
	if err == nil {
		err = w.run(ctx)
	}
	if _, isUndone := errors.AsType[undoneError](err); err != nil && !isUndone {
		return fmt.Errorf("%w\n\nNo other node is touched. Fix the cause, and the next apply goes on with %s", err,
			name)
	}
	return errors.Join(err, r.putBack(ctx, n))
}

// downTimeout allows for a node that is not ready for only a moment.
const downTimeout = time.Minute

func (r *rollout) waitUntilItMayGoDown(ctx context.Context, m kubeadm.Member, n node) error {
	if r.lease.isLost.Load() {
		return errLeaseHeld
	}
	if m.HasEtcd && (n.step == "" || !isOwnEtcdDown(ctx, m)) { // The interrupted step may be why it is down.
		if err := poll(ctx, downTimeout, func() error { return checkEtcd(ctx, m) }); err != nil {
			return err
		}
	}
	for {
		isBusy := false
		err := poll(ctx, downTimeout, func() error {
			nodes, err := r.listNodes(ctx)
			if err = errors.Join(err, r.turns.checkNoneFailed(n.name)); err != nil {
				isBusy = false
				return finalError{err}
			}
			var ok bool
			var down []string
			ok, down, isBusy = r.turns.activate(n.name, nodes, r.MaxUnavailable)
			if ok {
				return nil
			}
			return fmt.Errorf("max_unavailable is %d, and these nodes are down already: %s. Repair or remove them, "+
				"or raise max_unavailable", r.MaxUnavailable, strings.Join(down, ", "))
		})
		if err == nil || !isBusy || ctx.Err() != nil {
			return err
		}
	}
}

func isOwnEtcdDown(ctx context.Context, m kubeadm.Member) bool {
	unhealthy, err := m.UnhealthyEtcdMembers(ctx)
	return err != nil || slices.Contains(unhealthy, m.NodeName)
}

func checkEtcd(ctx context.Context, m kubeadm.Member) error {
	unhealthy, err := m.UnhealthyEtcdMembers(ctx)
	if err == nil && len(unhealthy) > 0 {
		return fmt.Errorf("etcd could lose its quorum, because these members are not healthy: %s. Repair or remove "+
			"them first", strings.Join(unhealthy, ", "))
	}
	return err
}

// staysLabel is on the pods that a drain leaves running. No controller would create them again.
const staysLabel = "kubewright.io/not-drained"

const podsWithoutController = `{{range .items}}{{$controlled := false}}` +
	`{{range .metadata.ownerReferences}}{{if .controller}}{{$controlled = true}}{{end}}{{end}}` +
	`{{if not $controlled}}{{.metadata.namespace}} {{.metadata.name}}{{"\n"}}{{end}}{{end}}`

func (r *rollout) drain(ctx context.Context, name string) error {
	if err := vmdrain.Prepare(ctx, r.kubectl, name); err != nil {
		return fmt.Errorf("%s was not drained: %w", name, err)
	}
	script := remote.Script(`node=%s label=%s timeout=%s template=%s
pods=$(kubectl get pods --all-namespaces --field-selector "spec.nodeName=$node" -o go-template --template "$template")
echo "$pods" | while read -r namespace pod; do
	[ -z "$pod" ] || kubectl label pod "$pod" --namespace "$namespace" --overwrite "$label=true"
done
kubectl drain "$node" --pod-selector "!$label" --ignore-daemonsets --delete-emptydir-data \
	--skip-wait-for-delete-timeout 60 --timeout "$timeout"`,
		name, staysLabel, r.DrainTimeout.String(), podsWithoutController)
	if _, err := r.kubectl(ctx, "draining "+name, script); err != nil {
		return fmt.Errorf("%w\n\nMake sure that its pods can be evicted and can run elsewhere, or raise drain_timeout",
			err)
	}
	return nil
}

// putBack ends a node's step, and lifts the cordon if it is ours.
func (r *rollout) putBack(ctx context.Context, n node) error {
	ctx, cancel := cleanupContext(ctx)
	defer cancel()
	patch := nodePatch{annotations: map[string]any{stepAnnotation: nil, cordonAnnotation: nil}}
	if n.isOurCordon {
		patch.unschedulable = new(false)
	}
	unlabel := remote.Script("kubectl label pods --all-namespaces --field-selector %s --selector %s %s\n",
		"spec.nodeName="+n.name, staysLabel, staysLabel+"-")
	_, err := r.kubectl(ctx, "putting "+n.name+" back", unlabel+patch.script(n.name))
	return err
}
