type: kubewright_blueprint_resource
config:
  yaml: |
    {apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: secret}}
    ---
    {apiVersion: v1, kind: Namespace, metadata: {name: shop}}
    ---
    {apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: shop}, spec: {replicas: 0}}
  on_destroy: keep
  wait: false

written:
  Deployment/web:
    apiVersion: apps/v1
    kind: Deployment
    metadata:
      annotations:
        kubewright.io/identities: c7dca4de4ecc3a29380806b174e85756
      labels:
        kubewright.io/keep: "true"
        kubewright.io/owner: $ID
      name: web
      namespace: shop
    spec:
      replicas: 0
  Namespace/shop:
    apiVersion: v1
    kind: Namespace
    metadata:
      annotations:
        kubewright.io/identities: c7dca4de4ecc3a29380806b174e85756
      labels:
        kubewright.io/keep: "true"
        kubewright.io/owner: $ID
      name: shop
  Secret/login:
    apiVersion: v1
    data:
      password: c2VjcmV0
    kind: Secret
    metadata:
      annotations:
        kubewright.io/identities: c7dca4de4ecc3a29380806b174e85756
      labels:
        kubewright.io/keep: "true"
        kubewright.io/owner: $ID
      name: login
      namespace: default
