type: kubewright_helm_release
config:
  name: app
  chart: ./testdata/chart

planned:
  objects:
    ConfigMap/default/app: e208e5d57dba0869
    CustomResourceDefinition.apiextensions.k8s.io/widgets.example.com: 6f03a0626a355e81
  source_digest: 2529a1394f42a5eebea831de1d137ea92e3c3768c634f6a68ba95de6ec7e2f88

shown:
  ConfigMap/default/app:
    apiVersion: v1
    data:
      values: '{"key":"default","password":"none"}'
    kind: ConfigMap
    metadata:
      annotations:
        meta.helm.sh/release-name: app
        meta.helm.sh/release-namespace: default
      labels:
        app.kubernetes.io/managed-by: Helm
      name: app
      namespace: default
  CustomResourceDefinition.apiextensions.k8s.io/widgets.example.com:
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata:
      name: widgets.example.com
    spec:
      group: example.com
      names:
        kind: Widget
        plural: widgets
      scope: Namespaced
      versions:
      - name: v1
        schema:
          openAPIV3Schema:
            type: object
        served: true
        storage: true
