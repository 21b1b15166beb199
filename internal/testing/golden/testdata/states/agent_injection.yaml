type: kubewright_agent_injection
config:
  name: agent
  workload: {name: shop}
  containers: [app]
  server_hostname: app.lightrun.com
  credentials_wo: {lightrun_key: key, pinned_cert_hash: hash}
  wo_version: "1"
  restart_triggers: {config: "7", build: a b}
  wait: false

attributes:
  agent_name: null
  allow_data_loss: null
  annotations: null
  cli_flags: null
  cluster: null
  config: null
  containers:
  - app
  credentials_wo: null
  delete_options: null
  drift: []
  id: v3mkzgqtfefvpxrhwqt3
  if_exists: null
  ignore_fields: null
  init_image: null
  init_image_pull_policy: null
  labels: null
  name: agent
  namespace: null
  objects:
    Deployment.apps/default/shop: e9f5749bf3295912
    LightrunJavaAgent.agents.lightrun.com/default/agent: 44c792e474541a38
    Secret/default/agent-lightrun: revision 1
  on_destroy: null
  overrides: null
  restart_triggers:
    build: a b
    config: "7"
  secret_name: null
  secrets_as_files: null
  server_hostname: app.lightrun.com
  shared_volume_name: null
  shared_volume_path: null
  show_values: null
  status: ""
  tags: null
  timeouts: null
  variable_name: null
  wait: false
  wo_version: "1"
  workload:
    kind: null
    name: shop

identity:
  cluster: null
  name: agent
  namespace: default

private: eyJpbnZlbnRvcnkiOiJleUptYjNKdFlYUWlPakVzSW1kNmFYQWlPaUpJTkhOSlFVRkJRVUZCUVVFdk9IbFVWRmhQWWs5Q2FrZzNMM040WkV4WlUybE5RVmt6TVhwWVZISmFUMjVFY0hoWVUyVllha3BCWlZGRVJrbFNRa3cwY0dKUVptWmpZMUZZU25Ka1draGlNbFpDTURCbkwxSXZXSFpVYWl0bU9VRkhjR3BUTTB0RWFFUXZVVnBwYTNwMFl6VkVNbXBDWVVaUFpXTlJNSHBMZWpWNVdsWjRaa1VyVm5oNlVVVkNXRlZ6YUZFME5uRkZTM1JDUmt0dmFVZHhXRTVTUkd0MVdtZERjM0ZCYnpaSVZrcG1VbEZMVkdkaGIzRkVVSFpOU0VGd2VtZGpVa2xET1dsSVJXTlZiVVJaU2xVMVRTOUpTRzQ1U0cxTlpXdHBSRlZoVm0xelJIQnNkbE5CUkRGRlRtTktSMEZ6UjNGTVlua3ZSSGRIUjJKb1puQXhUMkV6TUd4SGNVaGlVWGhGTVd0QmEwcDRlamRxWldoMVlVRnNhbTR3TUVwbFdrNVNNa1pVYkZsNWNXMXNibE5OY1hCaVRGVkRhVlpPTlROU1ZGSnlSRlpKYTI1MGJWWkVia2R2ZVd3eWJVdHlVbHBMUVhKdlZYQkhjVWtyZW5OcVRYTTBMMmMwYWtnMmNUZE9OalpRYjFseE1IWTFhRlphTUd4T1UwVnFOM00xZVRFMGRucHdha3RVT0VSeWRUSlFWMHgxUVVsTVVEQkJjMmdyTlV4UVdVSk5SMDFSV1hNNFRGaENlRWRvUjB4RFdFbzRVRUZ3WkRVdlpXZGtlVWRGV0dOc2JYVjBVMHg0ZWxsaVJDdEVPVUV2Y0RoSlFsRmtjR2hTVm5kbmJtWjZOVEpJZVVOWlkxQm9OM1Z4VVVSWGVtVkthbEpEVEV3emF6WnBkRUpRTVdWbVNsQm9lbEY2VlZsRFpYbFhiRVU1Y0hwdE1ITlpPWEZSVVhGNVkyTndSVU5XVkVneFkwbHNWRlUzZERkamFtbGFZalkxUkdkMlpUbDRiMHBWT1VwVFNWVklabEYzWWsxeGJFMXVjVFYxTnpKWmFGVnVOVXhhTDB4dFVrTnBibk4xU2xZek1taEZOVlJWTlU1UVNITlFNRGxJT0hKMGNFZDVXREJVV214TGNXZGhPVlZXZFZwM2J6QndjSFl4UzJKMGRrcDJkVEF3T0hadVYzVkdiMUJhTlVvdmVUZDFkbGM0WlRSNVYzSTVZMUppVFdsaU9HdGhXVUp3YzFaNlZucE1hR1ZVY0dJNFREbHFVSGx0Wnprd1FtWndTMGRUY3pkMWRFSXZkWFF6YVRWaldFeGphemhpV0ZkdVozWnJOVzVTY1ZwMVJTOW9WVnBFTHk4M1VGbzJhMGxpUW14NlUySkdjVGc0ZEd0d2RrMXJWalYwTXpWM1VtSkxka0ZXZFhSMEwxQnNjalp5YkhaMmFGcG1VbEpPSzJad1lrbHlNbEpuTVhCNlRtUldMMlJST1hWcVpsaFhVbWc1V1hsTU1HY3pTWE5IUkcxYWRWQTRRMlZGTDFaNFUwaDVSeTlhWjBFclFUUnFhbXRRWlhOV1JGRjBWa05tTmpCNVRVUXZOU3RTZUM5bFYyOW5jRWRVWmtSVU4wOHlLM0l2V1Radk1td3ljMk00WWxkQ0wxRnpSemhEV0hWbFVtUXZhbUZrYjBGTE5GTlZkMG80V1dGUWRWVlZiazFoUm1KMk5HWlFkalJtVW5sM09GTkdjRUlyUVRNNWJUSTVMM1puTjBGQlJDOHZOelpzV25aTFlVSm5RVUVpZlE9PSJ9

