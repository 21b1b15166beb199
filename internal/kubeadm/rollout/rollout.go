// Package rollout changes a running kubeadm cluster, a few nodes at a time: its version, its settings and its
// certificates.
//
// Terraform cannot order the instances of a resource, and may start only some of them, so no node waits for another
// resource. It takes a turn, and first does whatever must come before it. What remains to be done is recorded on the
// Nodes and the hosts, so that any later apply can go on.
package rollout

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/kubewright/terraform-provider-kubewright/internal/host"
	"github.com/kubewright/terraform-provider-kubewright/internal/kubeadm"
)

// Change is what one resource asks for.
type Change struct {
	kubeadm.Node
	Identity kubeadm.Identity
	// Before are the settings in state. They equal the node's own if state has none.
	Before kubeadm.Settings
	// Version may lack the patch number. It is empty to keep the node's version.
	Version string
	// RenewBefore is how long before they expire certificates are renewed. Expired ones always are.
	RenewBefore time.Duration
	// Outlook is the one that the plan was made from.
	Outlook Outlook
	Limits
}

// Limits bound the disruption.
type Limits struct {
	// MaxUnavailable is how many nodes may be down at once. Only workers are updated together.
	MaxUnavailable int
	DrainTimeout   time.Duration
	// Timeout is for the update of one node. It leaves out the drain, and the wait for the node's turn.
	Timeout time.Duration
}

// rollout is a Change that is being applied.
type rollout struct {
	Change
	*cluster
	self kubeadm.Member
}

func (c Change) start(ctx context.Context) (*rollout, error) {
	self, err := kubeadm.InspectMember(ctx, c.Host, c.Identity)
	if err != nil {
		return nil, err
	}
	return &rollout{Change: c, cluster: clusterOf(self.CACertHash, c.Node), self: self}, nil
}

func (r *rollout) warn(format string, args ...any) {
	if r.Warn != nil {
		r.Warn(fmt.Sprintf(format, args...))
	}
}

// Repair makes a node reach its cluster again if expired certificates, or a change of settings that was interrupted,
// keep it from that. It does nothing if the host is not the node.
func Repair(ctx context.Context, change Change) error {
	r, err := change.start(ctx)
	if errors.Is(err, kubeadm.ErrNotMember) {
		return nil
	}
	if err != nil {
		return err
	}
	if err := r.repairControlPlanes(ctx); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, r.Timeout)
	defer cancel()
	return r.bootstrapKubeletIfExpired(ctx)
}

// repairControlPlanes repairs all of them, because one alone may have no quorum. It cannot take the Lease, for which
// the cluster must work.
func (r *rollout) repairControlPlanes(ctx context.Context) error {
	return r.once("repair", func() error {
		ctx, cancel := context.WithTimeout(ctx, r.Timeout)
		defer cancel()
		controlPlanes := r.controlPlanes(ctx)
		if err := r.renewExpired(ctx, controlPlanes); err != nil {
			return err
		}
		return r.undoIfNoAPIServer(ctx, controlPlanes)
	})
}

// Apply brings a registered node to the version and the settings, and renews its certificates if that is due.
// Only the change's Timeout limits it, so the context needs no deadline.
func Apply(ctx context.Context, change Change) error {
	r, err := change.start(ctx)
	if err != nil {
		return err
	}
	status, err := Inspect(ctx, r.Host)
	if err != nil {
		return err
	}
	if err := r.recordPatches(ctx, status); err != nil {
		return err
	}
	if hasWork, err := r.hasWork(ctx, status); !hasWork || err != nil {
		return err
	}
	if r.needsUpgrade(r.self) {
		if err := r.checkUpgrade(status); err != nil {
			return err
		}
	}
	release, err := r.holdLease(ctx, r.Timeout)
	if err != nil {
		return err
	}
	defer release()
	for _, step := range []func(context.Context) error{
		r.finishInterrupted, r.upgrade, r.changeClusterSettings, r.catchUp, r.renewIfDue,
	} {
		if err := step(ctx); err != nil {
			return explainInterrupt(ctx, err)
		}
	}
	return nil
}

var errInterrupted = errors.New("the apply was interrupted. The next apply goes on from where it stopped, and lifts " +
	"any cordon that this one has left")

// explainInterrupt drops the error of whatever an interrupt cut short, which would suggest a fault of the cluster.
func explainInterrupt(ctx context.Context, err error) error {
	if errors.Is(ctx.Err(), context.Canceled) {
		return errInterrupted
	}
	return err
}

// hasWork uses only the node's own host, so that a node with nothing to do needs no access to a control plane's.
func (r *rollout) hasWork(ctx context.Context, status Status) (bool, error) {
	if r.needsUpgrade(r.self) || HasChanges(r.Before, r.Settings) ||
		status.needsRenewal(r.RenewBefore) || len(status.unfinishedWork(r.Settings)) > 0 {
		return true, nil
	}
	annotations, err := r.self.NodeAnnotations(ctx)
	return len(unfinishedWorkOfNode(annotations)) > 0, err
}

func (r *rollout) needsUpgrade(m kubeadm.Member) bool {
	hasOldAPIServer := m.APIServerVersion != "" && r.isBehind(m.APIServerVersion)
	return r.Version != "" && (hasOldAPIServer || !host.MatchesVersion(r.Version, m.KubeletVersion))
}

// finishInterrupted finishes the nodes that an earlier apply left in the middle of a step, before any other starts.
func (r *rollout) finishInterrupted(ctx context.Context) error {
	return r.once("finish", func() error {
		nodes, err := r.listNodes(ctx)
		if err != nil {
			return err
		}
		for _, n := range nodes {
			if _, isKnown := r.find(ctx, n.name); n.step == "" || !isKnown { // An unknown node stays unavailable.
				continue
			}
			steps := map[step]func(context.Context, string) error{
				upgradingControlPlane: r.upgradeControlPlane,
				upgradingKubelet:      r.upgradeKubelet,
				reconfiguring:         r.undoInterrupted,
				renewing:              r.renew,
			}
			if steps[n.step] == nil {
				return fmt.Errorf("the Node %s has the annotation %s=%s, which this version of the provider does not "+
					"know. Finish that change with the version that began it", n.name, stepAnnotation, n.step)
			}
			if err := steps[n.step](ctx, n.name); err != nil {
				return err
			}
		}
		return nil
	})
}
