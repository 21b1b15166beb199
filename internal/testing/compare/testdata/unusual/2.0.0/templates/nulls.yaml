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
---
# The server would refuse Helm's install if the request were above zero.
apiVersion: v1
kind: PodTemplate
metadata: {name: null-limit}
template:
  spec:
    containers: [{name: web, image: web, resources: {requests: {cpu: 0}, limits: {cpu: null, memory: 1Gi}}}]
