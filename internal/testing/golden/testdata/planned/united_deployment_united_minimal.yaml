type: kubewright_united_deployment
config:
  kind: UnitedDeployment
  name: web
  selector: {app: web}
  deployment_spec: {template: {spec: {containers: [{name: app, image: "nginx:1.19.3"}]}}}
  pools: {east: {}}

planned:
  objects:
    UnitedDeployment.apps.openyurt.io/default/web: c96bb4999a40f73b

shown:
  UnitedDeployment.apps.openyurt.io/default/web:
    apiVersion: apps.openyurt.io/v1alpha1
    kind: UnitedDeployment
    metadata:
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
