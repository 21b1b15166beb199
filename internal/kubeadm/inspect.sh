# Prints key=value lines for parseFacts. The caller sets $marker and $heartbeat, and defines the functions
# api_server_version and virtual_ip.
certificates() { sed -n '/BEGIN CERTIFICATE/,/END CERTIFICATE/p' "$1" 2>/dev/null | base64 | tr -d '\n'; }
text_after() { sed -n "s|.*$1||p" "$2" 2>/dev/null | tr -d "\"'" | head -n 1; }
addresses() { ip -o address show scope global | sed -E 's|.* inet6? ([^ /]+).*|\1|' | xargs; }
manifests=/etc/kubernetes/manifests

if [ -e "$marker" ]; then cat "$marker"; fi
echo "restore=$(cat "$marker-restore" 2>/dev/null)"
echo "machine=$(cat /etc/machine-id 2>/dev/null)"
echo "kubeadm=$(kubeadm version -o short 2>/dev/null)"
echo "kubelet=$(kubelet --version 2>/dev/null)"
echo "api_server=$(api_server_version)"
if [ -e /etc/kubernetes/kubelet.conf ]; then echo kubelet_conf=true; fi
if [ -e "$manifests/kube-apiserver.yaml" ]; then echo control_plane=true; fi
echo "ca=$(certificates /etc/kubernetes/pki/ca.crt)"
echo "kubelet_client=$(certificates /var/lib/kubelet/pki/kubelet-client-current.pem)"
echo "cluster_endpoint=$(text_after 'server: https://' /etc/kubernetes/admin.conf)"
echo "local_endpoint=$(text_after 'advertise-address.endpoint: ' "$manifests/kube-apiserver.yaml")"
echo "etcd_peer_url=$(text_after '--initial-advertise-peer-urls=' "$manifests/etcd.yaml")"
echo "virtual_ip=$(virtual_ip)"
echo "addresses=$(hostname -I 2>/dev/null || addresses)"
if beat=$(stat -c %Y "$heartbeat" 2>/dev/null); then echo "heartbeat_age=$(($(date +%s) - beat))"; fi
