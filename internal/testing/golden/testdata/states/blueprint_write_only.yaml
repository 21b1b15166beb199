type: kubewright_blueprint_resource
config:
  yaml_wo: "{apiVersion: v1, kind: ConfigMap, metadata: {name: hidden}, data: {key: secret}}"
  wo_version: "1"
  on_destroy: keep

attributes:
  allow_data_loss: null
  checksums: null
  cluster: null
  definition: null
  definition_wo: null
  delete_options: null
  drift: []
  files: null
  id: 2voeipmq4anzdtsjdeg2
  if_exists: null
  ignore_fields: null
  kustomize: null
  namespace: null
  objects:
    ConfigMap/default/hidden: revision 1
  on_destroy: keep
  outputs: null
  own_imported_fields: null
  results: {}
  sensitive_results: {}
  show_values: null
  source_digest: null
  template_variables: null
  timeouts: null
  wait: null
  wait_for: null
  wo_version: "1"
  yaml: null
  yaml_wo: null

identity:
  cluster: null
  object: ConfigMap/default/hidden

private: eyJpbnZlbnRvcnkiOiJleUptYjNKdFlYUWlPakVzSW1kNmFYQWlPaUpJTkhOSlFVRkJRVUZCUVVFdk0xTlBWVmR6Y1UxU1EwWXpLeTlRYlU5bWMyUmtWVzlpVGpSMVdHbG5TMVYwYjBodldTdFVXa1poU0dwamJWTmFUakl5Tkc0NGRuRTNWa2xYTDAxUlduQm9lblp1VDA5RlRXMUZZVUpQYjBsNWVVTnlNMjAzZUc1YWEzRmpZazgxWkVkUGNsTlZMek5CTkZWRmQyTlFRMmMxYWtWUFFuaFVObXhHVVhoYVZXcG9NRW8yVG1sRFFXd3hVMVprVm5sWVRtazFiRWxYWTJ0VGEzRmlaVnBHVjFVMVVtMDNibFZzV2paQlowVm5jR1JPU0ZFMWIzTTJhMUpWU1hOTWVXeHNSVWhDVVhKbU9GaHlMeXMyTDJSUU1EZFFLM2RDWm1oWFNVRmFZV3h5ZVcxa1JtUXdlbFZ0WTNWNGNIRkdjV1pRTWxWNE5EZ3pZVEJPYzNjM1JVSkNkRk4zWmxwSVJGUjRLMlFyUW5GbVZGTlZRM1E1Y0ZSNGJYZFBPVVI0YTNwQ05UbDFUMW95YlZCMlNqSnNMemw1UjBZeE5scExXakJvWW5WWVdtcE9jRloxZFd3cllpczJkMmd4Y1dOMlkyaEVWa2czZFRFek9EQkpZbVZWTjNsWU9XWnVLMlpCVVVGQlVDOHZUM05FV1hka1dVSkJRVUU5SW4wPSJ9

cluster:
- apiVersion: v1
  data:
    key: secret
  kind: ConfigMap
  metadata:
    annotations:
      kubewright.io/identities: 2f268d0c2e61d880ae11707f21161b06
    creationTimestamp: "2026-12-29T14:01:25Z"
    labels:
      kubewright.io/keep: "true"
      kubewright.io/owner: 2voeipmq4anzdtsjdeg2
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:key: {}
        f:metadata:
          f:annotations:
            f:kubewright.io/identities: {}
          f:labels:
            f:kubewright.io/keep: {}
            f:kubewright.io/owner: {}
      manager: kubewright
      operation: Apply
      time: "2026-12-29T14:01:25Z"
    name: hidden
    namespace: default
    resourceVersion: "249"
    uid: b0e99f41-d644-45ec-9bc6-003abc64b9b2
