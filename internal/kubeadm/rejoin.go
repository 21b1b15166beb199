package kubeadm

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

// clearPredecessor removes what a control plane that was wiped has left in the way of its host's next join.
// The host is bare, so nothing that has its address can be alive.
func (n Node) clearPredecessor(ctx context.Context, found, leader Found) error {
	addresses := slices.DeleteFunc(slices.Clone(found.addresses), func(address string) bool {
		return slices.Contains(leader.addresses, address) // Such as a bridge's, which every host has.
	})
	if leader.etcdPeer != "" {
		err := removeMembers(ctx, n.ControlPlane, func(m member) bool { return m.isAt(addresses) })
		if err != nil {
			return fmt.Errorf("%s cannot join, as etcd must first be without any old member of it: %w\n\n%s",
				n.Host.Name, err, quorumAdvice(n.ControlPlane.Name))
		}
	}
	// The API server takes a while to notice that etcd is back.
	return kube.Retry(ctx, func(error) time.Duration { return time.Minute }, func() error {
		return n.markNotReady(ctx, addresses)
	})
}

func quorumAdvice(survivor string) string {
	return fmt.Sprintf(`etcd needs more than half of its members: start any that are only down. `+
		`If %s is the only control plane left, copy its /var/lib/etcd to a safe place, `+
		`and then make it etcd's only member. There, as root:

  sed -i '/^    - etcd$/a\    - --force-new-cluster' /etc/kubernetes/manifests/etcd.yaml
  until pgrep -f 'etcd [-]-force-new-cluster'; do sleep 1; done; sleep 10
  sed -i '/--force-new-cluster/d' /etc/kubernetes/manifests/etcd.yaml
  while pgrep -f 'etcd [-]-force-new-cluster'; do sleep 1; done

Then apply again`, survivor)
}

const notReady = `{"status": {"conditions": [{"type": "Ready", "status": "Unknown", "reason": "HostWasReset"}]}}`

// markNotReady tells the cluster what it would find out within a minute: kubeadm does not join under the
// name of a Ready Node. The Node is not deleted, so that it keeps its labels and its range for pods.
func (n Node) markNotReady(ctx context.Context, addresses []string) error {
	output, err := administer(ctx, n.ControlPlane, "listing the control planes",
		kubectl+"get nodes --selector node-role.kubernetes.io/control-plane --output json")
	if err != nil {
		return err
	}
	var nodes corev1.NodeList
	if err := json.Unmarshal([]byte(output), &nodes); err != nil {
		return fmt.Errorf("reading the control planes that %s lists: %w", n.ControlPlane.Name, err)
	}
	isOurs := func(address corev1.NodeAddress) bool { return slices.Contains(addresses, address.Address) }
	for _, node := range nodes.Items {
		if !slices.ContainsFunc(node.Status.Addresses, isOurs) {
			continue
		}
		_, err := administer(ctx, n.ControlPlane, "marking "+node.Name+" as not ready",
			kubectl+remote.Script("patch node %s --subresource status --patch %s", node.Name, notReady))
		if err != nil {
			return err
		}
	}
	return nil
}

// detour returns the start of a script that sends the host's own requests for the cluster's endpoint to the
// leader, until the script ends. It is empty if the endpoint answers. kubeadm joins through the endpoint
// alone, and that is often the address of the very host that is to join again.
func (n Node) detour(ctx context.Context, leader Found) (string, error) {
	_, err := run(ctx, n.ControlPlane, "trying the cluster's endpoint",
		"kubectl --kubeconfig "+adminConf+" --request-timeout 10s get --raw /readyz")
	if _, isDown := errors.AsType[*remote.ExitError](err); !isDown {
		return "", err
	}
	name, port := splitEndpoint(leader.endpoint)
	iptables, database := "iptables", "ahostsv4"
	if strings.HasPrefix(leader.server, "[") {
		iptables, database = "ip6tables", "ahostsv6"
	}
	return remote.Script(`iptables=%s database=%s name=%s port=%s server=%s
address=$(getent --no-addrconfig "$database" "$name" 2>/dev/null || getent "$database" "$name")
detour() {
	"$iptables" --wait -t nat "$1" OUTPUT -p tcp -d "${address%%%% *}" --dport "$port" -j DNAT --to "$server"
}
trap 'rm -rf "$scratch"; while detour -D 2>/dev/null; do :; done' EXIT
detour -I
`, iptables, database, name, port, leader.server), nil
}
