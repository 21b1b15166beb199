type: kubewright_blueprint_resource
config:
  definition:
  - {apiVersion: v1, kind: Namespace, metadata: {name: shop}}
  - apiVersion: example.com/v1
    kind: Widget
    metadata: {name: w, namespace: shop, uid: exported, resourceVersion: "7", labels: {kubewright.io/owner: exported}}
    spec: {large: 86400000, half: 0.5, none: null, empty: {}, list: [], mixed: [1, a, true]}

planned:
  objects:
    Namespace/shop: 8f2a7754342e0046
    Widget.example.com/shop/w: 8c6db2fabacd186f

shown:
  Namespace/shop:
    apiVersion: v1
    kind: Namespace
    metadata:
      name: shop
  Widget.example.com/shop/w:
    apiVersion: example.com/v1
    kind: Widget
    metadata:
      name: w
      namespace: shop
    spec:
      empty: {}
      half: 0.5
      large: 86400000
      list: []
      mixed:
      - 1
      - a
      - true
