type: kubewright_helm_release
config:
  name: write-only
  chart: ./testdata/chart
  set_wo: [{name: token, value: hidden}]
  set_wo_revision: 2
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
  id: ozgauwkhetvuw2vbnexl
  if_exists: null
  ignore_fields: null
  max_history: null
  metadata:
    app_version: "2"
    chart: app
    name: write-only
    namespace: default
    revision: 1
    version: 1.0.0
  name: write-only
  namespace: null
  objects:
    ConfigMap/default/write-only: revision 1
  on_destroy: null
  repository: null
  set: null
  set_list: null
  set_sensitive: null
  set_wo: null
  set_wo_revision: 2
  show_values: null
  source_digest: 3d93b13d6bae5b28021fe94b61a3773a15fbb82413ce7a2b414a2eade4b9826a
  status: deployed
  timeouts: null
  values: null
  version: 1.0.0
  wait: null

identity:
  cluster: null
  name: write-only
  namespace: default

private: eyJpbnZlbnRvcnkiOiJleUptYjNKdFlYUWlPakVzSW1kNmFYQWlPaUpJTkhOSlFVRkJRVUZCUVVFdk5GTlJWREl2WWsxQmVrWTNMM05aVUVaMk5UUjRjWEJ5WkhVMlIwSjFlWFJyUTB4dmFuTlBiRVZZV25kdFZFcHJNbEZ1VjFwSWRsQjBhVUp6TW5kWlZVSXdSV2xQU2pjdlJESXJaMkZtUzJWU2JVRjJPRVZ1V2pWWGRVZzNRbUpUYkV4WmJUZHFZMlY0TWtwUFYzVlBOQzg1UVZCdGFHNW5ZMDkzYUdkUmMzUm9VVFp5UldkRGFqYzJia0pJYjNSblZVOXhjRXBUUTBKRmMweHZWbWhYY1ZwM1ZqWmxjVWN6WVRWMVRWWk5OVlpVWm5KQmFFeDNSa1o2ZGtzemNUbDFTMkZpYzFNMU1WUlRSVU5vTjNNd2RYbDBaVFZaZERSSlZHWXhSQzl5WTNWRk5tZEhiRVZzTW1GcVVucE9UVVpDYWt4aE1HOXBjWEJ2ZEV4cVNHb3hTRTVFTUU1RlZuUm5UVkJxYjJZM2VUSktVbGxhZFRSQmNEbE5jRUZqVm1KcGRtbFFRMHN4TVVWaFRqSk9iSGhXWmk5VFF6bHNOMWhVVm5odmRIcDVhbEpRTTBndlQyMHJUbTFUU0N0SWVHWTVNME40V0dwU2F6SnJWbTlzY0RSTldWTkJNamR1UTFkelVFeHVXbkJrZG5Rd0wyWmtPUzlsYTFWNGNtNHpWalVyTDJ3MVZTODNOakp3Y0ZsNmFtdE5RMnBNV0haT2FERnBOVWhhVnpSdlZWSjFXVmRNWkZscmJWUnFUMUp2Um5SV0syNTFUVWgzT0ZCelozcDNUamh3TTJRMlV5OHpMMEY1TDI1M1QzZEJRUzh2TDFGVWVsTjZWV2RKUVVGQlBUMGlmUT09In0=

cluster:
- apiVersion: v1
  data:
    values: '{"key":"default","password":"none","token":"hidden"}'
  kind: ConfigMap
  metadata:
    annotations:
      kubewright.io/identities: 53cc331c43cb36deb3fa219660db4eb2
      meta.helm.sh/release-name: write-only
      meta.helm.sh/release-namespace: default
    creationTimestamp: "2026-12-29T14:01:26Z"
    labels:
      app.kubernetes.io/managed-by: Helm
      kubewright.io/owner: ozgauwkhetvuw2vbnexl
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
    name: write-only
    namespace: default
    resourceVersion: "269"
    uid: 2fdddbeb-29bf-4cf8-9203-707a4f8ec319
