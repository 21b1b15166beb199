apiVersion: v1
kind: ConfigMap
metadata: {name: released}
data: {key: {{ .Values.key }} }
