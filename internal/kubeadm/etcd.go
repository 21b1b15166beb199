package kubeadm

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

// member is one of etcd's.
type member struct {
	ID, Name string
	PeerURLs []string
}

// isAt reports whether the member has one of the addresses.
func (m member) isAt(addresses []string) bool {
	return slices.ContainsFunc(m.PeerURLs, func(text string) bool {
		parsed, err := url.Parse(text)
		return err == nil && slices.Contains(addresses, parsed.Hostname())
	})
}

// callEtcd posts to the JSON API of the host's own etcd. It uses kubectl, as a node has no etcdctl.
func callEtcd(ctx context.Context, h *remote.Host, title, path, body string) (string, error) {
	return run(ctx, h, title, remote.Script(`cd /etc/kubernetes/pki/etcd
server=$(sed -n 's/.*--advertise-client-urls=//p' /etc/kubernetes/manifests/etcd.yaml | cut -d, -f1)
printf %%s %s | kubectl --kubeconfig /dev/null --server "$server" --request-timeout 10s --certificate-authority ca.crt \
	--client-certificate healthcheck-client.crt --client-key healthcheck-client.key create --raw %s --filename -`,
		body, path))
}

// listMembers needs no quorum.
func listMembers(ctx context.Context, h *remote.Host) ([]member, error) {
	output, err := callEtcd(ctx, h, "listing etcd's members", "/v3/cluster/member/list", "{}")
	if err != nil {
		return nil, err
	}
	var list struct{ Members []member }
	err = json.Unmarshal([]byte(output), &list)
	if err != nil || len(list.Members) == 0 {
		return nil, fmt.Errorf("etcd on %s gave no list of members: %.200q", h.Name, output)
	}
	return list.Members, nil
}

// etcdTimeout allows for an election, and for etcd's refusal of a change just after another.
const etcdTimeout = 20 * time.Second

// removeMembers removes those that match, through the host's etcd. That refuses if it would lose its quorum.
func removeMembers(ctx context.Context, h *remote.Host, matches func(member) bool) error {
	return kube.Retry(ctx, func(error) time.Duration { return etcdTimeout }, func() error {
		members, err := listMembers(ctx, h)
		if err != nil {
			return err
		}
		for _, m := range members {
			if !matches(m) {
				continue
			}
			body := fmt.Sprintf(`{"ID": %q}`, m.ID)
			_, err := callEtcd(ctx, h, "removing the etcd member "+m.Name, "/v3/cluster/member/remove", body)
			if err != nil {
				return err
			}
		}
		return nil
	})
}
