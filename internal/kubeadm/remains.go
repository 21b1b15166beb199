package kubeadm

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

// This file removes the etcd member and the Node of a host that was wiped or lost, and so could not leave.

// removeIfWiped removes what a cluster still has of a node whose host is now bare.
func (n Node) removeIfWiped(ctx context.Context, facts Facts, known Identity) {
	remove := n.removeRemains
	if facts.isAnotherMachine(known) { // The host's address may have changed while the node lives on.
		remove = n.removeIfDead
	}
	n.warnOfRemains(known, remove(ctx, known))
}

func (n Node) warnOfRemains(known Identity, err error) {
	if err != nil {
		n.warn("The cluster may still have the Node %s, and an etcd member with that name. Remove them by hand: %v",
			known.NodeName, err)
	}
}

var errAlive = errors.New("is still running")

// silenceTimeout is longer than the control plane needs to notice that a kubelet has stopped.
const silenceTimeout = 2 * time.Minute

// removeIfDead is removeRemains for a node that is only said to be lost. It leaves a node that still runs alone.
func (n Node) removeIfDead(ctx context.Context, known Identity) error {
	return n.throughSurvivor(ctx, known, func(controlPlane *remote.Host) error {
		wasMember, err := removeDeadEtcdMember(ctx, controlPlane, known.NodeName)
		if err == nil && !wasMember {
			err = retryOn(ctx, errAlive, silenceTimeout, func() error { return checkSilent(ctx, controlPlane, known) })
		}
		if err != nil {
			return err
		}
		return deleteNodeOf(ctx, controlPlane, known)
	})
}

// removeRemains removes the etcd member and the Node of a node that has stopped for good.
func (n Node) removeRemains(ctx context.Context, known Identity) error {
	return n.throughSurvivor(ctx, known, func(controlPlane *remote.Host) error {
		if _, err := removeDeadEtcdMember(ctx, controlPlane, known.NodeName); err != nil {
			return err
		}
		return deleteNodeOf(ctx, controlPlane, known)
	})
}

// throughSurvivor calls remove with another control plane of the node's cluster, if the cluster has one.
func (n Node) throughSurvivor(ctx context.Context, known Identity, remove func(*remote.Host) error) error {
	if known.NodeName == "" || known.CACertHash == "" {
		return nil
	}
	controlPlane, err := n.findOtherControlPlane(ctx, Facts{Identity: known})
	if controlPlane == nil {
		n.warnOfRemains(known, err)
		return nil
	}
	err = remove(controlPlane)
	if errors.Is(err, errAlive) {
		n.warn("%v, so it was left in its cluster.", err)
		return nil
	}
	return err
}

// getNode returns nil if the cluster has no Node of the known machine. A new machine may have taken the name.
func getNode(ctx context.Context, controlPlane *remote.Host, known Identity) (*corev1.Node, error) {
	var output string
	// The API server takes a while to notice that etcd has changed.
	err := retry(ctx, etcdTimeout, func() (err error) {
		output, err = runAsAdmin(ctx, controlPlane, "reading the Node "+known.NodeName,
			kubectl+remote.Script("get node %s --ignore-not-found --output json", known.NodeName))
		return err
	})
	if err != nil || output == "" {
		return nil, err
	}
	node, err := decodeNode(known.NodeName, output)
	if err != nil {
		return nil, err
	}
	if isReady(node) && node.Status.NodeInfo.MachineID != known.MachineID {
		return nil, nil
	}
	return node, nil
}

func isReady(node *corev1.Node) bool {
	return slices.ContainsFunc(node.Status.Conditions, func(condition corev1.NodeCondition) bool {
		return condition.Type == corev1.NodeReady && condition.Status == corev1.ConditionTrue
	})
}

func checkSilent(ctx context.Context, controlPlane *remote.Host, known Identity) error {
	node, err := getNode(ctx, controlPlane, known)
	if node != nil && isReady(node) {
		return fmt.Errorf("the node %s %w", known.NodeName, errAlive)
	}
	return err
}

func deleteNodeOf(ctx context.Context, controlPlane *remote.Host, known Identity) error {
	node, err := getNode(ctx, controlPlane, known)
	if node == nil {
		return err
	}
	return deleteNode(ctx, controlPlane, known.NodeName)
}

func deleteNode(ctx context.Context, controlPlane *remote.Host, name string) error {
	_, err := runAsAdmin(ctx, controlPlane, "deleting the Node "+name,
		kubectl+remote.Script("delete node %s --ignore-not-found --wait=false", name))
	return err
}
