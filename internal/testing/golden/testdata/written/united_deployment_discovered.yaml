# Without a kind, the one that yurt-app-manager serves is chosen.
type: kubewright_united_deployment
config:
  name: web
  selector: {app: web}
  deployment_spec: {template: {spec: {containers: [{name: app, image: "nginx:1.19.3"}]}}}
  pools: {east: {}}
  wait: false

cluster:
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: {name: yurtappsets.apps.openyurt.io}
  spec:
    group: apps.openyurt.io
    scope: Namespaced
    names: {kind: YurtAppSet}
    versions:
    - name: v1alpha1
      storage: true
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: {name: uniteddeployments.apps.openyurt.io}
  spec:
    group: apps.openyurt.io
    scope: Namespaced
    names: {kind: UnitedDeployment}
    versions:
    - name: v1alpha1
      storage: true

written:
  UnitedDeployment/web:
    apiVersion: apps.openyurt.io/v1alpha1
    kind: UnitedDeployment
    metadata:
      annotations:
        kubewright.io/identities: 38b15d597a9e2cb51ef76a9d6f2d723f
      labels:
        kubewright.io/owner: $ID
      name: web
      namespace: default
    spec:
      selector:
        matchLabels:
          app: web
      topology:
        pools:
        - name: east
          nodeSelectorTerm:
            matchExpressions:
            - key: apps.openyurt.io/nodepool
              operator: In
              values:
              - east
          replicas: 1
      workloadTemplate:
        deploymentTemplate:
          metadata:
            labels:
              app: web
          spec:
            selector:
              matchLabels:
                app: web
            template:
              metadata:
                labels:
                  app: web
              spec:
                containers:
                - image: nginx:1.19.3
                  imagePullPolicy: IfNotPresent
                  name: app
