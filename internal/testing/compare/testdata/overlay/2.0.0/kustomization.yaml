namePrefix: shop-
resources: [objects.yaml]
configMapGenerator:
  - {name: settings, literals: [theme=dark]}
