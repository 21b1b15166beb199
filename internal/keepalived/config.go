package keepalived

import (
	"fmt"

	"github.com/kubewright/terraform-provider-kubewright/internal/host"
)

const (
	// ConfigPath is where the distributions' services look for the configuration.
	ConfigPath = "/etc/keepalived/keepalived.conf"
	checkPath  = "/etc/keepalived/kubewright-check.sh"
	// recordPath holds the address. `kubeadm reset` empties its directory, which ends the host's claim to the address.
	recordPath = "/etc/kubernetes/pki/kubewright-virtual-ip"
	// bootstrapLock is locked while `kubeadm init` runs. Unlike a file, a lock cannot outlive a script that is killed.
	bootstrapLock = "/run/kubewright-bootstrap"
	// header starts the first line of the configuration, and tells it from one that somebody else wrote.
	header = "# Written by Kubewright for the virtual IP "
)

// configFormat gives all hosts the same priority and no preemption, so the address moves only if its holder fails.
// The check has no weight, so a host on which it fails gives the address up even if no other host can take it.
const configFormat = header + `%[1]s
global_defs {
	script_user root
	enable_script_security
	max_auto_priority -1
}

vrrp_script kube_apiserver {
	script "` + checkPath + `"
	interval 1
	timeout 6
	fall 3
	rise 2
	init_fail
}

vrrp_instance kube_apiserver {
	interface %[2]s
	virtual_router_id %[3]d
	state BACKUP
	nopreempt
	advert_int 1
	garp_master_refresh 30
	track_script {
		kube_apiserver
	}
%[4]s}
`

// ipv4Format has a password that is no secret. It is the address in hexadecimal, and makes two clusters ignore each
// other if their subnet is so large that their router IDs are the same.
const ipv4Format = `	authentication {
		auth_type PASS
		auth_pass %x
	}
	virtual_ipaddress {
		%s
	}
`

// ipv6Format deprecates the address, so that the host's own connections do not come from it.
const ipv6Format = `	virtual_ipaddress {
		%s preferred_lft 0
	}
`

const checkScript = `#!/bin/sh
# Written by Kubewright. Succeeds if this host may hold the virtual IP.
[ -e ` + recordPath + ` ] || exit 1
# kubeadm init needs the address before there is an API server.
if [ -e ` + bootstrapLock + ` ] && ! flock --nonblock --shared ` + bootstrapLock + ` true; then exit 0; fi
server=$(sed -n 's/.*advertise-address.endpoint: //p' /etc/kubernetes/manifests/kube-apiserver.yaml | tr -d "\"'")
[ -n "$server" ] || exit 1
exec curl --disable --silent --fail --insecure --globoff --noproxy '*' --max-time 5 --output /dev/null \
	"https://$server/readyz"
`

// Service returns keepalived as it must be set up on the host.
func (i Instance) Service() host.Service {
	return host.Service{
		Name:     "keepalived",
		Packages: []string{"keepalived", "curl"},
		Files: []host.File{
			{Path: checkPath, Content: checkScript, Access: host.Access{Mode: "755"}},
			{Path: ConfigPath, Content: i.config(), Access: host.Access{Mode: "644"}},
			{Path: recordPath, Content: i.Address.Addr().String() + "\n"},
		},
	}
}

func (i Instance) config() string {
	address := i.Address.Addr()
	family := fmt.Sprintf(ipv6Format, i.Address)
	if address.Is4() {
		family = fmt.Sprintf(ipv4Format, address.AsSlice(), i.Address)
	}
	return fmt.Sprintf(configFormat, address, i.Interface, routerID(address), family)
}
