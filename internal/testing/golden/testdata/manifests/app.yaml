apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data: {key: value, text: "<a> & é\n"}
---
apiVersion: v1
kind: Secret
metadata: {name: login}
stringData: {password: secret}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data, labels: {tier: gold}}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1024Mi}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, creationTimestamp: null}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - {name: app, image: web, args: [a, b], ports: [{containerPort: 80}], resources: {limits: {cpu: 0.5}}}
status: {}
