package host

import (
	"errors"
	"fmt"
	"net/netip"
	"strings"

	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

// firewallFunctions defines the shell functions that change firewalld and ufw, or with $mode=check only test for the
// change. A firewall that is not active is left alone. firewalld gets each change twice instead of a reload, which
// would drop the rules that kube-proxy and the pod network have added.
const firewallFunctions = `has_firewalld() { firewall-cmd --state >/dev/null 2>&1; }
has_ufw() { ufw status 2>/dev/null | grep -q '^Status: active'; }
own_zones() {
	firewall-cmd --get-default-zone
	for device in $(ip -o address show scope global | awk '{ print $2 }'); do
		firewall-cmd --get-zone-of-interface "$device" 2>/dev/null | grep -vx 'no zone' || true
	done
}
rich_rules() {
	if [ "$mode" = add ]; then
		for rule; do shift; set -- "$@" --add-rich-rule "$rule"; done
		firewall-cmd --quiet $permanent --zone "$zone" "$@"
	else
		listed=$(firewall-cmd $permanent --zone "$zone" --list-rich-rules)
		for rule; do echo "$listed" | grep -Fqx -- "$rule"; done
	fi
}
trust_interface() {
	if firewall-cmd $permanent --get-zone-of-interface "$1" >/dev/null 2>&1; then return; fi
	[ "$mode" = add ]
	firewall-cmd --quiet $permanent --zone trusted --add-interface "$1"
}
ufw_rule() {
	if [ "$mode" = add ]; then ufw "$@"; else ufw --dry-run "$@" | grep -q '^Skipping'; fi
}
`

// firewallRules is a script format that takes firewalld's rich rules, and the commands for ufw. cni0 and flannel.1
// carry the traffic of flannel's pods.
const firewallRules = `if has_firewalld; then
	for permanent in --permanent ''; do
		for zone in $(own_zones | sort -u | grep -vx trusted); do rich_rules %s; done
		trust_interface cni0
		trust_interface flannel.1
	done
fi
if has_ufw; then
%s	ufw_rule allow in on cni0
	ufw_rule route allow in on cni0
	ufw_rule route allow in on flannel.1
fi`

// nodePorts are those of etcd, the API server, the kubelet and flannel's VXLAN. A setup does not know the host's role,
// but nothing listens on a port that the role does not need.
var nodePorts = []struct{ ports, protocol string }{
	{"2379-2380", "tcp"}, {"6443", "tcp"}, {"10250", "tcp"}, {"8472", "udp"},
}

// CheckNetwork returns an error unless the text is an IP address or a CIDR range.
func CheckNetwork(text string) error {
	if !parseNetwork(text).IsValid() {
		return errors.New("it must be an IP address, or a range such as 192.0.2.0/24")
	}
	return nil
}

func parseNetwork(text string) netip.Prefix {
	if address, err := netip.ParseAddr(text); err == nil {
		return netip.PrefixFrom(address, address.BitLen())
	}
	prefix, _ := netip.ParsePrefix(text)
	return prefix.Masked()
}

// firewallSteps lets other nodes through an active firewall. By default that is a precaution before a join: it is not
// drift, and does not touch a node, whose firewall has already proved to be open enough.
func (k Kubernetes) firewallSteps() []Step {
	if k.FirewallSources == nil {
		step := firewallStep(privateNetworks)
		step.Check = "if " + isNode + "; then exit 0; fi\n" + step.Check
		step.isNeverDrift = true
		return []Step{step}
	}
	if len(k.FirewallSources) == 0 {
		return nil
	}
	return []Step{firewallStep(k.FirewallSources)}
}

func firewallStep(sources []string) Step {
	var richRules []string
	var ufw strings.Builder
	for _, text := range sources {
		source := parseNetwork(text)
		family, vrrpGroup := "ipv4", "224.0.0.18"
		if source.Addr().Is6() {
			family, vrrpGroup = "ipv6", "ff02::12"
		}
		from := fmt.Sprintf("rule family=%q source address=%q", family, source)
		for _, p := range nodePorts {
			richRules = append(richRules, fmt.Sprintf("%s port port=%q protocol=%q accept", from, p.ports, p.protocol))
			fmt.Fprintf(&ufw, "\tufw_rule allow from %s to any port %s proto %s\n",
				source, strings.ReplaceAll(p.ports, "-", ":"), p.protocol)
		}
		// This is VRRP, for a virtual IP. Older versions of ufw cannot name that protocol.
		richRules = append(richRules, from+` protocol value="112" accept`)
		fmt.Fprintf(&ufw, "\tufw_rule allow from %s to %s\n", source, vrrpGroup)
	}
	script := firewallFunctions + fmt.Sprintf(firewallRules, remote.Quote(richRules...), ufw.String())
	step := builtInStep("firewall", "mode=check\n"+script, "mode=add\n"+script)
	step.driftMessage = "it does not let in all of the cluster's traffic"
	return step
}
