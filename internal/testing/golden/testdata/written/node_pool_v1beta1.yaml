type: kubewright_node_pool
config:
  name: edge
  node_labels: {example.com/site: a}
  node_taints: [{key: example.com/edge, effect: NoSchedule}]
  wait: false
  edge_worker_label: true

cluster:
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: {name: nodepools.apps.openyurt.io}
  spec:
    group: apps.openyurt.io
    scope: Cluster
    names: {kind: NodePool}
    versions:
    - name: v1beta1
      storage: true

written:
  NodePool/edge:
    apiVersion: apps.openyurt.io/v1beta1
    kind: NodePool
    metadata:
      annotations:
        kubewright.io/identities: 4ecc597e82f2b6f762ed2c0678142830
      labels:
        kubewright.io/owner: $ID
      name: edge
    spec:
      labels:
        example.com/site: a
        openyurt.io/is-edge-worker: "true"
      taints:
      - effect: NoSchedule
        key: example.com/edge
      type: Edge
