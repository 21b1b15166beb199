# Prints key=value lines for parseStatus. The caller sets $rollback, $settings, $patches and $renewed.
certificate() { sed -n '/BEGIN CERTIFICATE/,/END CERTIFICATE/p' "$1" 2>/dev/null | base64 | tr -d '\n'; }
kubernetes=/etc/kubernetes

if [ -e $kubernetes/manifests/kube-apiserver.yaml ]; then
	for name in apiserver apiserver-kubelet-client front-proxy-client; do
		echo "leaf $name=$(certificate $kubernetes/pki/$name.crt)"
	done
	for name in admin super-admin controller-manager scheduler; do
		echo "leaf $name.conf=$(sed -n 's/.*client-certificate-data: //p' $kubernetes/$name.conf 2>/dev/null)"
	done
	echo "ca front-proxy-ca=$(certificate $kubernetes/pki/front-proxy-ca.crt)"
	if [ -e $kubernetes/pki/ca.key ]; then echo has_ca_key=true; fi
fi
if [ -e $kubernetes/manifests/etcd.yaml ]; then
	for name in apiserver-etcd-client etcd/server etcd/peer etcd/healthcheck-client; do
		echo "leaf $name=$(certificate $kubernetes/pki/$name.crt)"
	done
	echo "ca etcd/ca=$(certificate $kubernetes/pki/etcd/ca.crt)"
fi
echo "ca ca=$(certificate $kubernetes/pki/ca.crt)"
echo "kubelet client=$(certificate /var/lib/kubelet/pki/kubelet-client-current.pem)"

echo "kubeadm=$(kubeadm version -o short 2>/dev/null)"
echo "kubelet=$(kubelet --version 2>/dev/null)"
echo "containerd=$(containerd --version 2>/dev/null | cut -d ' ' -f 3)"
if [ -d /sys/fs/cgroup/cpu ] && [ ! -e /sys/fs/cgroup/cgroup.controllers ]; then echo cgroup_v1=true; fi
if [ -d "$rollback" ]; then echo has_rollback=true; fi
if [ -e "$settings" ]; then echo has_settings=true; fi
if [ -e "$patches" ]; then echo "patches=$(cat "$patches")"; fi
if [ -e "$renewed" ]; then echo "renewed=$(cat "$renewed")"; fi
