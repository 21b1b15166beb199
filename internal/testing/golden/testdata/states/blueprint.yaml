type: kubewright_blueprint_resource
config:
  ignore_fields: [{object: Deployment/web, path: .spec.replicas}]
  outputs: {password: {object: Secret/login, path: .data.password}}
  wait: false
  yaml: |
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: settings}
    data: {key: value, text: "<a> & é\n"}
    ---
    apiVersion: v1
    kind: Secret
    metadata: {name: login}
    stringData: {password: secret}
    ---
    apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: data, labels: {tier: gold}}
    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1024Mi}}}
    ---
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web, creationTimestamp: null}
    spec:
      replicas: 2
      selector: {matchLabels: {app: web}}
      template:
        metadata: {labels: {app: web}}
        spec:
          containers:
          - {name: app, image: web, args: [a, b], ports: [{containerPort: 80}], resources: {limits: {cpu: 0.5}}}
    status: {}

attributes:
  allow_data_loss: null
  checksums: null
  cluster: null
  definition: null
  definition_wo: null
  delete_options: null
  drift: []
  files: null
  id: axv6lns7j74r6x4jz5we
  if_exists: null
  ignore_fields:
  - object: Deployment/web
    path: .spec.replicas
  kustomize: null
  namespace: null
  objects:
    ConfigMap/default/settings: cf83d52a0f1da3dd
    Deployment.apps/default/web: 6aff166669c18303
    PersistentVolumeClaim/default/data: 33a0734d16087079
    Secret/default/login: revision 1
  on_destroy: null
  outputs:
    password:
      object: Secret/login
      path: .data.password
      sensitive: null
  own_imported_fields: null
  results: {}
  sensitive_results:
    password: secret
  show_values: null
  source_digest: null
  template_variables: null
  timeouts: null
  wait: false
  wait_for: null
  wo_version: null
  yaml: |
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: settings}
    data: {key: value, text: "<a> & é\n"}
    ---
    apiVersion: v1
    kind: Secret
    metadata: {name: login}
    stringData: {password: secret}
    ---
    apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: data, labels: {tier: gold}}
    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1024Mi}}}
    ---
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web, creationTimestamp: null}
    spec:
      replicas: 2
      selector: {matchLabels: {app: web}}
      template:
        metadata: {labels: {app: web}}
        spec:
          containers:
          - {name: app, image: web, args: [a, b], ports: [{containerPort: 80}], resources: {limits: {cpu: 0.5}}}
    status: {}
  yaml_wo: null

identity:
  cluster: null
  object: ConfigMap/default/settings

