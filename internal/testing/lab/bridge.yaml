# A stand-in for flannel's manifest. It gives each node its own bridge.
{apiVersion: v1, kind: Namespace, metadata: {name: kube-flannel}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: kube-flannel-cfg, namespace: kube-flannel}, data: {net-conf.json: ""}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: kube-flannel-ds, namespace: kube-flannel}
spec:
  selector: {matchLabels: {app: flannel}}
  template:
    metadata: {labels: {app: flannel}}
    spec:
      hostNetwork: true
      terminationGracePeriodSeconds: 0
      tolerations: [{operator: Exists}]
      volumes: [{name: cni, hostPath: {path: /etc/cni/net.d}}]
      containers:
      - name: kube-flannel
        image: busybox:1.37
        volumeMounts: [{name: cni, mountPath: /cni}]
        env: [{name: IP, valueFrom: {fieldRef: {fieldPath: status.hostIP}}}]
        command:
        - sh
        - -c
        - |
          echo '{"cniVersion": "0.4.0", "name": "lab", "plugins": [{"type": "bridge", "isGateway": true,
            "ipam": {"type": "host-local", "subnet": "10.244.'${IP##*.}'.0/24", "routes": [{"dst": "0.0.0.0/0"}]}}]}' >/cni/lab.conflist
          exec sleep 86400
