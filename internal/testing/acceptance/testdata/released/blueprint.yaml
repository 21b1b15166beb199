{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {key: value}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 0
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: app, image: web, ports: [{containerPort: 80}]}]
      hostAliases: [{ip: 192.0.2.1, hostnames: [example.test]}]
