# Boots a node, as PID 1 of new namespaces. node.go sets the variables.
set -eu

read -r _ # Wait until eth0 exists.
"$IP" -batch - <<END
link set lo up
link set eth0 up
addr add $ADDRESS/24 dev eth0
route add default via $GATEWAY
END

mount -t proc proc /proc
mount --make-rshared /
echo "$NAME" >/proc/sys/kernel/hostname
echo 1 >/proc/sys/net/ipv4/ip_forward

mkdir -p /var/lib/kubelet /var/lib/cni "$NODE_DIR/kubelet"
mount --bind "$NODE_DIR/kubelet" /var/lib/kubelet
for dir in /run /var/log /var/lib/cni; do mount -t tmpfs tmpfs "$dir"; done

# The kubelet writes these sysctls, which are not namespaced. Give it copies to protect the machine's values.
for setting in vm/overcommit_memory vm/panic_on_oom kernel/panic kernel/panic_on_oops \
	kernel/keys/root_maxkeys kernel/keys/root_maxbytes; do
	[ -e "/proc/sys/$setting" ] || continue
	cat "/proc/sys/$setting" >"/run/${setting##*/}"
	mount --bind "/run/${setting##*/}" "/proc/sys/$setting"
done

"$CONTAINERD" --config "$NODE_DIR/containerd.toml" &
until [ -S /run/containerd/containerd.sock ]; do sleep 0.1; done
for image in "$IMAGES"/*.tar; do "$CTR" --namespace k8s.io images import "$image"; done

# The size of the conntrack table is not namespaced either.
"$KUBE_PROXY" --kubeconfig "$KUBECONFIG" --cluster-cidr "$POD_CIDR" --conntrack-max-per-core 0 --oom-score-adj 0 &
# Nothing reads the container statistics, so collect them rarely.
"$KUBELET" --config "$NODE_DIR/kubelet.yaml" --kubeconfig "$KUBECONFIG" --node-ip "$ADDRESS" --housekeeping-interval 1m
