type: kubewright_node_pool
config:
  name: edge
  node_labels: {example.com/site: a}
  node_taints: [{key: example.com/edge, effect: NoSchedule}]
  wait: false

attributes:
  allow_data_loss: null
  annotations: null
  cluster: null
  delete_options: null
  drift: []
  edge_worker_label: null
  id: xyyurr3i4mau2crshiso
  if_exists: null
  ignore_fields: null
  labels: null
  name: edge
  node_annotations: null
  node_labels:
    example.com/site: a
  node_taints:
  - effect: NoSchedule
    key: example.com/edge
    value: null
  nodes: null
  not_ready_nodes: 0
  objects:
    NodePool.apps.openyurt.io/edge: d7e6f719d54017ab
  on_destroy: null
  overrides: null
  ready_nodes: 0
  show_values: null
  timeouts: null
  type: null
  wait: false

identity:
  cluster: null
  name: edge

private: eyJpbnZlbnRvcnkiOiJleUptYjNKdFlYUWlPakVzSW1kNmFYQWlPaUpJTkhOSlFVRkJRVUZCUVVFdk0xTlFlbGMyUTFGQ1UwWTVNekpOZFhkYVZWSkZSakpyZEZGaE1EY3JNR0YwZVZwblltNW5WRmRHYlUxcVRXOTRka1IxVkZORllXczRZazVNVFRaak9DdFhOMFk1UTFsVFl6Qk9lRUprTkd4NGR5OXdVM2M1Y0hCVWVIQkZTbmh5Y2xneFUwRTJVVVl2YWxoUFMwa3lTa0ZZUldOQ2VXeGhTbXRRUkhSVVJVbFpXVlZCT1RoUVQxaG1TR3N4Ym0xQ2RtdHZaRXROYjBOMGVGcHBRazFYU1ZGaVdtUkJiMDloUkZONU1XaHNkV0o1UVM5dVNVVkVia0Z2TUVadFMyOXJjakZqU2psMlRqWXhUSFIxZGpaU0szVk1TV2RhVVZwTVJXd3dTbTV1TTNoQ1ZtRjRjR3hzWkhoRlZGRnNjRzFUVVhCNmJDODNWVXRhTkRCR1dXWjFTSFZKYjB4R2JrTnlia3RCUjA5aWJHTk1NelV5YmpKelJuSlhRblJ0TUdSNVQwOVRjRlpuSzJoemFWUlJVREZ2TTNoUFRYZDFlSFV2ZHl0SlJHRjBWV2xXTkcxeE5FVm9hVEZrWVhjdlRYbGxWemQ1Tldjek5URmpXWGxGZG1KdFZ5dDVjV1ZvZDNVNUx6VTRiVVZJTDJZeFlUTXZXWFJaYmxOclNtdzVMM3BaZEVoaWRFY3pOemxDYzBGQlVDOHZUM050TTFwMU1FSkJRVUU5SW4wPSJ9

cluster:
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata:
    name: nodepools.apps.openyurt.io
  spec:
    group: apps.openyurt.io
    names:
      kind: NodePool
    scope: Cluster
    versions:
    - name: v1beta2
      served: true
      storage: true
- apiVersion: apps.openyurt.io/v1beta2
  kind: NodePool
  metadata:
    annotations:
      kubewright.io/identities: 4ecc597e82f2b6f762ed2c0678142830
    creationTimestamp: "2026-12-29T14:01:26Z"
    generation: 1
    labels:
      kubewright.io/owner: xyyurr3i4mau2crshiso
    managedFields:
    - apiVersion: apps.openyurt.io/v1beta2
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:kubewright.io/identities: {}
          f:labels:
            f:kubewright.io/owner: {}
        f:spec:
          f:labels:
            .: {}
            f:example.com/site: {}
          f:taints: {}
          f:type: {}
      manager: kubewright
      operation: Apply
      time: "2026-12-29T14:01:26Z"
    name: edge
    resourceVersion: "279"
    uid: be4227dd-359c-4f17-8884-97e5a8ee4c66
  spec:
    labels:
      example.com/site: a
    taints:
    - effect: NoSchedule
      key: example.com/edge
    type: Edge
