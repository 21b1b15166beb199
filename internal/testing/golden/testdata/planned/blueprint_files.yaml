type: kubewright_blueprint_resource
config:
  files: [testdata/manifests]
  namespace: shop
  ignore_fields: [{object: Deployment/web, path: .spec.replicas}]

planned:
  objects:
    ConfigMap/shop/settings: cf83d52a0f1da3dd
    Deployment.apps/shop/web: 6aff166669c18303
    PersistentVolumeClaim/shop/data: 33a0734d16087079
    Secret/shop/login: revision 1
  source_digest: ad3e832f07823cf01ef5806f90054b658a1ddc6f56e27d70b9e1cd307e860060

shown:
  ConfigMap/shop/settings:
    apiVersion: v1
    data:
      key: value
      text: |
        <a> & é
    kind: ConfigMap
    metadata:
      name: settings
      namespace: shop
  Deployment.apps/shop/web:
    apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: web
      namespace: shop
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
          - args:
            - a
            - b
            image: web
            name: app
            ports:
            - containerPort: 80
            resources:
              limits:
                cpu: 0.5
  PersistentVolumeClaim/shop/data:
    apiVersion: v1
    kind: PersistentVolumeClaim
    metadata:
      labels:
        tier: gold
      name: data
      namespace: shop
    spec:
      accessModes:
      - ReadWriteOnce
      resources:
        requests:
          storage: 1024Mi
  Secret/shop/login: revision 1
