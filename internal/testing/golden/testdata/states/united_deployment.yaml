type: kubewright_united_deployment
config:
  name: web
  selector: {app: web}
  deployment_spec: {template: {spec: {containers: [{name: app, image: "nginx:1.19.3"}]}}}
  pools: {east: {replicas: 2}}
  wait: false

attributes:
  allow_data_loss: null
  annotations: null
  cluster: null
  delete_options: null
  deployment_spec:
    type:
    - object
    - template:
      - object
      - spec:
        - object
        - containers:
          - tuple
          - - - object
              - image: string
                name: string
    value:
      template:
        spec:
          containers:
          - image: nginx:1.19.3
            name: app
  drift: []
  id: nyqnjb55aa35fp6m55cn
  if_exists: null
  ignore_fields: null
  kind: YurtAppSet
  labels: null
  name: web
  namespace: null
  objects:
    YurtAppSet.apps.openyurt.io/default/web: a064aa1f0240ba6b
  on_destroy: null
  overrides: null
  pool_selector: null
  pools:
    east:
      images: null
      node_selector_term: null
      patch: null
      replicas: 2
      tolerations: null
  ready_replicas: 0
  revision_history_limit: null
  selector:
    app: web
  show_values: null
  statefulset_spec: null
  timeouts: null
  wait: false
  workloads: {}

identity:
  cluster: null
  name: web
  namespace: default

private: eyJpbnZlbnRvcnkiOiJleUptYjNKdFlYUWlPakVzSW1kNmFYQWlPaUpJTkhOSlFVRkJRVUZCUVVFdk4zbFJUVmN2WWsxQ1EwWTVMelpOYlhsWGJtTndWR0UxYlZsRWFWUjFORlJaVHpCQ1ZFbEdTaTlKVlUxaFNrbG5hbmhLVkdkUUx6azRTWGxKWjJodlVFaFVTbmQxU0RSMmJtWjJNMmx6Uld0cE5tOURUMGxXU0hSeVFXRXJMM1pwVjJadlpscDNOVlF2WVd4RVZIcFVOMnRLVW1saE0yaHBOVFpMYnpkVGFrVk1WM3BKUzBSTVEyMU1UVWxCUjB4RVZWZFFhMmhSU1VScE1Hd3dSMjlHUVhGb1kweHNZVmsxZVc1c1ZqVlViWEJOY1RCMVVIaDViR0UyZVZSTk1FeHNZeTlNZW5kUlNrSkpjWFZFV2tvcmFqbGllalZrUmxjMlUyVkxSRUZMSzJJeU5HVmlOMlUzYzA0M1REWXdTR1kyV2sxM1V6WkVRVk5GV21KUGJWbHlhREJqTUhoTGFWRmpWRXBEWVhnd2FtRXlabXBhUm5FelFtWldRbEF4V0VSdlZuRlNXbU15WVVKcmEwWkJjbUpPTVRreU1pOHpSbGhsVjFrMFNFRTBTbXhOU21kUlpXRTRhV1Z6ZEdoWVVEaDVVMFkyYTJoUVpVOHlaa2RxVjIxbFpEbHRNM2xRVlhvek9FOW5OMnd5YjJwVlRURkpaRFZIVURadWVFSnViRFoxYVVwMk0wVjBSR3gwTHpWbVMyVllaalkxUWpjNUsza3pUbmx0ZGpZMmNrODJjVFpGVFRadGFqSlNTWE5uZGxST1kybDVNbll5TTAxWU9VMVpUMnR6YnpkWlZYaHpOek5YTW01ck5XSTNXalJRVUhGb1FqRkhaVXQ1TmtvMmVFZzBiVWg0ZFU0M2QyNDNja3BzTkhOS09HVnNka0ZCUVVFdkx5dFpVMVZUU1ZaQlRVRkJRVDA5SW4wPSJ9

cluster:
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata:
    name: yurtappsets.apps.openyurt.io
  spec:
    group: apps.openyurt.io
    names:
      kind: YurtAppSet
    scope: Namespaced
    versions:
    - name: v1beta1
      served: true
      storage: true
- apiVersion: apps.openyurt.io/v1beta1
  kind: YurtAppSet
  metadata:
    annotations:
      kubewright.io/identities: 1934b638fe83a41f58b1e5a4eb5f8119
    creationTimestamp: "2026-12-29T14:01:26Z"
    generation: 1
    labels:
      kubewright.io/owner: nyqnjb55aa35fp6m55cn
    managedFields:
    - apiVersion: apps.openyurt.io/v1beta1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:kubewright.io/identities: {}
          f:labels:
            f:kubewright.io/owner: {}
        f:spec:
          f:pools: {}
          f:workload:
            .: {}
            f:workloadTemplate:
              .: {}
              f:deploymentTemplate:
                .: {}
                f:metadata:
                  .: {}
                  f:labels:
                    .: {}
                    f:app: {}
                f:spec:
                  .: {}
                  f:selector:
                    .: {}
                    f:matchLabels:
                      .: {}
                      f:app: {}
                  f:template:
                    .: {}
                    f:metadata:
                      .: {}
                      f:labels:
                        .: {}
                        f:app: {}
                    f:spec:
                      .: {}
                      f:containers: {}
            f:workloadTweaks: {}
      manager: kubewright
      operation: Apply
      time: "2026-12-29T14:01:26Z"
    name: web
    namespace: default
    resourceVersion: "281"
    uid: ef879a44-e45e-4edf-b365-911d2bd42f0e
  spec:
    pools:
    - east
    workload:
      workloadTemplate:
        deploymentTemplate:
          metadata:
            labels:
              app: web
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
                - image: nginx:1.19.3
                  name: app
      workloadTweaks:
      - pools:
        - east
        tweaks:
          replicas: 2
