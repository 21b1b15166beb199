package kubeadm

import (
	"context"
	"errors"

	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

// Drift compares the host with the node in state, and changes nothing. The facts are empty if the host is no longer
// that node. A cluster that does not answer counts as drift rather than as an error, so that a plan can repair it.
func (n Node) Drift(ctx context.Context, known Identity) (Facts, []string, error) {
	facts, err := inspect(ctx, n.Host)
	switch {
	case err != nil:
		return facts, nil, err
	case !facts.isBare() && !facts.isSameNode(known):
		return Facts{}, []string{n.Host.Name + ": " + facts.describeStranger(known)}, nil
	case !facts.isComplete():
		return Facts{}, []string{n.describeLostNode(ctx, facts, known)}, nil
	}
	virtualIPDrift, err := n.virtualIPDrift(ctx, facts)
	if err != nil {
		return facts, nil, err
	}
	facts, drift, err := n.nodeDrift(ctx, facts)
	return facts, append(virtualIPDrift, drift...), err
}

func (n Node) nodeDrift(ctx context.Context, facts Facts) (Facts, []string, error) {
	live, err := readNode(ctx, n.Host, facts.NodeName)
	switch {
	case errors.Is(err, errNotRegistered):
		return facts, []string{"Node/" + facts.NodeName + ": missing"}, nil
	case remote.IsExitError(err):
		return facts, []string{"Node/" + facts.NodeName + ": its kubelet cannot reach the API server"}, nil
	case err != nil:
		return facts, nil, err
	default:
		facts.NodeAnnotations = live.Annotations
		return facts, n.taintDrift(live), nil
	}
}

// describeLostNode returns the drift line for a host that is no longer a complete node. It returns no error,
// because an error during the refresh would also block a destroy.
func (n Node) describeLostNode(ctx context.Context, facts Facts, known Identity) string {
	line := n.Host.Name + ": not a node"
	if facts.MachineID != known.MachineID {
		line += " (its machine ID has changed)"
	}
	if n.Init == nil || (facts.hasKubeletConf && !facts.isRestoring()) {
		return line + ", or only partly set up"
	}
	survivor, err := n.findSurvivor(ctx, facts, known.CACertHash)
	switch {
	case survivor != nil:
		return line + ", so the apply joins it again to its cluster, which is still running on " + survivor.Name
	case err != nil:
		return line + ", and its cluster may still be running on a host that cannot be reached"
	default:
		return line + ", so the apply " + n.describeNewCluster(facts)
	}
}
