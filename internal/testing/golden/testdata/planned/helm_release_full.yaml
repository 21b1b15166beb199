type: kubewright_helm_release
config:
  name: app
  namespace: shop
  chart: ./testdata/chart
  description: pinned
  values: ["{small: 1, large: 86400000, list: [a, 0.5, null]}", "small: 2"]
  set: [{name: key, value: set}, {name: "a.b[0]", value: "1"}, {name: text, value: "1", type: string}]
  set_list: [{name: items, value: [a, "2"]}]

planned:
  objects:
    ConfigMap/shop/app: d634c909905b7f89
    CustomResourceDefinition.apiextensions.k8s.io/widgets.example.com: 6f03a0626a355e81
  source_digest: 923530ca0e294555f1dfca713fff3064cc36786f76a98d38eb5ac329fe2d1174

shown:
  ConfigMap/shop/app:
    apiVersion: v1
    data:
      values: '{"a":{"b":[1]},"items":["a",2],"key":"set","large":86400000,"list":["a",0.5,null],"password":"none","small":2,"text":"1"}'
    kind: ConfigMap
    metadata:
      annotations:
        meta.helm.sh/release-name: app
        meta.helm.sh/release-namespace: shop
      labels:
        app.kubernetes.io/managed-by: Helm
      name: app
      namespace: shop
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