private: eyJpbnZlbnRvcnkiOiJleUptYjNKdFlYUWlPakVzSW1kNmFYQWlPaUpJTkhOSlFVRkJRVUZCUVVFdk9WSlhWekZQYWxOb1pEa3ZNelZIVURsTllXOUZTRU50ZUhKSVdFNVVTalY1VlhBMUsxTlZNVlJSWWpCblltOTBjbk40VW1sMkx5OVNVbGxGVGxOVWJYQnRNMDB6YkVsS1pHNHdNbTkwTVV0bVMwZEdSRU5vV1c4elEwNHpVWEZwYjFOdWJERlJaWGh3UkZGTmFrOUlSMjk2YUZKV2NGQnVNRVp3VEdkdlZXOXRZMkpYWVdsblQxZG9Ta2RqVVc5T1MyOUZRelZWT0ZKcFIybDZTWE5VVERaSk5HbElla0ZvUlZGMU4ybGxLMnBoVDJWUmVVeGlVekZvYVVvNGFFTkRjbEZ2UmxsT1dta3JjVkZEYW1KdFMxZHBSRkZxVWtscmJrbDZUME54U0hnMVRGY3hlaTk2T1hkMGRFTXdWbFZST0ZsTWNVZG5iRGxXYzFsVk1FMDNXREZsZDNGVU5ITkxOa1J5T1ZKeFpsTklVREpOYVZadllUWkZhMDVRUW1sdGRXdzJZelV5ZERkMU9FeEhSa3RQZEhSME5tNXZUMmh1TDBKdlZWRm9SRVJTWlVZM2JUUndTVEZuY201cE4wNUJVbVZJVUVsaVEyTk5Ua0pPSzBKRVQzUjJUVW9yZUdzemFsQm1SM1pEVFZKd1JIUkNlRWh5UVhSVEt6Z3ZXRXhSWjA5UmJXUnFhMVZLWjBSTGNWWjFNMVp3UkRsQ2RFZENWamRCWjNBM2Fsa3djR05vYjJ4TVEyRlpLMHBpYW01UFNETjNZVm80TkVGSWRVMUpiREpxZVcxMGVuaDJaMnRQWW1KTWNURTRkelpxT0hOaWIxZG5TbUpFVDJWUlZYazBOSHAxVjFadlptZEJlVmxGVXpCelpIQTBibTgxZGpWNVVTOXVLMHhYU2xkNU5IcGhialJwZDJobWNWWk5iMGR6ZHl0Mk5qbFdieXRtYURsUGNISnpjR053UlZsVFozWlJUekZCVm5WSVltOTJXaTluWTBsR2IyeEpkVEJNWVRkUllWaDBhbU14YldGMlUxRXpjMU5sVDNKd09IQTRNWHB0YzBzdlRUWnFSMFpYZDNwR1pqZFdObVZRV2t4SU9HRXZOVVIyVlhsdFZTdGpVMm8xVkdOV2VXbDRVVWRRVTNOQ1drcExSMDFHUlZab1R6aFFXakVyU2xCcWFGTk1VSE5PUzBSbE1sTk9NMjlTZWtKVWIzZHRjR3d3UmswMU5Yb3dMekpDZVdKTE9UTTFaakJKVVd0MWJuTTNiWGN5Vm1KeVpUSjFXWHAzZEdoTGIzRTRlR00yY1VsUksyRktVSGQwTkZZMGJuQmxSMUpzYTNSM1VIUTBSalJPVUVOa2FHRmhSbkJXVW5oemIzcEZlR3RhVVRadVIyVldOVEk1YjIxQ056bFpNbmxuYUhObGMxSkhNVkJZTjFkR2VVWkRVMWxTYkVkRlNGZEJLMk5aVFRScFFtcGlWVEYxTTFjNWRUVjBMMVEwTDNrclZ6UjVkSGdySzJaWGRIVTBXRE13TVRkVWVtSTNabXB6WjIxUFpEaGlNVTF2V1RaRU1YQlphRE55VUVrM1FUUlBZa0l6V2k5ME1XMW9kbGxHVXpoR1UwTXZhRUZ3WWxsVWNUbEhVakExTXpkaVQwaG1SRzVOYkZneFNUTlVNVGhTT0ZsUVIwWjNSa3ByYzFJM1ZXZHNablZpZVRFd1FUQjVRbUZYVDFScFdsRllkalZGWW05RlprVndja2RRYVdVek5HMVFhRGxvZG5OU1kySkJTSEp0TVVoVWNIb3diVXc0Yms0d05ETk9OMUI2UXl0d2Jqa3JabGt5T0VSdU0weEVjVVF3VkhSUFRUSmhOMVE1TDFacmRYRTVWbkZ2ZFU1SVVUSmtkelkwT1VaclVFZGliaXR6T1RSS1J5c3pMeTl6YmtGQlJDOHZOV2s0Y2tac1NrTlJRVUVpZlE9PSJ9

