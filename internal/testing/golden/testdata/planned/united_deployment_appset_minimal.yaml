type: kubewright_united_deployment
config:
  kind: YurtAppSet
  name: web
  selector: {app: web}
  deployment_spec: {template: {spec: {containers: [{name: app, image: "nginx:1.19.3"}]}}}
  pools: {east: {}}

planned:
  objects:
    YurtAppSet.apps.openyurt.io/default/web: 7e1a710668ffea8b

shown:
  YurtAppSet.apps.openyurt.io/default/web:
    apiVersion: apps.openyurt.io/v1beta1
    kind: YurtAppSet
    metadata:
      name: web
      namespace: default
    spec:
      pools:
      - east
      workload:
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
                    name: app
        workloadTweaks:
        - pools:
          - east
          tweaks:
            replicas: 1
