type: kubewright_united_deployment
config:
  kind: UnitedDeployment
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
  pools:
    west: {}
    east:
      replicas: 3
      images: {app: "nginx:1.19.0", init: "busybox:1.36"}
      tolerations: [{key: edge, operator: Equal, value: far, effect: NoExecute, toleration_seconds: 30}]
      node_selector_term: [{key: zone, operator: In, values: [a, b]}]
      patch: "spec: {template: {spec: {containers: [{name: app, env: [{name: SITE, value: east}]}]}}}"

planned:
  objects:
    UnitedDeployment.apps.openyurt.io/shop/web: 1e69a3349194da62

shown:
  UnitedDeployment.apps.openyurt.io/shop/web:
    apiVersion: apps.openyurt.io/v1alpha1
    kind: UnitedDeployment
    metadata:
      annotations:
        example.com/note: a, <b> & é
      labels:
        extra: label
        team: a
      name: web
      namespace: shop
    spec:
      revisionHistoryLimit: 3
      selector:
        matchLabels:
          app: web
      topology:
        pools:
        - name: east
          nodeSelectorTerm:
            matchExpressions:
            - key: zone
              operator: In
              values:
              - a
              - b
          patch:
            spec:
              template:
                spec:
                  containers:
                  - env:
                    - name: SITE
                      value: east
                    image: nginx:1.19.0
                    name: app
                  initContainers:
                  - image: busybox:1.36
                    name: init
          replicas: 3
          tolerations:
          - effect: NoExecute
            key: edge
            operator: Equal
            tolerationSeconds: 30
            value: far
        - name: west
          nodeSelectorTerm:
            matchExpressions:
            - key: apps.openyurt.io/nodepool
              operator: In
              values:
              - west
          replicas: 2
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
