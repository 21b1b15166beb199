type: kubewright_helm_release
config:
  name: sensitive
  chart: ./testdata/chart
  set_sensitive: [{name: password, value: "hunter2,{}", type: literal}]
  crds: skip

attributes:
  allow_data_loss: null
  atomic: null
  chart: ./testdata/chart
  cluster: null
  crds: skip
  create_namespace: null
  delete_options: null
  dependency_update: null
  description: null
  devel: null
  disable_webhooks: null
  drift: []
  id: 2pdkn5tuestqd44bu5ft
  if_exists: null
  ignore_fields: null
  max_history: null
  metadata:
    app_version: "2"
    chart: app
    name: sensitive
    namespace: default
    revision: 1
    version: 1.0.0
  name: sensitive
  namespace: null
  objects:
    ConfigMap/default/sensitive: 0863e2ffb5ac080e
  on_destroy: null
  repository: null
  set: null
  set_list: null
  set_sensitive:
  - name: password
    type: literal
    value: hunter2,{}
  set_wo: null
  set_wo_revision: null
  show_values: null
  source_digest: e67689ec576e228596f75f9111b1ce72e250297e6b6b254dd4a2c6d4cb207057
  status: deployed
  timeouts: null
  values: null
  version: 1.0.0
  wait: null

identity:
  cluster: null
  name: sensitive
  namespace: default

private: eyJpbnZlbnRvcnkiOiJleUptYjNKdFlYUWlPakVzSW1kNmFYQWlPaUpJTkhOSlFVRkJRVUZCUVVFdk5GTlJWRFF2VkUxQ1JFWTNNM2xOVDJWbWRtSjBkV3QxVlVnMWREUkpSbmhGY1hSc2EzTXhhbWxsU21jeVQyNTBjRTh5VmxBemRVdExhMkZEYTBwaFNIbDVUbEJsTDNBNU9UUktSRTlZWVdOQmRscERWbHBoUm1GS09IaEVZbXRXUjBGdVdGZG9TbGRsUmtWVU9FNHpWRGhaUzNKVFEwUlFaMWxRUmtSYWExYzRlVXBSSzFwTlVuZzFNR2RyVFVkTVNtOTRkbTlvVkdZMWEzVlZiaXRYVlU5UmRtdGtMemR6TTNoUFlWcE1aa1ZWT0ZsbFIwUkpObk0zYTNSS05XTTNlRnA2T0VsRFRHdHhkMko0YW1aU2QyWXZlVTlWTW1VeVpVODBNelIyVEZsMWQwSlJNSFJUY1VKSGNrZExLMDF2T0U5aWMxVm1XakJhYVhGblozcDNOamswT0hwUE9Wb3JiVFo2YUhaUU5UZEZSMUpPWlZSM1NIaEZjWEJTTURadldsYzVaV1l6V2sxa2IySlZWbGwxUlVSdlZXNUtVVlJVZG5kNGNqYzVMekJPZGpGM04ySjFSRWxRU2s5eGFFbE9iMGQwVVd0UFV6QktTUzg1U0ZkV2NrOXhSREkzZVU5cmRESXpXWFpQUTFwTGVqUnhkblJaU0dWWFVIQXhWM052Y21SUU1YaDNVMGRqYkdKWWJYcGlXVWRCTW1sb2VscG5ZbXhDYUZOV2VHNTRNRzQxZEhGc2VucDJOelpXWlM5bVNEaENLMFIxYkROcGMza3ZkemcwYmxabEwwRjNRVUV2THl0YU1VUlpaVkJSU1VGQlFUMDlJbjA9In0=

cluster:
- apiVersion: v1
  data:
    values: '{"key":"default","password":"hunter2,{}"}'
  kind: ConfigMap
  metadata:
    annotations:
      kubewright.io/identities: 00036b614d4e8bb3682d1dbc8327ef51
      meta.helm.sh/release-name: sensitive
      meta.helm.sh/release-namespace: default
    creationTimestamp: "2026-12-29T14:01:26Z"
    labels:
      app.kubernetes.io/managed-by: Helm
      kubewright.io/owner: 2pdkn5tuestqd44bu5ft
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:values: {}
        f:metadata:
          f:annotations:
            f:kubewright.io/identities: {}
            f:meta.helm.sh/release-name: {}
            f:meta.helm.sh/release-namespace: {}
          f:labels:
            f:app.kubernetes.io/managed-by: {}
            f:kubewright.io/owner: {}
      manager: kubewright
      operation: Apply
      time: "2026-12-29T14:01:26Z"
    name: sensitive
    namespace: default
    resourceVersion: "265"
    uid: b04bd618-9868-47e0-9ad3-4c5e87c2ed7b
