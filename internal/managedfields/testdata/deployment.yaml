# Kubewright applied this Deployment. A mesh injected a sidecar, an autoscaler scaled it, and someone ran kubectl edit.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  labels: {app: web, team: shop}
  managedFields:
  - manager: kubewright
    operation: Apply
    fieldsV1:
      f:metadata: {f:labels: {f:app: {}}}
      f:spec:
        f:selector: {}
        f:template: {f:spec: {f:containers: {'k:{"name":"web"}': {.: {}, f:name: {}, f:image: {}}}}}
  - manager: mesh
    operation: Apply
    fieldsV1:
      f:spec:
        f:template: {f:spec: {f:containers: {'k:{"name":"proxy"}': {.: {}, f:name: {}, f:image: {}}}}}
  - manager: kubectl-edit
    operation: Update
    fieldsV1:
      f:metadata: {f:labels: {.: {}, f:app: {}, f:team: {}}}
      f:spec: {f:paused: {}}
  - manager: kube-controller-manager
    operation: Update
    subresource: scale
    fieldsV1: {f:spec: {f:replicas: {}}}
  - manager: rollouts
    operation: Apply
    subresource: status
    fieldsV1: {f:status: {f:replicas: {}}}
spec:
  paused: true
  replicas: 3
  revisionHistoryLimit: 10
  selector: {matchLabels: {app: web}}
  template: {spec: {containers: [{name: web, image: web}, {name: proxy, image: envoy}]}}
status: {replicas: 3}
