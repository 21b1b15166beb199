# Builds what the test hosts are made of, in the current directory: root/, a Debian with sshd and
# sudo, and repository/, a signed apt repository with containerd, keepalived and Kubernetes. hostroot.go sets the
# variables. The arguments are the paths of kubeadm, kubelet and kubectl, for one version after another.
set -eu
export DEBIAN_FRONTEND=noninteractive PATH=$PATH:/usr/sbin

"$DEBOOTSTRAP" --variant=minbase \
	--include=systemd,systemd-sysv,dbus,openssh-server,sudo,iproute2,procps,ca-certificates,curl,kmod bookworm root
chroot root apt-get clean
chroot root apt-get update -qq
chroot root apt-get install --download-only --yes -qq --no-install-recommends \
	conntrack containerd iptables keepalived tree
mkdir repository
mv root/var/cache/apt/archives/*.deb repository

# A host reaches only the test's own repository, and shares the machine's kernel.
rm -r root/var/lib/apt/lists root/var/lib/dbus/machine-id
for file in apt/sources.list machine-id resolv.conf; do : >root/etc/$file; done
for unit in proc-sys-fs-binfmt_misc.automount systemd-binfmt.service systemd-modules-load.service systemd-pstore.service \
	systemd-random-seed.service systemd-remount-fs.service systemd-journald-audit.socket getty.target console-getty.service \
	sys-kernel-config.mount sys-kernel-debug.mount sys-kernel-tracing.mount sys-fs-fuse-connections.mount dev-hugepages.mount \
	apt-daily.timer apt-daily-upgrade.timer fstrim.timer e2scrub_all.timer e2scrub_reap.service; do
	ln -sf /dev/null root/etc/systemd/system/$unit
done
# host.sh lays a plain file over /proc/swaps, and this empties that instead of the machine's swap.
printf '#!/bin/sh\necho Filename >/proc/swaps\n' >root/usr/sbin/swapoff
chroot root useradd --create-home --shell /bin/bash --groups sudo "$LOGIN"
# Each sudo checks the password, so its hash is a cheap one.
echo "$LOGIN:$PASSWORD" | chroot root chpasswd --crypt-method SHA256 --sha-rounds 1000

# A package has links in place of its large files, which all hosts share. That saves each host seconds of unpacking.
build() { # NAME, with its files under packages/NAME
	shared=/opt/packages/$1-$(sed -n 's/^Version: //p' "packages/$1/DEBIAN/control")
	(cd "packages/$1" && find . -type f -size +1M) | while read -r file; do
		install -D "packages/$1/$file" "root$shared/$file"
		ln -sf "$shared/${file#./}" "packages/$1/$file"
	done
	dpkg-deb -Znone --build "packages/$1" repository
}
mkdir packages
for name in containerd runc; do
	dpkg-deb --raw-extract repository/${name}_*.deb packages/$name
	rm repository/${name}_*.deb
done
if [ -n "${CONTAINERD_2:-}" ]; then
	cp "$CONTAINERD_2" packages/containerd/usr/bin/containerd
	cp "$CONTAINERD_SHIM_2" packages/containerd/usr/bin/containerd-shim-runc-v2
	cp "$CTR_2" packages/containerd/usr/bin/ctr
	echo 'disabled_plugins = ["cri"]' >packages/containerd/etc/containerd/config.toml # As in Docker's package.
fi
build containerd
build runc

package() { # NAME DEPENDS, with its files under packages/NAME
	mkdir -p "packages/$1/DEBIAN"
	printf 'Package: %s\nVersion: %s-1.1\nArchitecture: %s\nDepends: %s\nMaintainer: Kubewright\nDescription: for tests\n' \
		"$1" "$version" "$(dpkg --print-architecture)" "$2" >"packages/$1/DEBIAN/control"
	build "$1"
}
put() { mkdir -p "packages/${1%/*}" && cat >"packages/$1"; }
plugins=$(dirname "$(readlink -f "$HOST_LOCAL")")
install -D -t packages/kubernetes-cni/opt/cni/bin "$plugins/bridge" "$plugins/host-local" "$plugins/loopback"
put kubelet/usr/lib/systemd/system/kubelet.service <<'END'
[Service]
ExecStart=/usr/bin/kubelet
Restart=always
RestartSec=10
[Install]
WantedBy=multi-user.target
END
# The hosts share this machine's disk. However full it is, their kubelets must not evict pods or remove images.
put kubeadm/usr/lib/systemd/system/kubelet.service.d/10-kubeadm.conf <<'END'
[Service]
EnvironmentFile=-/var/lib/kubelet/kubeadm-flags.env
ExecStart=
ExecStart=/usr/bin/kubelet --config /var/lib/kubelet/config.yaml $KUBELET_KUBEADM_ARGS --housekeeping-interval 1m \
  --eviction-hard nodefs.available<0%%,imagefs.available<0%% --image-gc-high-threshold 100 \
  --kubeconfig /etc/kubernetes/kubelet.conf --bootstrap-kubeconfig /etc/kubernetes/bootstrap-kubelet.conf
END
while [ $# != 0 ]; do
	version=$("$1" version -o short | tr -d v)
	for name in kubeadm kubelet kubectl; do
		install -D "$1" packages/$name/usr/bin/$name
		shift
	done
	case $version in
	1.31.*) package kubelet "conntrack, iptables, kubernetes-cni" ;; # Later versions of kubeadm do not check for it.
	*) package kubelet "iptables, kubernetes-cni" ;;
	esac
	package kubeadm libc6
	package kubectl libc6
done
package kubernetes-cni libc6
rm -r packages

cd repository
export GNUPGHOME=$(mktemp -d)
"$APT_FTPARCHIVE" packages . >Packages
release=$("$APT_FTPARCHIVE" release .)
"$GPG" --batch --quiet --passphrase '' --quick-generate-key "Kubewright's tests" ed25519 sign never
"$GPG" --armor --export >Release.key
echo "$release" | "$GPG" --clearsign >InRelease
gpgconf --kill gpg-agent
rm -r "$GNUPGHOME"