cluster:
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    creationTimestamp: "2026-12-29T14:01:25Z"
    generation: 2
    managedFields:
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          f:template:
            f:metadata:
              f:annotations:
                f:kubewright.io/restart-triggers: {}
      manager: kubewright-v3mkzgqtfefvpxrhwqt3
      operation: Apply
      time: "2026-12-29T14:01:25Z"
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          f:progressDeadlineSeconds: {}
          f:replicas: {}
          f:revisionHistoryLimit: {}
          f:selector: {}
          f:strategy:
            f:rollingUpdate:
              .: {}
              f:maxSurge: {}
              f:maxUnavailable: {}
            f:type: {}
          f:template:
            f:metadata:
              f:labels:
                .: {}
                f:app: {}
            f:spec:
              f:containers:
                k:{"name":"app"}:
                  .: {}
                  f:image: {}
                  f:imagePullPolicy: {}
                  f:name: {}
                  f:resources: {}
                  f:terminationMessagePath: {}
                  f:terminationMessagePolicy: {}
              f:dnsPolicy: {}
              f:restartPolicy: {}
              f:schedulerName: {}
              f:securityContext: {}
              f:terminationGracePeriodSeconds: {}
      manager: someone
      operation: Update
      time: "2026-12-29T14:01:25Z"
    name: shop
    namespace: default
    resourceVersion: "238"
    uid: 76c4885a-98be-4bcd-9aec-130f358406df
  spec:
    progressDeadlineSeconds: 600
    replicas: 0
    revisionHistoryLimit: 10
    selector:
      matchLabels:
        app: shop
    strategy:
      rollingUpdate:
        maxSurge: 25%
        maxUnavailable: 25%
      type: RollingUpdate
    template:
      metadata:
        annotations:
          kubewright.io/restart-triggers: cb697e00a31f4cad
        labels:
          app: shop
      spec:
        containers:
        - image: shop
          imagePullPolicy: Always
          name: app
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 0
  status: {}
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata:
    name: lightrunjavaagents.agents.lightrun.com
  spec:
    group: agents.lightrun.com
    names:
      kind: LightrunJavaAgent
    scope: Namespaced
    versions:
    - name: v1beta
      served: true
      storage: true
- apiVersion: agents.lightrun.com/v1beta
  kind: LightrunJavaAgent
  metadata:
    annotations:
      kubewright.io/identities: 2c6602b6c039f1e227fe4695ef46ab5d
    creationTimestamp: "2026-12-29T14:01:25Z"
    generation: 1
    labels:
      kubewright.io/owner: v3mkzgqtfefvpxrhwqt3
    managedFields:
    - apiVersion: agents.lightrun.com/v1beta
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:kubewright.io/identities: {}
          f:labels:
            f:kubewright.io/owner: {}
        f:spec:
          f:agentEnvVarName: {}
          f:agentTags: {}
          f:containerSelector: {}
          f:initContainer:
            f:image: {}
            f:sharedVolumeMountPath: {}
            f:sharedVolumeName: {}
          f:secretName: {}
          f:serverHostname: {}
          f:useSecretsAsMountedFiles: {}
          f:workloadName: {}
          f:workloadType: {}
      manager: kubewright
      operation: Apply
      time: "2026-12-29T14:01:25Z"
    name: agent
    namespace: default
    resourceVersion: "239"
    uid: 5b1cf5ee-cce9-4471-9b3a-3c15d871c46b
  spec:
    agentEnvVarName: JAVA_TOOL_OPTIONS
    agentTags: []
    containerSelector:
    - app
    initContainer:
      image: lightruncom/k8s-operator-init-java-agent-linux:latest
      sharedVolumeMountPath: /lightrun
      sharedVolumeName: lightrun-agent-init
    secretName: agent-lightrun
    serverHostname: app.lightrun.com
    useSecretsAsMountedFiles: true
    workloadName: shop
    workloadType: Deployment
- apiVersion: v1
  data:
    lightrun_key: a2V5
    pinned_cert_hash: aGFzaA==
  kind: Secret
  metadata:
    annotations:
      kubewright.io/identities: 2c6602b6c039f1e227fe4695ef46ab5d
    creationTimestamp: "2026-12-29T14:01:25Z"
    labels:
      kubewright.io/owner: v3mkzgqtfefvpxrhwqt3
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:lightrun_key: {}
          f:pinned_cert_hash: {}
        f:metadata:
          f:annotations:
            f:kubewright.io/identities: {}
          f:labels:
            f:kubewright.io/owner: {}
      manager: kubewright
      operation: Apply
      time: "2026-12-29T14:01:25Z"
    name: agent-lightrun
    namespace: default
    resourceVersion: "237"
    uid: 123d4b80-c167-40b6-935c-5f3ee50c3003
  type: Opaque