cluster:
- apiVersion: v1
  data:
    key: value
    text: |
      <a> & é
  kind: ConfigMap
  metadata:
    annotations:
      kubewright.io/identities: b6144c428a6f1c20bd54e5c3e0fb1c9f
    creationTimestamp: "2026-12-29T14:01:25Z"
    labels:
      kubewright.io/owner: axv6lns7j74r6x4jz5we
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:key: {}
          f:text: {}
        f:metadata:
          f:annotations:
            f:kubewright.io/identities: {}
          f:labels:
            f:kubewright.io/owner: {}
      manager: kubewright
      operation: Apply
      time: "2026-12-29T14:01:25Z"
    name: settings
    namespace: default
    resourceVersion: "241"
    uid: ac5df5ba-8b6e-44b3-9f61-b024b15fcf1f
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    annotations:
      kubewright.io/identities: b6144c428a6f1c20bd54e5c3e0fb1c9f
    creationTimestamp: "2026-12-29T14:01:25Z"
    generation: 1
    labels:
      kubewright.io/owner: axv6lns7j74r6x4jz5we
    managedFields:
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:kubewright.io/identities: {}
          f:labels:
            f:kubewright.io/owner: {}
        f:spec:
          f:replicas: {}
          f:selector: {}
          f:template:
            f:metadata:
              f:labels:
                f:app: {}
            f:spec:
              f:containers:
                k:{"name":"app"}:
                  .: {}
                  f:args: {}
                  f:image: {}
                  f:name: {}
                  f:ports:
                    k:{"containerPort":80,"protocol":"TCP"}:
                      .: {}
                      f:containerPort: {}
                  f:resources:
                    f:limits:
                      f:cpu: {}
      manager: kubewright
      operation: Apply
      time: "2026-12-29T14:01:25Z"
    name: web
    namespace: default
    resourceVersion: "244"
    uid: 858c8026-a43c-43a4-a6a4-0229e6a942ee
  spec:
    progressDeadlineSeconds: 600
    replicas: 2
    revisionHistoryLimit: 10
    selector:
      matchLabels:
        app: web
    strategy:
      rollingUpdate:
        maxSurge: 25%
        maxUnavailable: 25%
      type: RollingUpdate
    template:
      metadata:
        labels:
          app: web
      spec:
        containers:
        - args:
          - a
          - b
          image: web
          imagePullPolicy: Always
          name: app
          ports:
          - containerPort: 80
            protocol: TCP
          resources:
            limits:
              cpu: 500m
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 30
  status: {}
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata:
    annotations:
      kubewright.io/identities: b6144c428a6f1c20bd54e5c3e0fb1c9f
    creationTimestamp: "2026-12-29T14:01:25Z"
    finalizers:
    - kubernetes.io/pvc-protection
    labels:
      kubewright.io/owner: axv6lns7j74r6x4jz5we
      tier: gold
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:kubewright.io/identities: {}
          f:labels:
            f:kubewright.io/owner: {}
            f:tier: {}
        f:spec:
          f:accessModes: {}
          f:resources:
            f:requests:
              f:storage: {}
      manager: kubewright
      operation: Apply
      time: "2026-12-29T14:01:25Z"
    name: data
    namespace: default
    resourceVersion: "243"
    uid: bf4d3541-a330-478f-abbb-2ec6438d8bcc
  spec:
    accessModes:
    - ReadWriteOnce
    resources:
      requests:
        storage: 1Gi
    volumeMode: Filesystem
  status:
    phase: Pending
- apiVersion: v1
  data:
    password: c2VjcmV0
  kind: Secret
  metadata:
    annotations:
      kubewright.io/identities: b6144c428a6f1c20bd54e5c3e0fb1c9f
    creationTimestamp: "2026-12-29T14:01:25Z"
    labels:
      kubewright.io/owner: axv6lns7j74r6x4jz5we
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:password: {}
        f:metadata:
          f:annotations:
            f:kubewright.io/identities: {}
          f:labels:
            f:kubewright.io/owner: {}
      manager: kubewright
      operation: Apply
      time: "2026-12-29T14:01:25Z"
    name: login
    namespace: default
    resourceVersion: "242"
    uid: ea741ad6-4126-469c-9b42-5e311b2df0c6
  type: Opaque
