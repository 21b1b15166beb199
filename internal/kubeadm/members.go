package kubeadm

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/kubewright/terraform-provider-kubewright/internal/parallel"
	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

// This file is what the package rollout needs to change the nodes of a running cluster.

// Member is a host that is a complete node. Its versions have no v.
type Member struct {
	Host *remote.Host
	Identity
	IsControlPlane bool
	KubeletVersion string
	// KubeadmVersion is newer than the others once an upgrade is staged.
	KubeadmVersion string
	// APIServerVersion and LocalEndpoint, which is host:port, are empty on a worker.
	APIServerVersion string
	LocalEndpoint    string
	// HasEtcd is false on a worker, and if the cluster's etcd is external.
	HasEtcd bool
}

// ErrNotMember says that a host is not, or no longer, the node that was asked for.
var ErrNotMember = errors.New("the host is not this node")

// InspectMember returns ErrNotMember unless the host is the known node.
func InspectMember(ctx context.Context, h *remote.Host, known Identity) (Member, error) {
	facts, err := inspect(ctx, h)
	if err == nil && (!facts.isComplete() || !facts.isSameNode(known)) {
		err = ErrNotMember
	}
	return facts.asMember(h), err
}

func (f Facts) asMember(h *remote.Host) Member {
	return Member{
		Host:             h,
		Identity:         f.Identity,
		IsControlPlane:   f.isControlPlane,
		KubeletVersion:   f.KubeletVersion,
		KubeadmVersion:   strings.TrimPrefix(f.kubeadmVersion, "v"),
		APIServerVersion: f.apiServerVersion,
		LocalEndpoint:    f.localEndpoint,
		HasEtcd:          f.etcdPeerURL != "",
	}
}

// FindMembers returns the hosts that answer and are nodes of a cluster, once each and sorted by node name.
func FindMembers(ctx context.Context, hosts []*remote.Host, caCertHash string) []Member {
	ctx = remote.WithShortConnectTimeout(ctx)
	members, _ := parallel.FlatMap(hosts, func(h *remote.Host) ([]Member, error) {
		// A jump host or an unrelated host may not allow sudo, so it is not asked for it.
		probe := remote.Command{Title: "looking for a node", Script: "[ -d /etc/kubernetes ]"}
		if mayBeNode, _ := h.Test(ctx, probe); !mayBeNode {
			return nil, nil
		}
		if facts, err := inspect(ctx, h); err == nil && facts.isComplete() && facts.isInCluster(caCertHash) {
			return []Member{facts.asMember(h)}, nil
		}
		return nil, nil
	})
	slices.SortStableFunc(members, func(a, b Member) int { return strings.Compare(a.NodeName, b.NodeName) })
	return slices.CompactFunc(members, func(a, b Member) bool { return a.NodeName == b.NodeName })
}

// Run runs a script as root, with a directory in $scratch. It waits for any script of a killed apply that changes the
// node.
func (m Member) Run(ctx context.Context, title, script string, secrets ...string) (string, error) {
	return runAsRoot(ctx, m.Host, title, lockNode+withScratchDir+script, secrets...)
}

// RunAsAdmin runs a script on a control plane. In it, kubectl and the kubeconfig $admin use the host's own API server.
func (m Member) RunAsAdmin(ctx context.Context, title, script string, secrets ...string) (string, error) {
	return runAsAdmin(ctx, m.Host, title, "kubectl() { command "+kubectl+`"$@"; }`+"\n"+script, secrets...)
}

// NodeAnnotations needs no access to a control plane's host.
func (m Member) NodeAnnotations(ctx context.Context) (map[string]string, error) {
	var annotations map[string]string
	err := retry(ctx, registrationTimeout, func() error {
		live, err := readNode(ctx, m.Host, m.NodeName)
		if err == nil {
			annotations = live.Annotations
		}
		return err
	})
	return annotations, err
}

// UnhealthyEtcdMembers returns the names of the etcd members that do not answer a control plane, or have no leader.
func (m Member) UnhealthyEtcdMembers(ctx context.Context) (names []string, _ error) {
	members, err := unhealthyEtcdMembers(ctx, m.Host)
	for _, member := range members {
		names = append(names, member.Name)
	}
	return names, err
}

// HoldMembership keeps control planes from joining or leaving until release is called.
func HoldMembership(ctx context.Context) (release func(), _ error) { return lockMembership(ctx, false) }
