type: kubewright_helm_release
config:
  name: app
  chart: ./testdata/chart
  description: pinned
  values: ["{small: 1, large: 86400000, list: [a, 0.5, null]}", "small: 2"]
  set: [{name: key, value: set}, {name: "a.b[0]", value: "1"}, {name: text, value: "1", type: string}]
  set_list: [{name: items, value: [a, "2"]}]
  wait: false

attributes:
  allow_data_loss: null
  atomic: null
  chart: ./testdata/chart
  cluster: null
  crds: null
  create_namespace: null
  delete_options: null
  dependency_update: null
  description: pinned
  devel: null
  disable_webhooks: null
  drift: []
  id: aykwlsnm7wfbw5ufoctp
  if_exists: null
  ignore_fields: null
  max_history: null
  metadata:
    app_version: "2"
    chart: app
    name: app
    namespace: default
    revision: 1
    version: 1.0.0
  name: app
  namespace: null
  objects:
    ConfigMap/default/app: 3e35670b5f8d4939
    CustomResourceDefinition.apiextensions.k8s.io/widgets.example.com: 6f03a0626a355e81
  on_destroy: null
  repository: null
  set:
  - name: key
    type: null
    value: set
  - name: a.b[0]
    type: null
    value: "1"
  - name: text
    type: string
    value: "1"
  set_list:
  - name: items
    value:
    - a
    - "2"
  set_sensitive: null
  set_wo: null
  set_wo_revision: null
  show_values: null
  source_digest: 923530ca0e294555f1dfca713fff3064cc36786f76a98d38eb5ac329fe2d1174
  status: deployed
  timeouts: null
  values:
  - '{small: 1, large: 86400000, list: [a, 0.5, null]}'
  - 'small: 2'
  version: 1.0.0
  wait: false

identity:
  cluster: null
  name: app
  namespace: default

private: eyJpbnZlbnRvcnkiOiJleUptYjNKdFlYUWlPakVzSW1kNmFYQWlPaUpJTkhOSlFVRkJRVUZCUVVFdk5IaFRlVEEzWWxSQ1ZHVXZORGg0WVRsMGFFaE5aREoyU1ZkSlNERndiME52U2tVellVUjRla0pzYm5sR2VXTjFWR2hSZUV4MFdGUjFTVEJTVldsMFJqVmhUMlpqTm00M0wyRkhURVpDYW0xVlVGWkhlbTh6Ylc5MmJXaHlVV3BDY0hkRk5sVmxhMkptYzJaSVZtZHVha1ZaVmpacVEwdHJRMWxMV0VWemIwMUdValZIZVVKRFVWUkNWVWxhVEdsdmFYcE1TWE0yYm0xTldscFFXV0ZaUmtWVlVsRTBXVnB1Y0RWb2JtODBRbEpqYVVOTk9FWlRaVVI1YVhCdWExQjVNRkZFZW5GTlMxQmtObFJYVmpKSVdFVTJXR2s1TVN0S0wyRk1UMFZKTVdOVFEwWm9jRFJYTXpjd2NWSnFkelZIVkhOcFFTdDZNSEpHUTBaNGRGQnNOWFpHY1hOdWFqUmtjMUJTS3k5ME4yaElhV3gzU2sxUVVqQlNjalEwYTFoU2NuVlVjaXQwVVhjNVlVdGFkVlZVV1ZWaFEyZG1Za05wT1M5bmVtVk1VeTlNYW1WUVJ5ODBMekIwTUdoRk5WZEpSbGhwVm1sTlRFVnZhVVIxVUdSeVQwWkhlblZpV0ZBMmRYSTNLMWRVT1d3MVQyUjRZMUJrYVcwM2JUQnBiRXR1SzFwMU1FTkdTa1JtUzFWTU1tNWljRTlrYzA1WWFIZFFWMlJHVGtkdFFYaG1XSEpCU2xRck4wWTFaR1pFVUM4MmNGbFlaWGRLTDNGcVVtSkVabHA2WjFsamJsRjFaa0psWVZCMVJHcHNaVUZDWkdFNVRqUnNjRUpZZHpSclNETmpZbXhyV0dVME5HSkJWbkozVEhORldHOW9jVXBUVkZWeFFqVm1SMUZoYjFGMFVXOWFWRk5MVUhCYWMxaDViVXRETkRjMWRVbDZWSFJOYW1sRVNFMWhiSGhQVjNoeWFXMXRTMlJzV0dWamN5czNlRk5yTDNrd1ZXNVdLMDgxS3pWTVIzWTVaWFpaVUd4WVNYUXdTazk0YzFOaE1HZDVaRE5SWlUwd2NVTjBaRmszZHpOalFtWlhZVmN5UlZwelVESk1aRGxOZFM5WU1ITnNlR3haWWk5a2VXMURTbEJQWVRZd1JUbHpLeTlVZDBsRFpHdDVUbFpTTUhnMlJEVXhPRXR0WW5SWWVUSlplblZuWXpSSFNGWnpOR1pZTWxodFkyUllaWEY2VWxoWlRUWmlPV1pCVVVGQkx5ODVPVFZIY1dReVowMUJRVUU5UFNKOSJ9

