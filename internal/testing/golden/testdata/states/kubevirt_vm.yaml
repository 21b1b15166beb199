type: kubewright_kubevirt_vm
config:
  name: vm
  memory: 1Gi
  disks: [{name: root, capacity: 1Gi, image_url: "https://example.com/a.qcow2", keep: true}]
  wo_version: "1"
  cloud_init:
    user: someone
    ssh_authorized_keys: ["ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA a@b"]
    password_wo: secret
    network_data: "version: 2"
  wait: false

attributes:
  allow_data_loss: null
  annotations: null
  cloud_init:
    network_data: 'version: 2'
    password_wo: null
    ssh_authorized_keys:
    - ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA
      a@b
    user: someone
    user_data: null
    user_data_wo: null
  cluster: null
  cpu_cores: null
  delete_options: null
  disks:
  - access_modes: null
    bus: null
    capacity: 1Gi
    claim_name: null
    clone: null
    container_disk: null
    data_volume_name: null
    image_url: https://example.com/a.qcow2
    keep: true
    name: root
    registry_image: null
    storage_class: null
    volume_mode: null
    volume_name: null
  drift: []
  endpoints: []
  firmware: null
  id: etqskbi6edry36jymnri
  if_exists: null
  ignore_fields: null
  ip_address: ""
  labels: null
  memory: 1Gi
  name: vm
  namespace: null
  networks: null
  node: null
  node_selector: null
  objects:
    DataVolume.cdi.kubevirt.io/default/vm-root: 806910736d67329a
    Secret/default/vm-cloud-init: revision 1
    VirtualMachine.kubevirt.io/default/vm: d9d32d5d8739eee0
  on_destroy: null
  overrides: null
  restart_on_change: null
  restart_required: false
  running: null
  service: null
  show_values: null
  status: ""
  timeouts: null
  tolerations: null
  wait: false
  wo_version: "1"

identity:
  cluster: null
  name: vm
  namespace: default

