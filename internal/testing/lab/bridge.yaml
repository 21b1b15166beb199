# A stand-in for flannel's manifest. It gives each node its own bridge, and routes to those of the others.
# A node's range follows from its address, so it is the same after the node has rejoined.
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
      priorityClassName: system-node-critical
      terminationGracePeriodSeconds: 0
      tolerations: [{operator: Exists}]
      volumes: [{name: cni, hostPath: {path: /etc/cni/net.d}}]
      containers:
      - name: kube-flannel
        image: busybox:1.37
        securityContext: {capabilities: {add: [NET_ADMIN]}}
        volumeMounts: [{name: cni, mountPath: /cni}]
        env: [{name: IP, valueFrom: {fieldRef: {fieldPath: status.hostIP}}}]
        command:
        - sh
        - -ec
        - |
          host=9
          while [ $((host += 1)) -lt 200 ]; do
            [ $host = ${IP##*.} ] || ip route replace 10.244.$host.0/24 via ${IP%.*}.$host
          done
          echo '{"cniVersion": "0.4.0", "name": "lab", "plugins": [{"type": "bridge", "isGateway": true, "hairpinMode": true,
            "ipam": {"type": "host-local", "subnet": "10.244.'${IP##*.}'.0/24", "routes": [{"dst": "0.0.0.0/0"}]}}]}' >/cni/lab.conflist
          exec sleep 86400