- apiVersion: v1
  data:
    release: SDRzSUFBQUFBQUFDLzVSVVhYUHFOaEQ5Szh6MjFlVGFvcERnbVQ0RWJzRGNKTnhKSVA1UWZhY2pTOEk0eUxLTFpEdkE4Tjg3TW9Fa0Q1MU9YMlJwdGRyZGMvYXNEeUJKenNFRnhhWEtkRlp6c0NDVHF3TGNBNnl5cmRKL01WNktZc2NadUlCc05PZzZxSXVHUytkMzEzWmNOTGpxWGZkUXZ6Kzh1Y0ZnZ1NELzh3SGpndXZXdFQwb3VzMUtuUlVTWEpoSnBZa1FIVnJrcFhFQ0M1UW11bExnd2lYRjBRSzZKbHR0eXMyNUpveG9ZdmJ2cUVoWmdnVTEzNnBUVE9mS3ZyTEJBbEptL3NWWW85WlNmbGlRaVNzS3VnRlhWa0pZb0hsZUNxSzVBdmZQUy9DTDhadmlXbWN5VlZjN2tnc0RwSzBDb25CVStybS9vMGpVeVd1UnN0ZTdlNEpFaGI4WDZSTWFWamdYY2hsTW1uSHVDRGFkYktMd2VmMHpMZExadEw5T2dwZkJ6TlBYczNGL2dZTTNFWVZ6OGJCcDdla3F0Ty94ZEdKSHkrSitOaDZoS0hoemNQaDQ4dmVlNjRXYzEwbDJXL241UkxIQTM4KzhKcVdoWDdQcDZTMGNmMWxRRTFFWlBBZlk4RjFMNllwVVFvTUZKVkdxS2JhbUtiS1EzSENoNkpybjVNekdLaE5mbWFCYnByNDFHVXU1L2k4T3pCbUhheHNIL1QwSmhoWGQ5YmMvdmNlS0JEZjFGMzU2L3A1Tmgvb2w5L2RKejk5RnlML0RBUzZUWE5qbTNSZk9zdEYxa2s4MFhoWXBRMktEa1cvVFhWL3c2VVRUNlp0NHlPZDFFdHIzdERjUzBiN2xUTko4Nk5EdlJZckQ5VG9KUndvditxOEpzczNkUGtMRHhzUmFtcGpodkltQ3VjQzM1Nzc0ZTVQdlhLZi9udTloUEdvU3o5OUZRVE9ZZWF6RVV5YVlOeCtPczl1VW5mSEx4OEZzb2o5cWZiMVRNMjh1cU1UQ3hHTGVEd2N2bXBUMm5tdWFUMlRyYzdhaGVZRUQ1NFMxTnhMSlp2SzA4S1A5eXljNzgwUmJkNEorL0kyRHViMEtuV0g0VlB3QngxOW1UZ3E1eWxMVDhFOE5YbGRTOHkyeURrZlQ1cHpJYk1XVkJoZTYzVzRzZitzc2ltcEx1ZHNoWmZudFgvUWV5NDlwY2p1MUU4dE5KcG5iR2JmNUhra1p5L05rdXJIc2RJeG0zTTdsZnhQTHk4MUprbTRuaGtNY3gwYVg1dU9hNVYyZFptdVo1UXpoNHZBQnhKeU9NY1R5OCtRN1ZxdFZWUkxLUDRuOStFOEFBQUQvLzk4SFdkNEFCUUFB
  kind: Secret
  metadata:
    creationTimestamp: "2026-12-29T14:01:26Z"
    labels:
      createdAt: "1798552886"
      kubewright.io/owner: 2pdkn5tuestqd44bu5ft
      kubewright.io/source: h-GWGa2n5Ugixh
      modifiedAt: "1798552886"
      name: sensitive
      owner: helm
      status: deployed
      version: "1"
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:release: {}
        f:metadata:
          f:labels:
            .: {}
            f:createdAt: {}
            f:kubewright.io/owner: {}
            f:kubewright.io/source: {}
            f:modifiedAt: {}
            f:name: {}
            f:owner: {}
            f:status: {}
            f:version: {}
        f:type: {}
      manager: kubewright
      operation: Update
      time: "2026-12-29T14:01:26Z"
    name: sh.helm.release.v1.sensitive.v1
    namespace: default
    resourceVersion: "266"
    uid: 7e73f9e9-9fd1-48c4-ad8b-ecf09c11219b
  type: helm.sh/release.v1