private: eyJpbnZlbnRvcnkiOiJleUptYjNKdFlYUWlPakVzSW1kNmFYQWlPaUpJTkhOSlFVRkJRVUZCUVVFdk9GSldNak5NWVZOQ1Fqa3pPQ3RaV2pRd2FubFZTVWt6YlV4cFpUSjZjMk5PYlU1ME4xcGpZekp0U2tGWGJFZHRXWFYzVTJaSWRsZDNTMHhMU1d4S2MxWllaVU5uT1ZWaFdGTTJOVE5UWmpBMk1uWlRRVTVVYldoMlZTODBieXRGUlhWdFMyNWpSa2hFUlhWcWFHRlBVV2xYTUZCU1RIRklXV1ZWZFU1NUszRjNjWE5zWWtreGRXZEtkR2hLUzI5cU5uRkJaMmxWUWpod1FXdENXbWxUVFU5RGIySTNWVVJFZW01Q1ZWSTVNV1ZuYlU1WmNDOW5WSE5KU1dwdWIxSjRWRlJ3UldkNU9XbERXa3BPTDFOUWIzaENOVk5KVGxKVWFrOVpOMnhMU0ROVE4zbEZRbU5hUjBsMk5qWkpVMjFuVFc1RVIxZFVNbHBKVDNaNFFsbFpaVWxuVTBFM2JWRlZTRTVNVGpNdk9VRnBlbWg0U2t4WFJWcEdVMWRYUzBacmNWb3hWM0JsTmpGRFMySmlXVzlXU0V0UlZsWnpRVWROYTA0NVJrUjVUVVkxTVRWbWJrNDFabkpHUTJFcksyNXBRVlpCYVdKcmQybDVZbWRVT0dadVpETTFOR3RrZWxNdlRGVkJjRlZWYlZwSlVIVnFVamRsWmpOd2FURllRelZ0UzFBeFpXOVFVRU5aVmpoUU9HWTJlR3RRV25GaFZVVm1VMmswUzJoeWEyRnFTMlpVWVcwMlNHUXJWblpIWVRFMVYxWkxXVXN2Ym5GMEsweFVRM0JrY1M4NE0wOTBiMmN2TVd3M1lVRlNUV2N5TVRkcFQxaExZMU41YXl0TmJFcDJla3BTUlZCR2FrZHVVbmd3YTNOcFNFRlZLM2RWYmsxUFlWcG9ORVZsWkdkSlZuQTFUemg0VldGa2RHOXZhM0o0Wlc5eFZFbzVibW95WXk5dGIyZHdiVmMzYkVvemJIb3JlWFpISzNOR1ZVVjFlRk0yVlZaNlYzSmtSM2hGVlRoTFYxcEVhekpVY0hSek0wOW5SelJxUW01bWFEQk9lV1p5WTNvMWVETkZhaXQyT1dzeVNVMWpPVkYxV0haUWR6aE9RbGhoVDNCTVprVkVXVlJGZGxwemFWQTRaMkZsZDNvMGJtTkRhR2xQWjBOWk4wTlViMEp3TjBsak5FTlpObFJLUldvNE1FRXZhVkJhVEVkaVZXMXFOR1JPYjJWdVJtWkVUaXRNTmprck0wWTVObWw2WlRCU1pUUnVXRlJ2Tm5OS2FHRjVOWGxpZFV3M1lqUldUMFJDYnk5ck9FOTBNalo1TUVwU05YTlRLMUZhV0daNk1sbzVWeTlzT0dveUsyWkhRelZYYkM5SFFsWlNOalpTV25BMVZXZFlXbkp6VDFoQk1XRTJPWEJRVXpNemNpdGpSbGd5U0dzNWRWUTRhM2szZWxaelQwWlRRMUZhZEU5MldYZ3pTV1ptV0hNNGRFWlBSR3BxT1VodGQySmFaVkZHYmxKTE1reGxNSGd2VG1VMU9HRnhPVUpTWmtaVk0yRjRibVowZUVKeEswOUVSRmRtVG1adlVYVnRaRTUwV0Zsa2N6TmtOVFpITkVkc1ZtOU9lbTAzU21KSE4yTkVRMlZ6VUcxUmNWQk1ZVmhYT1VwV1duUjJOM2MyVVhWWmRtczBlVkZqWm5GdGVUZzVNRTF5YWpBd1ZYcHJNMGg2WWtNeGNrOHdXSEV2THl0RVkwRkJVQzh2WjJ3elZIQk5ZMGhCUVVFOUluMD0ifQ==

cluster:
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata:
    name: datavolumes.cdi.kubevirt.io
  spec:
    group: cdi.kubevirt.io
    names:
      kind: DataVolume
    scope: Namespaced
    versions:
    - name: v1beta1
      served: true
      storage: true
- apiVersion: cdi.kubevirt.io/v1beta1
  kind: DataVolume
  metadata:
    annotations:
      kubewright.io/identities: 8bfc03ba823e158915d3294b4f806174
      kubewright.io/keep-disk: "true"
      kubewright.io/origin: 2013afc74ea44e94
    creationTimestamp: "2026-12-29T14:01:26Z"
    generation: 1
    labels:
      kubewright.io/keep: "true"
      kubewright.io/owner: etqskbi6edry36jymnri
      kubewright.io/vm: vm
    managedFields:
    - apiVersion: cdi.kubevirt.io/v1beta1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:kubewright.io/identities: {}
            f:kubewright.io/keep-disk: {}
            f:kubewright.io/origin: {}
          f:labels:
            f:kubewright.io/keep: {}
            f:kubewright.io/owner: {}
            f:kubewright.io/vm: {}
        f:spec:
          f:source:
            .: {}
            f:http:
              .: {}
              f:url: {}
          f:storage:
            .: {}
            f:accessModes: {}
            f:resources:
              .: {}
              f:requests:
                .: {}
                f:storage: {}
      manager: kubewright
      operation: Apply
      time: "2026-12-29T14:01:26Z"
    name: vm-root
    namespace: default
    resourceVersion: "277"
    uid: 598b460a-58ca-494b-b87a-e94b88720342
  spec:
    source:
      http:
        url: https://example.com/a.qcow2
    storage:
      accessModes:
      - ReadWriteOnce
      resources:
        requests:
          storage: 1Gi
