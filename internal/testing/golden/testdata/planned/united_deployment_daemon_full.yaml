type: kubewright_united_deployment
config:
  kind: YurtAppDaemon
  name: web
  namespace: shop
  labels: {team: a}
  annotations: {example.com/note: "a, <b> & é"}
  selector: {app: web}
  revision_history_limit: 3
  overrides: {metadata: {labels: {extra: label}}}
  deployment_spec:
    replicas: 2
    template:
      metadata: {labels: {tier: front}}
      spec:
        initContainers: [{name: init, image: "busybox:1.37"}]
        containers:
        - {name: app, image: "nginx:1.19.3", env: [{name: KEPT, value: "1"}], resources: {limits: {cpu: 0.5}}}
        - {name: side, image: "example.com:5000/side"}
        tolerations: [{key: all, operator: Exists}]
  pool_selector: {side: east}

planned:
  objects:
    YurtAppDaemon.apps.openyurt.io/shop/web: 5c1be27166f06da3

shown:
  YurtAppDaemon.apps.openyurt.io/shop/web:
    apiVersion: apps.openyurt.io/v1alpha1
    kind: YurtAppDaemon
    metadata:
      annotations:
        example.com/note: a, <b> & é
      labels:
        extra: label
        team: a
      name: web
      namespace: shop
    spec:
      nodepoolSelector:
        matchLabels:
          side: east
      revisionHistoryLimit: 3
      selector:
        matchLabels:
          app: web
      workloadTemplate:
        deploymentTemplate:
          metadata:
            labels:
              app: web
          spec:
            replicas: 2
            selector:
              matchLabels:
                app: web
            template:
              metadata:
                labels:
                  app: web
                  tier: front
              spec:
                containers:
                - env:
                  - name: KEPT
                    value: "1"
                  image: nginx:1.19.3
                  imagePullPolicy: IfNotPresent
                  name: app
                  resources:
                    limits:
                      cpu: 0.5
                - image: example.com:5000/side
                  imagePullPolicy: Always
                  name: side
                initContainers:
                - image: busybox:1.37
                  name: init
                tolerations:
                - key: all
                  operator: Exists
