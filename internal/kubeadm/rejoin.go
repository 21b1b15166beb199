package kubeadm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/parallel"
	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

// rejoin joins a host with init to the cluster that has outlived it.
func (n Node) rejoin(ctx context.Context, facts Facts, former Identity, survivor *remote.Host, run kubeadmRun) error {
	n.ControlPlane = survivor
	if other, err := inspect(ctx, survivor); err == nil && !other.isCompleteControlPlane() {
		return fmt.Errorf("no cluster was created on %s, because %s is partly a control plane of its cluster, and "+
			"may have its data. To start over and lose that data, run `kubeadm reset` on %[2]s",
			n.Host.Name, survivor.Name)
	}
	// A cluster that has lost its quorum cannot answer, and the join says what to do about that.
	cluster, err := readClusterConfig(ctx, survivor)
	if mismatch := n.Init.networkMismatch(cluster); err == nil && mismatch != "" {
		return fmt.Errorf("the cluster of %s is still running on %s, but %s. Nothing was changed. Correct the "+
			"argument. To start over and lose everything in that cluster, run `kubeadm reset` on all of its nodes",
			n.Host.Name, survivor.Name, mismatch)
	}
	if former.CACertHash == "" {
		n.warn("%s joins the cluster that is running on %s, which has the same endpoint, and creates no new one.",
			n.Host.Name, survivor.Name)
	}
	n.Config = n.Config.initAsJoin()
	return n.join(ctx, facts, former, run)
}

// initAsJoin returns a JoinConfiguration that also has what the InitConfiguration says about the host itself.
func (d Documents) initAsJoin() Documents {
	init := deepCopy(d[InitKind])
	own := fields{
		"nodeRegistration": init["nodeRegistration"],
		"patches":          init["patches"],
		"controlPlane":     fields{"localAPIEndpoint": init["localAPIEndpoint"]},
	}
	pruneUnset(own)
	join := deepCopy(d[JoinKind])
	object.Merge(join, own)
	return Documents{JoinKind: join}
}

// prepareControlPlaneJoin lets a former control plane join again after its host was wiped. It returns shell commands to
// run at the start of each kubeadm script.
func (n Node) prepareControlPlaneJoin(ctx context.Context, facts, controlPlane Facts, former Identity) (string, error) {
	if facts.isBare() {
		if err := n.removeStaleMembership(ctx, facts, controlPlane, former); err != nil {
			return "", err
		}
	}
	return n.redirectEndpointScript(ctx, controlPlane)
}

var errMemberDown = errors.New("etcd accepts no new member while one is down")

// memberDownTimeout allows for the destroy of a lost control plane, which Terraform may run at the same time.
const memberDownTimeout = 90 * time.Second

// removeStaleMembership removes the etcd members of wiped hosts, and marks any Node with one of the host's addresses as
// not ready. The host must not be a node (see isBare), so that the old etcd and kubelet cannot still be running.
func (n Node) removeStaleMembership(ctx context.Context, facts, controlPlane Facts, former Identity) error {
	// An address that both hosts have, such as docker0's, identifies neither.
	isShared := func(address string) bool { return slices.Contains(controlPlane.addresses, address) }
	addresses := slices.DeleteFunc(slices.Clone(facts.addresses), isShared)
	if controlPlane.etcdPeerURL != "" {
		err := retryOn(ctx, errMemberDown, memberDownTimeout, func() error {
			return n.removeWipedMembers(ctx, addresses, former.NodeName)
		})
		if err != nil {
			return fmt.Errorf("%s cannot join: %w", n.Host.Name, err)
		}
	}
	// The API server takes a while to notice that etcd has a quorum again.
	return retry(ctx, time.Minute, func() error { return n.setNotReady(ctx, addresses) })
}

// removeWipedMembers removes only members that do not answer, and fails if any such member is left. It includes the
// members of other wiped hosts, or two of them would each keep the other from joining.
func (n Node) removeWipedMembers(ctx context.Context, addresses []string, formerName string) error {
	members, listErr := listEtcdMembers(ctx, n.ControlPlane)
	down, healthErr := unhealthyEtcdMembers(ctx, n.ControlPlane)
	if err := cmp.Or(listErr, healthErr); err != nil {
		return fmt.Errorf("%w\n\n%s", err, quorumAdvice(n.ControlPlane.Name))
	}
	for _, member := range members {
		if member.hasAnyAddress(addresses) && !member.isAmong(down) {
			return fmt.Errorf("the running etcd member %s has its address. Check that %s is a control plane of the "+
				"right cluster", member.Name, n.ControlPlane.Name)
		}
	}
	isWiped := func(member etcdMember) bool {
		return member.hasAnyAddress(addresses) || (member.Name != "" && member.Name == formerName)
	}
	if len(slices.DeleteFunc(slices.Clone(down), isWiped)) > 0 {
		addresses = slices.Concat(addresses, n.bareAddresses(ctx))
	}
	isStale := func(member etcdMember) bool { return member.isAmong(down) && isWiped(member) }
	if err := removeEtcdMembers(ctx, n.ControlPlane, isStale); err != nil {
		return fmt.Errorf("its old etcd member could not be removed: %w\n\n%s", err, quorumAdvice(n.ControlPlane.Name))
	}
	down = slices.DeleteFunc(down, isWiped)
	switch {
	case len(down) == 0:
		return nil
	case len(down) == len(members):
		return fmt.Errorf("%w, and none is healthy.\n\n%s", errMemberDown, quorumAdvice(n.ControlPlane.Name))
	default:
		return fmt.Errorf("%w, and %s is down. Start that control plane. If it is lost, set gone = true on its "+
			"host, and remove its kubewright_kubeadm_node", errMemberDown, down[0])
	}
}

// bareAddresses returns the addresses of the other hosts that answer and are not nodes.
func (n Node) bareAddresses(ctx context.Context) []string {
	ctx = remote.WithShortConnectTimeout(ctx)
	addresses, _ := parallel.FlatMap(n.Others, func(h *remote.Host) ([]string, error) {
		if facts, err := inspect(ctx, h); err == nil && facts.isBare() && facts.etcdPeerURL == "" {
			return facts.addresses, nil
		}
		return nil, nil
	})
	return addresses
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
		if err := setNodeNotReady(ctx, n.ControlPlane, node.Name); err != nil {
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
