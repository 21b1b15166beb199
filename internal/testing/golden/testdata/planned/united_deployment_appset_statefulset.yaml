type: kubewright_united_deployment
config:
  kind: YurtAppSet
  name: web
  namespace: shop
  labels: {team: a}
  annotations: {example.com/note: "a, <b> & é"}
  selector: {app: web}
  revision_history_limit: 3
  overrides: {metadata: {labels: {extra: label}}}
  statefulset_spec:
    replicas: 2
    template:
      metadata: {labels: {tier: front}}
      spec:
        initContainers: [{name: init, image: "busybox:1.37"}]
        containers:
        - {name: app, image: "nginx:1.19.3", env: [{name: KEPT, value: "1"}], resources: {limits: {cpu: 0.5}}}
        - {name: side, image: "example.com:5000/side"}
        tolerations: [{key: all, operator: Exists}]
    serviceName: web
    volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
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
    YurtAppSet.apps.openyurt.io/shop/web: b8c015092890066d

shown:
  YurtAppSet.apps.openyurt.io/shop/web:
    apiVersion: apps.openyurt.io/v1beta1
    kind: YurtAppSet
    metadata:
      annotations:
        example.com/note: a, <b> & é
      labels:
        extra: label
        team: a
      name: web
      namespace: shop
    spec:
      pools:
      - east
      - west
      revisionHistoryLimit: 3
      workload:
        workloadTemplate:
          statefulSetTemplate:
            metadata:
              labels:
                app: web
            spec:
              replicas: 2
              selector:
                matchLabels:
                  app: web
              serviceName: web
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
                    name: app
                    resources:
                      limits:
                        cpu: 0.5
                  - image: example.com:5000/side
                    name: side
                  initContainers:
                  - image: busybox:1.37
                    name: init
                  tolerations:
                  - key: all
                    operator: Exists
              volumeClaimTemplates:
              - metadata:
                  name: data
                spec:
                  accessModes:
                  - ReadWriteOnce
                  resources:
                    requests:
                      storage: 1Gi
        workloadTweaks:
        - pools:
          - east
          tweaks:
            containerImages:
            - name: app
              targetImage: nginx:1.19.0
            - name: init
              targetImage: busybox:1.36
            patches:
            - operation: add
              path: /spec/template/spec/affinity
              value:
                nodeAffinity:
                  requiredDuringSchedulingIgnoredDuringExecution:
                    nodeSelectorTerms:
                    - matchExpressions:
                      - key: zone
                        operator: In
                        values:
                        - a
                        - b
            - operation: add
              path: /spec/template/spec/containers
              value:
              - env:
                - name: KEPT
                  value: "1"
                - name: SITE
                  value: east
                image: nginx:1.19.0
                name: app
                resources:
                  limits:
                    cpu: 500m
              - image: example.com:5000/side
                name: side
                resources: {}
            - operation: add
              path: /spec/template/spec/tolerations
              value:
              - key: all
                operator: Exists
              - effect: NoExecute
                key: edge
                operator: Equal
                tolerationSeconds: 30
                value: far
            replicas: 3
        - pools:
          - west
          tweaks:
            replicas: 2
