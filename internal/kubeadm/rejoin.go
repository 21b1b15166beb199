package kubeadm

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

// prepareControlPlaneJoin lets a former control plane join again after its host was wiped. It returns shell commands to
// run at the start of each kubeadm script.
func (n Node) prepareControlPlaneJoin(ctx context.Context, facts, controlPlane Facts) (string, error) {
	if facts.isBare() {
		if err := n.removeStaleMembership(ctx, facts, controlPlane); err != nil {
			return "", err
		}
	}
	return n.redirectEndpointScript(ctx, controlPlane)
}

// removeStaleMembership removes any etcd member that has one of the host's addresses, and marks any such Node as not
// ready. The host must not be a node (see isBare), so that the old etcd and kubelet cannot still be running.
func (n Node) removeStaleMembership(ctx context.Context, facts, controlPlane Facts) error {
	// An address that both hosts have, such as docker0's, identifies neither.
	isShared := func(address string) bool { return slices.Contains(controlPlane.addresses, address) }
	addresses := slices.DeleteFunc(slices.Clone(facts.addresses), isShared)
	if controlPlane.etcdPeerURL != "" {
		isStale := func(member etcdMember) bool { return member.hasAnyAddress(addresses) }
		if err := removeEtcdMembers(ctx, n.ControlPlane, isStale); err != nil {
			return fmt.Errorf("%s cannot join, because the provider tried to find and remove any old etcd member "+
				"with its address, and failed: %w\n\n%s",
				n.Host.Name, err, quorumAdvice(n.ControlPlane.Name))
		}
	}
	// The API server takes a while to notice that etcd has a quorum again.
	return retry(ctx, time.Minute, func() error { return n.setNotReady(ctx, addresses) })
}

func quorumAdvice(survivor string) string {
	return fmt.Sprintf(`etcd needs more than half of its members, so start any that are only stopped. `+
		`If %s is the only control plane left, back up its /var/lib/etcd, `+
		`and then make it etcd's only member. Run this there as root:

  sed -i '/^    - etcd$/a\    - --force-new-cluster' /etc/kubernetes/manifests/etcd.yaml
  until pgrep -f 'etcd [-]-force-new-cluster'; do sleep 1; done; sleep 10
  sed -i '/--force-new-cluster/d' /etc/kubernetes/manifests/etcd.yaml
  while pgrep -f 'etcd [-]-force-new-cluster'; do sleep 1; done

Then apply again`, survivor)
}

const notReadyPatch = `{"status": {"conditions": [{"type": "Ready", "status": "Unknown", "reason": "HostWasReset"}]}}`

// setNotReady marks the control plane Nodes with these addresses as not ready, without waiting for the node controller.
// kubeadm does not join under the name of a Ready Node, and deleting the Node would lose its labels and its pod CIDR.
func (n Node) setNotReady(ctx context.Context, addresses []string) error {
	output, err := runAsAdmin(ctx, n.ControlPlane, "listing the control planes",
		kubectl+"get nodes --selector node-role.kubernetes.io/control-plane --output json")
	if err != nil {
		return err
	}
	var nodes corev1.NodeList
	if err := json.Unmarshal([]byte(output), &nodes); err != nil {
		return fmt.Errorf("decoding the Nodes from %s: %w", n.ControlPlane.Name, err)
	}
	matches := func(address corev1.NodeAddress) bool { return slices.Contains(addresses, address.Address) }
	for _, node := range nodes.Items {
		if !slices.ContainsFunc(node.Status.Addresses, matches) {
			continue
		}
		_, err := runAsAdmin(ctx, n.ControlPlane, "setting the Node "+node.Name+" to not ready",
			kubectl+remote.Script("patch node %s --subresource status --patch %s", node.Name, notReadyPatch))
		if err != nil {
			return err
		}
	}
	return nil
}

// redirectEndpointScript returns "" if the cluster's endpoint answers. Otherwise it returns the start of a script
// that redirects the host's own traffic for the endpoint to the control plane until the script ends. kubeadm joins
// only through the endpoint, and the endpoint is often the address of the host that is rejoining.
func (n Node) redirectEndpointScript(ctx context.Context, controlPlane Facts) (string, error) {
	_, err := runAsRoot(ctx, n.ControlPlane, "checking the cluster's endpoint",
		"kubectl --kubeconfig "+adminConfPath+" --request-timeout 10s get --raw /readyz")
	if !remote.IsExitError(err) {
		return "", err
	}
	name, port := splitEndpoint(controlPlane.clusterEndpoint)
	family := "iptables=iptables database=ahostsv4\n"
	if strings.HasPrefix(controlPlane.localEndpoint, "[") {
		family = "iptables=ip6tables database=ahostsv6\n"
	}
	// This trap replaces the trap of withScratchDir, so it must also remove $scratch.
	return family + remote.Script(`name=%s port=%s server=%s
address=$(getent --no-addrconfig "$database" "$name" 2>/dev/null || getent "$database" "$name")
redirect() {
	"$iptables" --wait -t nat "$1" OUTPUT -p tcp -d "${address%%%% *}" --dport "$port" -j DNAT --to "$server"
}
trap 'rm -rf "$scratch"; while redirect -D 2>/dev/null; do :; done' EXIT
redirect -I
`, name, port, controlPlane.localEndpoint), nil
}