- apiVersion: v1
  data:
    release: SDRzSUFBQUFBQUFDLzVSVTMyL2lPQkQrVjlEY2EyaVRVTmdTNlI0S1d3amJsbFVMelE5ZlZpZkhOaUhGc1hQWVNRb1YvL3ZKb2REMjRYVGFsOFNlR2MvTTk4MW52NEhBQlFNUG1tMnVXVmNLdmdNTGNyR1M0TDNCS3Q4cS9UZGxKWmM3UnNFRDEzWUhYY2Z0dXNPbGMrWFpqdWNPTHE0RzEwNy8rbXJRUjJBQng3OTVnRExPZEJ2YWJoVFo1cVhPcFFBUFprSnB6SG1IeUtJMFFXQ0IwbGhYQ2p3NGx6aFlRTlo0cTAyN0JkT1lZbzNOK2gwV0xrdXdvR1piZGN6cFhOZ1hObGlBeXp3NEcydTN0WlFmRnRmazVaSnN3Qk1WNXhab1ZwUWNhNmJBKyt1Yy9HeThWRXpyWEdUcVlvY0xib0MwWFVBY2pjcWdDSGJFNVhYNklqUDZjbnVIWFY2aDd6SjdkSWNWS3JoWWhwTm1YRGljVGllYk9IcGEvOHhrTnB2MjEybjRQSmo1K3R0czNGK2c4SlhIMFp6ZmIxcDd0b3JzT3pTZDJQRlMzczNHSXpjT1h4MFVQUnpqL2FkNkllWjFtdDlVUVRGUk5BejJNNy9KU0JUVWRIbzhDNGRmRnRTWVZ3YlBHMnpZcnFWMGhTdXV3WUlTSzlYSXJSbUtrSUlaTGhSWnN3S2YyRmpsL0NzVFpFdlZaWlBUak9uLzQ4RHNVYlMyVWRqZjQzQllrVjEvKzlOL3FIQjRYWC9ocHhmczZYU29uNHRnbi9hQ1hld0d0eWhFWlZwdzI1ejd3bGsrK3BZV0U0MldNcU11M3lBM3NNbXV6OWwwb3NuMGxkOFg4enFON0R2U0cvRjQzM0ltU0RGMHlIZVpvV2k5VHFPUlFvditTK3JheHJlUDNXRmpjaTFOem1qZXhPR2NvNXZUWElLOXFYZnFNM2l2ZHo4ZU5ha2Y3T0t3R2N4OFdxSXA1ZFNmRDhmNVRVWlArTVhEWURiUkg3MiszS3FaUCtkRUlHNXlVZitIZ3haTlJucFBOU2ttb28wNTJkeTVSS0Z6eE5vYjhYUXplVndFOGY3NWs1MzZ2TzA3ZFgvOGc4SzV2WXFjWWZRby80VERMM05QcEZqbG1SbTRsaHRtWkw3T0tXWEN6TGZBSWw4eHBjR0RicmViaUQ4NkMxbHRDZk02dUN3di8wUG9pZmk0Umw2bmRoS3h5UVgxT3VPMjBBTXVFM0c2a2w0aU9oMGpGcS96OGRJazR1dzZpdEhySlBDV0pJbFJwUGw1NXZPdVM3TzB6T2Vrem5PQTBlaloyMEk3dTQ0QXplcVFRQ0krUHdXTzFZcFhsWml3VCtvLy9Cc0FBUC8vZmEwOTloSUZBQUE9
  kind: Secret
  metadata:
    creationTimestamp: "2026-12-29T14:01:26Z"
    labels:
      createdAt: "1798552886"
      kubewright.io/owner: ozgauwkhetvuw2vbnexl
      kubewright.io/source: hhSZpPU0lNAYFh
      modifiedAt: "1798552886"
      name: write-only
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
    name: sh.helm.release.v1.write-only.v1
    namespace: default
    resourceVersion: "270"
    uid: d8acb323-87ae-431d-aede-e0929feb015c
  type: helm.sh/release.v1
