apiVersion: v1
kind: ConfigMap
metadata: {name: values}
data:
  large: "{{ .Values.large }}"
  keys: "{{ keys .Values.switches | first }}"
  document: {{ .Values.document }}
