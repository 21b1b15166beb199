package kubeadm

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

// etcdTimeout allows for a leader election, and for etcd rejecting a membership change shortly after another.
const etcdTimeout = 20 * time.Second

type etcdMember struct {
	ID       string
	Name     string
	PeerURLs []string
	// ClientURLs is empty if the member has never started.
	ClientURLs []string
}

func (m etcdMember) hasAnyAddress(addresses []string) bool {
	return slices.ContainsFunc(m.PeerURLs, func(peerURL string) bool {
		parsed, err := url.Parse(peerURL)
		return err == nil && slices.Contains(addresses, parsed.Hostname())
	})
}

func (m etcdMember) isAmong(members []etcdMember) bool {
	return slices.ContainsFunc(members, func(other etcdMember) bool { return other.ID == m.ID })
}

// String names a member even if it has never started, and so has no name.
func (m etcdMember) String() string { return cmp.Or(m.Name, strings.Join(m.PeerURLs, ", ")) }

// etcdClient starts a script by defining a function that takes a member's URL and kubectl's arguments. It uses kubectl
// as the HTTP client, because a node has no etcdctl.
const etcdClient = `cd /etc/kubernetes/pki/etcd
etcd_request() {
	kubectl --kubeconfig /dev/null --request-timeout 10s --certificate-authority ca.crt \
		--client-certificate healthcheck-client.crt --client-key healthcheck-client.key --server "$@"
}
`

func etcdHealthScript(clientURL string) string {
	return etcdClient + remote.Script("etcd_request %s get --raw /health", clientURL)
}

// callEtcd posts to the JSON API of the host's own etcd.
func callEtcd(ctx context.Context, h *remote.Host, title, path, body string) (string, error) {
	return runAsRoot(ctx, h, title, etcdClient+remote.Script(
		`server=$(sed -n 's/.*--advertise-client-urls=//p' /etc/kubernetes/manifests/etcd.yaml | cut -d, -f1)
printf %%s %s | etcd_request "$server" create --raw %s --filename -`, body, path))
}

// unhealthyEtcdMembers returns the members that do not answer the host, or that have no leader.
func unhealthyEtcdMembers(ctx context.Context, h *remote.Host) (unhealthy []etcdMember, _ error) {
	members, err := listEtcdMembers(ctx, h)
	for _, member := range members {
		if len(member.ClientURLs) == 0 {
			unhealthy = append(unhealthy, member)
			continue
		}
		_, err := runAsRoot(ctx, h, "checking the etcd member "+member.Name, etcdHealthScript(member.ClientURLs[0]))
		if remote.IsExitError(err) {
			unhealthy = append(unhealthy, member)
		} else if err != nil {
			return nil, err
		}
	}
	return unhealthy, err
}

// listEtcdMembers works even if etcd has lost its quorum.
func listEtcdMembers(ctx context.Context, h *remote.Host) ([]etcdMember, error) {
	output, err := callEtcd(ctx, h, "listing etcd's members", "/v3/cluster/member/list", "{}")
	if err != nil {
		return nil, err
	}
	var list struct{ Members []etcdMember }
	err = json.Unmarshal([]byte(output), &list)
	if err != nil || len(list.Members) == 0 {
		return nil, fmt.Errorf("listing etcd's members on %s: unexpected response %.200q", h.Name, output)
	}
	return list.Members, nil
}

// removeEtcdMembers removes the matching members through the host's etcd, which rejects a removal that would lose
// its quorum.
func removeEtcdMembers(ctx context.Context, h *remote.Host, matches func(etcdMember) bool) error {
	return retry(ctx, etcdTimeout, func() error {
		members, err := listEtcdMembers(ctx, h)
		if err != nil {
			return err
		}
		for _, member := range members {
			if !matches(member) {
				continue
			}
			body := fmt.Sprintf(`{"ID": %q}`, member.ID)
			_, err := callEtcd(ctx, h, "removing the etcd member "+member.Name, "/v3/cluster/member/remove", body)
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// removeDeadEtcdMember removes the member of a node, and reports whether it had one. It returns errAlive if that
// member is healthy.
func removeDeadEtcdMember(ctx context.Context, h *remote.Host, nodeName string) (wasMember bool, _ error) {
	facts, err := inspect(ctx, h)
	if err != nil || facts.etcdPeerURL == "" {
		return false, err
	}
	isNode := func(member etcdMember) bool { return member.Name == nodeName }
	members, err := listEtcdMembers(ctx, h)
	if err != nil || !slices.ContainsFunc(members, isNode) {
		return false, err
	}
	down, err := unhealthyEtcdMembers(ctx, h)
	if err != nil {
		return true, err
	}
	if !slices.ContainsFunc(down, isNode) {
		return true, fmt.Errorf("the etcd member %s %w", nodeName, errAlive)
	}
	isDead := func(member etcdMember) bool { return isNode(member) && member.isAmong(down) }
	if err := removeEtcdMembers(ctx, h, isDead); err != nil {
		return true, fmt.Errorf("%w\n\n%s", err, quorumAdvice(h.Name))
	}
	return true, nil
}

const exclusiveWeight = 1 << 20

// membership is a readers-writer lock whose wait can be cancelled.
var membership = semaphore.NewWeighted(exclusiveWeight)

// lockMembership lets only one control plane at a time join or leave, as etcd requires. Workers can leave
// concurrently with each other, but not with a control plane, which they may need for their drain.
func lockMembership(ctx context.Context, isControlPlane bool) (unlock func(), err error) {
	weight := int64(1)
	if isControlPlane {
		weight = exclusiveWeight
	}
	if err := membership.Acquire(ctx, weight); err != nil {
		return nil, fmt.Errorf("waiting for another node to join or leave: %w", err)
	}
	return func() { membership.Release(weight) }, nil
}
