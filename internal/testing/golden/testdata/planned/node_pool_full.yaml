type: kubewright_node_pool
config:
  name: edge
  labels: {team: a}
  annotations: {example.com/note: "a, <b> & é"}
  type: Cloud
  nodes: [node1, node2]
  node_labels: {example.com/site: a}
  node_annotations: {example.com/rack: "7"}
  node_taints: [{key: example.com/edge, value: far, effect: NoSchedule}, {key: spot, effect: NoExecute}]
  edge_worker_label: true
  overrides: {spec: {hostNetwork: true}}

planned:
  objects:
    NodePool.apps.openyurt.io/edge: ca43ef2da7732c62

shown:
  NodePool.apps.openyurt.io/edge:
    apiVersion: apps.openyurt.io/v1beta2
    kind: NodePool
    metadata:
      annotations:
        example.com/note: a, <b> & é
      labels:
        team: a
      name: edge
    spec:
      annotations:
        example.com/rack: "7"
      hostNetwork: true
      labels:
        example.com/site: a
        openyurt.io/is-edge-worker: "false"
      taints:
      - effect: NoSchedule
        key: example.com/edge
        value: far
      - effect: NoExecute
        key: spot
      type: Cloud
