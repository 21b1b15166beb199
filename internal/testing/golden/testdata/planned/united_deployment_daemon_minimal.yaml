type: kubewright_united_deployment
config:
  kind: YurtAppDaemon
  name: web
  selector: {app: web}
  deployment_spec: {template: {spec: {containers: [{name: app, image: "nginx:1.19.3"}]}}}
  pool_selector: {side: east}

planned:
  objects:
    YurtAppDaemon.apps.openyurt.io/default/web: 99b8f272ffb524dc

shown:
  YurtAppDaemon.apps.openyurt.io/default/web:
    apiVersion: apps.openyurt.io/v1alpha1
    kind: YurtAppDaemon
    metadata:
      name: web
      namespace: default
    spec:
      nodepoolSelector:
        matchLabels:
          side: east
      selector:
        matchLabels:
          app: web
      workloadTemplate:
        deploymentTemplate:
          metadata:
            labels:
              app: web
          spec:
            replicas: 1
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
