cat /etc/kubernetes/pki/kubewright 2>/dev/null || true
echo "machine=$(cat /etc/machine-id 2>/dev/null)"
echo "kubeadm=$(kubeadm version -o short 2>/dev/null)"
echo "kubelet=$(kubelet --version 2>/dev/null)"
if [ -e /etc/kubernetes/kubelet.conf ]; then echo node=true; fi
if [ -e /etc/kubernetes/manifests/kube-apiserver.yaml ]; then echo control=true; fi
certificates() { sed -n '/BEGIN CERTIFICATE/,/END CERTIFICATE/p' "$1" 2>/dev/null | base64 | tr -d '\n'; }
echo "authority=$(certificates /etc/kubernetes/pki/ca.crt)"
echo "client=$(certificates /var/lib/kubelet/pki/kubelet-client-current.pem)"
