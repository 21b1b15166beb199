type: kubewright_blueprint_resource
config:
  yaml: "{apiVersion: v1, kind: ConfigMap, metadata: {name: theirs}, data: {key: value}}"
  if_exists: patch

attributes:
  allow_data_loss: null
  checksums: null
  cluster: null
  definition: null
  definition_wo: null
  delete_options: null
  drift: []
  files: null
  id: aftubxlvzdlt2rxkg5ir
  if_exists: patch
  ignore_fields: null
  kustomize: null
  namespace: null
  objects:
    ConfigMap/default/theirs: 98bc58dbc1ce3757
  on_destroy: null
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
  wo_version: null
  yaml: '{apiVersion: v1, kind: ConfigMap, metadata: {name: theirs}, data: {key: value}}'
  yaml_wo: null

identity:
  cluster: null
  object: ConfigMap/default/theirs

private: eyJpbnZlbnRvcnkiOiJleUptYjNKdFlYUWlPakVzSW1kNmFYQWlPaUpJTkhOSlFVRkJRVUZCUVVFdk1IbFBkMWR5UkUxQ1FrVTNMekpOVDJOMWExUjFVVzB3YWxkSWJHdExUMFJYYTNaYVlVNWtVbmxMU2xwVFZGcFpSVXd2ZG1OUmRIQllkRmxhY0dwSVRVUmphMk5VUm5ob2NqRm9SemR6TW01SVlsVk1NV2hoUjJrMWJGVmllVVZPUjJaWWVVRkxURzV2Y25wM2JFRlpTbVZWVVU4eGFVMU9VbEUyZFd0eWRYbFJia1JzYWxOSmQyaEJXVVp0TlhSdGNWcDRjSEZ3TVZNMVdGZE9WbVpGWVRad1YxTjZTa2MyYzJWcU1qSjVaMnREVkVoSlZHNWFMemRWZFRsU1RWVlBTbmRyUmpGcFl6bDRMeXNyWWtSaGJWVnRiVzFTTDBSRU1XZHlTRU51VEVwWVVua3pPVzVQZW5wSlZpdHRabEJOZERKR2FEUldLMlZVTVhOdVlUZ3JNelZpZGl0UWNUbG9LemhCUVVGRUx5ODNiRFYzV0c5SlFWRkJRU0o5In0=

cluster:
- apiVersion: v1
  data:
    key: value
    own: value
  kind: ConfigMap
  metadata:
    creationTimestamp: "2026-12-29T14:01:25Z"
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:key: {}
      manager: kubewright-aftubxlvzdlt2rxkg5ir
      operation: Apply
      time: "2026-12-29T14:01:25Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:own: {}
      manager: someone
      operation: Update
      time: "2026-12-29T14:01:25Z"
    name: theirs
    namespace: default
    resourceVersion: "246"
    uid: c79555c9-14fa-441d-ad7a-32a99e10bc88