cluster:
- apiVersion: v1
  data:
    values: '{"a":{"b":[1]},"items":["a",2],"key":"set","large":86400000,"list":["a",0.5,null],"password":"none","small":2,"text":"1"}'
  kind: ConfigMap
  metadata:
    annotations:
      kubewright.io/identities: d37a9c02ca942df7bb8d610c30cb7414
      meta.helm.sh/release-name: app
      meta.helm.sh/release-namespace: default
    creationTimestamp: "2026-12-29T14:01:26Z"
    labels:
      app.kubernetes.io/managed-by: Helm
      kubewright.io/owner: aykwlsnm7wfbw5ufoctp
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
    name: app
    namespace: default
    resourceVersion: "261"
    uid: a2178887-691c-4b3e-a777-e41d1901f23e
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata:
    creationTimestamp: "2026-12-29T14:01:26Z"
    generation: 1
    managedFields:
    - apiVersion: apiextensions.k8s.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          f:group: {}
          f:names:
            f:kind: {}
            f:plural: {}
          f:scope: {}
          f:versions: {}
      manager: kubewright.io/common
      operation: Apply
      time: "2026-12-29T14:01:26Z"
    - apiVersion: apiextensions.k8s.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:acceptedNames:
            f:kind: {}
            f:listKind: {}
            f:plural: {}
            f:singular: {}
          f:conditions:
            k:{"type":"Established"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"NamesAccepted"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
      manager: kube-apiserver
      operation: Update
      subresource: status
      time: "2026-12-29T14:01:26Z"
    name: widgets.example.com
    resourceVersion: "259"
    uid: c17f1f38-2274-41fc-85d2-1bc1f28bb6d4
  spec:
    conversion:
      strategy: None
    group: example.com
    names:
      kind: Widget
      listKind: WidgetList
      plural: widgets
      singular: widget
    scope: Namespaced
    versions:
    - name: v1
      schema:
        openAPIV3Schema:
          type: object
      served: true
      storage: true
  status:
    acceptedNames:
      kind: Widget
      listKind: WidgetList
      plural: widgets
      singular: widget
    conditions:
    - lastTransitionTime: "2026-12-29T14:01:26Z"
      message: no conflicts found
      reason: NoConflicts
      status: "True"
      type: NamesAccepted
    - lastTransitionTime: "2026-12-29T14:01:26Z"
      message: the initial names have been accepted
      reason: InitialNamesAccepted
      status: "True"
      type: Established
    storedVersions:
    - v1
- apiVersion: v1
  data:
    release: SDRzSUFBQUFBQUFDLzVSVWJXL2lPQmY5SytnK1g5TTJNUzh6UkhvK0ZLWVFwaTJqRnBvWFQ2cVZFNXVRNGpoWjdJUkN4WDlmMlpTMFhXbTEybjV3N1hPdlQrNDl2b2MzRUtSZzRBS3BLckFnRjZzUzNEZFk1VnVwL3FDczR1V2VVWEFCMldodzRhQUxORnc2UGRkMlhEUzRSTDFCYjRpNnZTNEdDemo1anhjbzQweVpWSE9RNlRhdlZGNEtjS0hLaFdBVUxKQ0txRnFDQ3kzeDBZSjBUYlpLRjFrd1JTaFJSTysvZE5Hd3JUd3hPWmYycFEwV2tDcjNXN0JCQnFrK0VLUjVlWmx1d0JVMTV4WW9WbFNjS0NiQi9kMlN0K0NWWkVybElwT1hlMUp3WGI2cEFxSndWUG1GdjA4UmI1S1hNcU12TjdjRThSci9LTE1ITkt4eHdjVXltT3pHaGNQcGRMS0p3c2YxcjZ6TVp0UCtPZ21lQmpOUGZadU4rd3NjdlBJb25QTzdqY0d6VldqZjR1bkVqcGJsN1d3OFFsSHc2dUR3L3BUdlBUWUxNVytTL0xyMmk0bWtnWCtZZWJzc0RmMkdUazkzNGZoc1FVTjRyZnQ1Z3czYkcwbFhwT1lLTEtpSWxMdHlxNTlDbElKcExXUzZaZ1U1cTdISytWY2wwaTJWVjd1Y1prejltd2I2ak1PMWpZUCtnUVRET3QzM3Q3KzgrNW9FMzVzdituVDlBNTBPMVZQaEg1S3V2NCtRZjRNRFhDVUZ0L1c5TDVybG8yOUpNVkY0V1dZVThRMUd2cDN1KzV4Tkp5cWR2dks3WXQ0a29YMmJka2M4T2hqTlJGb01uZlJIbWVGd3ZVN0NrY1NML2t1Q2JCMDdSR2k0MDF4THpSbk9kMUV3NS9qNi9DNytRWC92WEtmLy9yMjc4V2lYZVA0K0NuYURtVWNyUEtXY2V2UGhPTC9PNkxsL2NUK1lUZFJIclM4M2N1Yk5lU293MTF6VSsrbmd4UzVMdTQ5TldreUV5VGxqYUY3aXdEbjEyaDN4WkRONVdQalI0ZWtUVGoxdTZrN1F6ejl4TUxkWG9UTU1IOHIvdy9GWis2UVVxenpURDI0Y2tvRDcyOUY0cmxpaFh4TUlXT2paZWg4SHlaUng4VFpqNEg0ZjlHejlad0hQcFhyUHRTLzdscDZIWnd0a1FUZ0hGMm1qdkNydE16MDBCUkg1aXVsOHVMaTRpTVgvT291eTNxYk03WkNxdXZvSDk4VGl3NXR1cDNGaXNja0ZkVHRqVS8wOXFXSng5cmtiaTA1SFQ2QWhqRVdMblViYjdjVHdGc2N4RUwyNFpwdVlyZWxiNzB6cko2aE4xQnJvL3h1Mk54RzlTS1pNU0M5R0VoTnBWVEZ3THRYZm1UNFUwc2V6clZwV2JhNlcxa2hvUXNpY3RaQnRwcU9YWXd5eCtQeHI1bGpHZjdJaUtmdGs0T05mQVFBQS8vK3NyVENKeEFVQUFBPT0=
  kind: Secret
  metadata:
    creationTimestamp: "2026-12-29T14:01:26Z"
    labels:
      createdAt: "1798552886"
      kubewright.io/owner: aykwlsnm7wfbw5ufoctp
      kubewright.io/source: hs5SHO3fHDmwlh
      modifiedAt: "1798552886"
      name: app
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
    name: sh.helm.release.v1.app.v1
    namespace: default
    resourceVersion: "262"
    uid: 18c1015f-f5b7-46b3-b608-93a746d0f765
  type: helm.sh/release.v1
