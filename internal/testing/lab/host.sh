# Boots a test host, as PID 1 of new namespaces, and then executes systemd. host.go sets the variables.
set -eu

read -r _ # Wait until eth0 exists and this process is in the host's cgroup.
"$IP" -batch - <<END
link set lo up
link set eth0 up
addr add $ADDRESS/24 dev eth0
route add default via $GATEWAY
END
echo "$NAME" >/proc/sys/kernel/hostname
for setting in ipv4/ip_forward bridge/bridge-nf-call-iptables; do # These sysctls are namespaced.
	echo 0 >/proc/sys/net/$setting
done

mkdir upper work root
mount -t overlay overlay -o "lowerdir=$ROOT,upperdir=upper,workdir=work" root
for dir in containerd kubelet etcd; do # Overlay mounts cannot be nested.
	mkdir -p $dir root/var/lib/$dir
	mount --bind $dir root/var/lib/$dir
done
cp -a files/. root
cd root
mount -t tmpfs tmpfs -o mode=755 run

# The host must not change a global sysctl or see the machine's swap, so the kubelet gets copies of these files.
mount -t proc proc proc
mount --bind proc/sys/net proc/sys/net
mount --rbind proc/sys proc/sys
mount -o remount,bind,ro proc/sys
for setting in sys/vm/overcommit_memory sys/vm/panic_on_oom sys/kernel/panic sys/kernel/panic_on_oops \
	sys/kernel/keys/root_maxkeys sys/kernel/keys/root_maxbytes swaps; do
	[ -e proc/$setting ] || continue
	head -n 1 proc/$setting >../${setting##*/}
	mount --bind ../${setting##*/} proc/$setting
done
mount -t sysfs sysfs -o ro sys

mount -t tmpfs tmpfs -o mode=755 dev
for device in null zero full random urandom tty; do cp -a /dev/$device dev; done
cp -a /dev/null dev/kmsg
cp -a /dev/null dev/console
mkdir dev/pts dev/shm
mount -t devpts devpts -o newinstance,ptmxmode=0666 dev/pts
mount -t tmpfs tmpfs dev/shm
ln -s pts/ptmx dev/ptmx

exec unshare --cgroup sh -eu -c '
	if [ -e /sys/fs/cgroup/cgroup.controllers ]; then
		mount -t cgroup2 cgroup2 sys/fs/cgroup
	else
		mount -t tmpfs tmpfs -o mode=755 sys/fs/cgroup
		grep " /sys/fs/cgroup/[^/ ]* cgroup" /proc/mounts | while read -r _ dir type options _; do
			mkdir ".$dir"
			mount -t "$type" "$type" -o "$options" ".$dir"
		done
		mount -o remount,ro sys/fs/cgroup
	fi
	pivot_root . mnt
	umount --lazy /mnt
	mount --make-rshared /
	exec env -i container=kubewright setpriv --bounding-set -sys_module,-sys_time,-sys_rawio,-syslog /lib/systemd/systemd'
