# Prints two lines. The first has the endpoint of the host's cluster, if the host is a control plane. The second has the
# host's own addresses, starting with the one that kubeadm advertises by default. A virtual IP is not among them.
export PATH=$PATH:/usr/sbin:/sbin
own() { ip -o address show "$@" scope global primary -deprecated | sed -E 's|.* inet6? ([^ /]+).*|\1|'; }
default_interface() { ip "$1" route show default | sed -n 's/.* dev \([^ ]*\).*/\1/p' | head -n 1; }

echo "$(sed -n 's|.*server: https://||p' /etc/kubernetes/admin.conf 2>/dev/null | head -n 1)"
interface=$(default_interface -4)
interface=${interface:-$(default_interface -6)}
{
	[ -z "$interface" ] || own dev "$interface"
	own
} | xargs
