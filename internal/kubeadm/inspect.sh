if [ -e "$mark" ]; then cat "$mark"; fi
echo "machine=$(cat /etc/machine-id 2>/dev/null)"
echo "kubeadm=$(kubeadm version -o short 2>/dev/null)"
echo "kubelet=$(kubelet --version 2>/dev/null)"
if [ -e /etc/kubernetes/kubelet.conf ]; then echo node=true; fi
if [ -e /etc/kubernetes/manifests/kube-apiserver.yaml ]; then echo control=true; fi
certificates() { sed -n '/BEGIN CERTIFICATE/,/END CERTIFICATE/p' "$1" 2>/dev/null | base64 | tr -d '\n'; }
echo "authority=$(certificates /etc/kubernetes/pki/ca.crt)"
echo "client=$(certificates /var/lib/kubelet/pki/kubelet-client-current.pem)"
after() { sed -n "s|.*$1||p" "$2" 2>/dev/null | tr -d "\"'" | head -n 1; }
echo "endpoint=$(after 'server: https://' /etc/kubernetes/admin.conf)"
echo "server=$(after 'advertise-address.endpoint: ' /etc/kubernetes/manifests/kube-apiserver.yaml)"
echo "peer=$(after '--initial-advertise-peer-urls=' /etc/kubernetes/manifests/etcd.yaml)"
addresses() { ip -o address show scope global | sed -E 's|.* inet6? ([^ /]+).*|\1|' | xargs; }
echo "addresses=$(hostname -I 2>/dev/null || addresses)"
if beat=$(stat -c %Y "$heartbeat" 2>/dev/null); then echo "heartbeat=$(($(date +%s) - beat))"; fi
