type: kubewright_node_pool
config:
  name: edge

planned:
  objects:
    NodePool.apps.openyurt.io/edge: 598347cb0e4dfed7

shown:
  NodePool.apps.openyurt.io/edge:
    apiVersion: apps.openyurt.io/v1beta2
    kind: NodePool
    metadata:
      name: edge
    spec:
      type: Edge