- apiVersion: v1
  data:
    networkdata: dmVyc2lvbjogMg==
    userdata: I2Nsb3VkLWNvbmZpZwpjaHBhc3N3ZDoKICBleHBpcmU6IGZhbHNlCnBhc3N3b3JkOiBzZWNyZXQKc3NoX2F1dGhvcml6ZWRfa2V5czoKLSBzc2gtZWQyNTUxOSBBQUFBQzNOemFDMWxaREkxTlRFNUFBQUFJQUFBQUFBQUFBQUFBQUFBQUFBQUFBQUFBQUFBQUFBQUFBQUFBQUFBQUFBQQogIGFAYgpzc2hfcHdhdXRoOiB0cnVlCnVzZXI6CiAgbmFtZTogc29tZW9uZQo=
  kind: Secret
  metadata:
    annotations:
      kubewright.io/identities: 8bfc03ba823e158915d3294b4f806174
    creationTimestamp: "2026-12-29T14:01:26Z"
    labels:
      kubewright.io/owner: etqskbi6edry36jymnri
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:networkdata: {}
          f:userdata: {}
        f:metadata:
          f:annotations:
            f:kubewright.io/identities: {}
          f:labels:
            f:kubewright.io/owner: {}
      manager: kubewright
      operation: Apply
      time: "2026-12-29T14:01:26Z"
    name: vm-cloud-init
    namespace: default
    resourceVersion: "275"
    uid: 514d3b17-8984-410a-86dd-b210451c2f40
  type: Opaque
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata:
    name: virtualmachines.kubevirt.io
  spec:
    group: kubevirt.io
    names:
      kind: VirtualMachine
    scope: Namespaced
    versions:
    - name: v1
      served: true
      storage: true
- apiVersion: kubevirt.io/v1
  kind: VirtualMachine
  metadata:
    annotations:
      kubewright.io/identities: 8bfc03ba823e158915d3294b4f806174
    creationTimestamp: "2026-12-29T14:01:26Z"
    generation: 1
    labels:
      kubewright.io/owner: etqskbi6edry36jymnri
    managedFields:
    - apiVersion: kubevirt.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:kubewright.io/identities: {}
          f:labels:
            f:kubewright.io/owner: {}
        f:spec:
          f:runStrategy: {}
          f:template:
            .: {}
            f:metadata:
              .: {}
              f:annotations:
                .: {}
                f:kubewright.io/cloud-init: {}
              f:labels:
                .: {}
                f:kubewright.io/vm: {}
            f:spec:
              .: {}
              f:domain:
                .: {}
                f:cpu:
                  .: {}
                  f:cores: {}
                f:devices:
                  .: {}
                  f:disks: {}
                  f:interfaces: {}
                f:resources:
                  .: {}
                  f:requests:
                    .: {}
                    f:memory: {}
              f:networks: {}
              f:volumes: {}
      manager: kubewright
      operation: Apply
      time: "2026-12-29T14:01:26Z"
    name: vm
    namespace: default
    resourceVersion: "276"
    uid: 60ca051c-4eb8-4251-b602-813881802016
  spec:
    runStrategy: Always
    template:
      metadata:
        annotations:
          kubewright.io/cloud-init: 367631dd
        labels:
          kubewright.io/vm: vm
      spec:
        domain:
          cpu:
            cores: 1
          devices:
            disks:
            - disk:
                bus: virtio
              name: root
            - disk:
                bus: virtio
              name: cloudinit
            interfaces:
            - masquerade: {}
              name: default
          resources:
            requests:
              memory: 1Gi
        networks:
        - name: default
          pod: {}
        volumes:
        - dataVolume:
            name: vm-root
          name: root
        - cloudInitNoCloud:
            networkDataSecretRef:
              name: vm-cloud-init
            secretRef:
              name: vm-cloud-init
          name: cloudinit
