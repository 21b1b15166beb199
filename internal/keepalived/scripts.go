package keepalived

import "github.com/kubewright/terraform-provider-kubewright/internal/remote"

// All of these scripts need root.

// PrintAddress prints the virtual IP that the host was set up for, if any. It still does after the configuration was
// deleted, or after `kubeadm reset`.
const PrintAddress = "cat " + recordPath + " 2>/dev/null || sed -n 's/^" + header + "//p' " + ConfigPath +
	" 2>/dev/null"

const isOurs = "grep -qs '^" + header + "' " + ConfigPath

// IsAvailable fails if somebody else uses keepalived on the host. The RHEL family's package installs an example
// configuration, which counts only if it was edited or is in use.
const IsAvailable = `conf=` + ConfigPath + `
if ` + isOurs + `; then exit 0; fi
if systemctl is-active --quiet keepalived; then [ ! -s $conf ] && [ -e ` + checkPath + ` ]; exit; fi
[ ! -s $conf ] || { rpm --query --file $conf && ! rpm --verify --file $conf | grep -q " $conf\$"; }`

// Stop hands the address to another host at once, without waiting for the check to fail.
const Stop = "if " + isOurs + "; then systemctl stop keepalived; fi"

// Start undoes Stop.
const Start = "if " + isOurs + "; then systemctl start keepalived; fi"

// Remove undoes the set-up, but leaves the package, and any configuration that somebody else has written since.
const Remove = `if ` + isOurs + ` || { [ -e ` + checkPath + ` ] && [ ! -s ` + ConfigPath + ` ]; }; then
	if systemctl cat keepalived >/dev/null 2>&1; then systemctl disable --now keepalived; fi
	rm -f ` + ConfigPath + `
fi
rm -f ` + checkPath + ` ` + recordPath + "\n"

// FindNeighbor returns a script that prints the MAC address of any other machine that has the address. The datagram,
// for the discard port, makes the kernel ask for that MAC address, which works whatever the machine's firewall drops.
func (i Instance) FindNeighbor() string {
	return remote.Script(`address=%s interface=%s
ip neighbor flush to "$address" dev "$interface"
bash -c 'echo >"/dev/udp/$0/9"' "$address" || true
for _ in 1 2 3 4 5 6 7 8; do
	sleep 0.3
	mac=$(ip neighbor show to "$address" dev "$interface" nud reachable | sed -n 's/.*lladdr \([^ ]*\).*/\1/p')
	[ -z "$mac" ] || break
done
printf %%s "$mac"`, i.Address.Addr().String(), i.Interface)
}

// Bootstrap returns the start of a script, which takes the address and keeps it until the script ends.
func (i Instance) Bootstrap() string {
	return remote.Script(`exec 8>`+bootstrapLock+`
flock 8
address=%s waited=0
until [ -n "$(ip -o address show to "$address")" ]; do
	waited=$((waited + 1))
	if [ $waited -gt 90 ]; then echo "keepalived did not take $address. See journalctl -u keepalived." >&2; exit 1; fi
	sleep 1
done
`, i.Address.Addr().String())
}
