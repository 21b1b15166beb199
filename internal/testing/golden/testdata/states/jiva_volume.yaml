type: kubewright_jiva_volume
config:
  name: db
  capacity: 1Gi
  operator_version: 3.6.0
  wait: false

attributes:
  allow_data_loss: null
  annotations: null
  capacity: 1Gi
  claim: null
  cluster: null
  delete_options: null
  drift: []
  fs_type: null
  id: my3ch2jeltmxby7crizk
  if_exists: null
  ignore_fields: null
  iqn: ""
  labels: null
  name: db
  namespace: null
  objects:
    JivaVolume.openebs.io/default/db: 6ea3480cffb95ed8
    JivaVolumePolicy.openebs.io/default/db: 1d431c079672b7ca
  on_destroy: null
  operator_version: 3.6.0
  overrides: null
  phase: ""
  policy: null
  ready_replicas: 0
  replica_storage_class: null
  replicas: null
  show_values: null
  target_portal: ""
  timeouts: null
  volume_mode: null
  wait: false

identity:
  cluster: null
  name: db
  namespace: default

private: eyJpbnZlbnRvcnkiOiJleUptYjNKdFlYUWlPakVzSW1kNmFYQWlPaUpJTkhOSlFVRkJRVUZCUVVFdk9GSlVlbGMzWWxCQ1F6aG1OQzlDY3l0b1JYTlRWRXQxZFZkTVdUaFNUa1ZNYVU0MEwzZFZVbU5IWm14Vk1VaEthRzFUYTNWelJXWjJaRU5WZFUxTFJHUlNURVIwVmtKb09GaE5OM1Y0ZHpsb1ZsbzBUbTlMYURkS1dEbEZiRmRrUzBkTVkyZE5SR0pWUVVKamQwOXdhbmRVYTNSRGVqaHJWMEV4Y0dkTWNuQkdXVzlSTVZkSlFYRlViMEp3ZVdoSVFWUkxka013YUZGTFZWVkxSVTlSY3pSVFNGbFphbXB0UVd0alNsSklRalpVUTAxTlFrMHdhVzVOUW1OU1NVNVZXVUZ6VDBZeFlVUnZkRVF4ZUU1VE1UUldZMmQyVFc5UmVVOVhkbTEzYmpWTVRtVTJaazFIV0RoclYwZEJZVWxWVVdWR1ZrWkVUSGx3ZEdaMFowWlFRbVpYTUZVMlNrdGhWU3M1TVUxd01YRnJPR3huTmpKV2VUVlhkbFkxVVVOc1NtUmxVV2RPV205UmR6bHVOWEEwV0ZvM05Xd3pRak5wZG1KQ1R6UlpNbGxMYmxoR2FDODRZVWh0VURrd1ZGTTFUWEY2WTJvMWRtVlNNRzV4T0ZwaVlraFJhQ3RsTms1TlpqbGxXRlF4WkZCTFpESlRRVlJoTjNoMFQxRlNhMVV2V0V3eFZtOUlkRlk1Y1ZwNVVGaEhZVUZZUzNZMlJXWTNiMGRqVURSVWEzZHFMMlYyYTA5aVpXaG1ibEZZYm1OVGRUTlVNa3R3TUVKdWFsaGhUVGRDZFdadVQwaEhhbFF3WlZac1IwOWxlbkYzVnpWaE5HUjRZV2xwV0daMFkzWXpiRkl2VFN0aFdESXlVSGRXUWxrNWFqRlZhalZXU25CWE1tWjVTM2h5VlUxblpVaDNVVVZoTDA1SWExYzBRbGQxYUVKMU0wOVRiVVIyUlNzMlNucERja2h0ZEVSNEwwVk5RbG80UmtwTlZXa3haM2RJUTFWcmVGTnRTbGxuZDJwQloyMUZTMWRJUVdWM04ybHdTSE5SYXk5R2MyWmlNVEp6ZUZkbGFXNDVNMFZDSzA1aFZTdEZURXBvUTJOdWNIbzVjMWsyV0hSNWRIQXlZakpKTkRodU1USXdLMGhPYUV0amFtcHNXRXBtUzFnNVVHWkpaREFyUkV0bFkzbDBNMDQ0T0cwd2VGaHdjV3dyUkdZNU5qa3piakZFZFRsVlNHUTNXbVY0Um5WWU9TODJVR3cxVEdoV01UTjZMeTlSZDBGQlVDOHZjU3RyZVdGU09FWkJRVUU5SW4wPSJ9

cluster:
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata:
    name: jivavolumes.openebs.io
  spec:
    group: openebs.io
    names:
      kind: JivaVolume
    scope: Namespaced
    versions:
    - name: v1
      served: true
      storage: true
- apiVersion: openebs.io/v1
  kind: JivaVolume
  metadata:
    annotations:
      kubewright.io/identities: 1fe22e8af3a921c22e11b71ee665c1db
      kubewright.io/operator-version: 3.6.0
      openebs.io/volume-policy: db
    creationTimestamp: "2026-12-29T14:01:26Z"
    generation: 1
    labels:
      kubewright.io/owner: my3ch2jeltmxby7crizk
      openebs.io/component: jiva-volume
      openebs.io/persistent-volume: db
    managedFields:
    - apiVersion: openebs.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:kubewright.io/identities: {}
            f:kubewright.io/operator-version: {}
            f:openebs.io/volume-policy: {}
          f:labels:
            f:kubewright.io/owner: {}
            f:openebs.io/component: {}
            f:openebs.io/persistent-volume: {}
        f:spec:
          f:accessType: {}
          f:capacity: {}
          f:pv: {}
        f:versionDetails:
          .: {}
          f:desired: {}
          f:status:
            .: {}
            f:current: {}
            f:dependentsUpgraded: {}
      manager: kubewright
      operation: Apply
      time: "2026-12-29T14:01:26Z"
    name: db
    namespace: default
    resourceVersion: "273"
    uid: efb6c111-55bd-4647-8314-bda45fde5643
  spec:
    accessType: mount
    capacity: 1Gi
    pv: db
  versionDetails:
    desired: 3.6.0
    status:
      current: 3.6.0
      dependentsUpgraded: true
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata:
    name: jivavolumepolicies.openebs.io
  spec:
    group: openebs.io
    names:
      kind: JivaVolumePolicy
    scope: Namespaced
    versions:
    - name: v1
      served: true
      storage: true
- apiVersion: openebs.io/v1
  kind: JivaVolumePolicy
  metadata:
    annotations:
      kubewright.io/identities: 1fe22e8af3a921c22e11b71ee665c1db
    creationTimestamp: "2026-12-29T14:01:26Z"
    generation: 1
    labels:
      kubewright.io/owner: my3ch2jeltmxby7crizk
    managedFields:
    - apiVersion: openebs.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:kubewright.io/identities: {}
          f:labels:
            f:kubewright.io/owner: {}
        f:spec:
          f:replicaSC: {}
          f:serviceAccountName: {}
          f:target:
            .: {}
            f:replicationFactor: {}
      manager: kubewright
      operation: Apply
      time: "2026-12-29T14:01:26Z"
    name: db
    namespace: default
    resourceVersion: "272"
    uid: 35dc9578-d5db-4678-8745-e97e6e187bec
  spec:
    replicaSC: openebs-hostpath
    serviceAccountName: default
    target:
      replicationFactor: 3
