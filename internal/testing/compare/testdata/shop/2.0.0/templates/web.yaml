apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  labels: {version: "{{ .Chart.Version }}"}
spec:
  replicas: {{ .Values.replicas }}
  selector: {matchLabels: {app: web}}
  template:
    metadata:
      labels: {app: web}
      annotations: {restart: {{ randAlphaNum 8 | quote }}}
    spec:
      containers:
        - name: web
          image: web:{{ .Chart.Version }}
          resources: {requests: {cpu: 0.5, memory: 1024Mi}}
          env:
            - {name: NEW, value: ""}
            - {name: INSTALL, value: "{{ .Release.IsInstall }} {{ .Release.Revision }}"}
            - {name: KUBERNETES, value: "{{ .Capabilities.KubeVersion }}"}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  type: {{ .Values.service.type }}
  selector: {app: web}
  ports: [{port: 80}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: renamed}
data: {{ toJson .Values.settings }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: hook
  annotations: {helm.sh/hook: "pre-install,pre-upgrade"}
