apiVersion: v1
kind: Secret
metadata:
  name: empty-key
  labels: {empty: null}
  annotations: null
data:
  password: {{ "" | b64enc }}
---
apiVersion: example.com/v1
kind: Gadget
metadata: {name: nulls}
size: null
note: null
values: {limits: {cpu: null}}
