type: kubewright_blueprint_resource
config:
  yaml: "{apiVersion: v1, kind: ConfigMap, metadata: {name: theirs}, data: {key: value}}"
  if_exists: use

attributes:
  allow_data_loss: null
  checksums: null
  cluster: null
  definition: null
  definition_wo: null
  delete_options: null
  drift: []
  files: null
  id: j3wj6qtf3nkoyljquqxd
  if_exists: use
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

private: eyJpbnZlbnRvcnkiOiJleUptYjNKdFlYUWlPakVzSW1kNmFYQWlPaUpJTkhOSlFVRkJRVUZCUVVFdmVWUk1jMUZ5UTAxQ1VVWXdUak5RZFVoUGEyUk5NM0ZKUVdsa2JsVlFabUpSTTFsd2NqWlljRXBUVTJaNFpEQlFjSGRVZVdwSGNFZFFlVXBYTVhGdVQwRTVhRFkwVWxSTFR5OWpOVkpsYWk5dGVFcFJibWRWYnpoRGFGVnBNbTFHVWpZeGFEaE5ZVVowYjFkU1ozQTRNV3RKU0dsVVRYUjNLMUJaYmk5aE5UZDJaa2haUVdOamJFUllLMW81T1dGMU0zZEVRVUZFTHk4M1JtWnJMMmd2UVVGQlFTSjkifQ==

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
