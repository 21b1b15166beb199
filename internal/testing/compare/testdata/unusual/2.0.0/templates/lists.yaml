apiVersion: apps/v1
kind: Deployment
metadata: {name: repeated}
spec:
  selector: {matchLabels: {app: repeated}}
  template:
    metadata: {labels: {app: repeated}}
    spec:
      containers:
        - name: web
          image: web:{{ .Chart.Version }}
          env:
            - {name: A, value: one}
            - {name: B, value: $(A)}
            - {name: A, value: two}
            - {name: HOST, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: HOST, value: $(HOST).svc}
          ports:
            - {name: http, containerPort: 80}
            - {name: metrics, containerPort: 80}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: reordered}
spec:
  selector: {matchLabels: {app: reordered}}
  template:
    metadata: {labels: {app: reordered}}
    spec:
      initContainers:
        {{- range .Values.order }}
        - {name: {{ . }}, image: init}
        {{- end }}
      containers:
        - name: web
          image: web
          securityContext: {$patch: replace, runAsUser: 1}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: unbound}
spec: {volumeName: "", storageClassName: "", accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
