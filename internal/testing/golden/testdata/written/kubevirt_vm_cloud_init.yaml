type: kubewright_kubevirt_vm
config:
  name: vm
  memory: 1Gi
  disks: [{name: root, container_disk: example.com/tiny}]
  wo_version: "1"
  cloud_init:
    user: someone
    ssh_authorized_keys: ["ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA a@b"]
    password_wo: secret
    network_data: "version: 2"
  wait: false

cluster:
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: {name: virtualmachines.kubevirt.io}
  spec:
    group: kubevirt.io
    scope: Namespaced
    names: {kind: VirtualMachine}
    versions:
    - name: v1
      storage: true
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: {name: virtualmachineinstances.kubevirt.io}
  spec:
    group: kubevirt.io
    scope: Namespaced
    names: {kind: VirtualMachineInstance}
    versions:
    - name: v1
      storage: true

written:
  Secret/vm-cloud-init:
    apiVersion: v1
    data:
      networkdata: dmVyc2lvbjogMg==
      userdata: I2Nsb3VkLWNvbmZpZwpjaHBhc3N3ZDoKICBleHBpcmU6IGZhbHNlCnBhc3N3b3JkOiBzZWNyZXQKc3NoX2F1dGhvcml6ZWRfa2V5czoKLSBzc2gtZWQyNTUxOSBBQUFBQzNOemFDMWxaREkxTlRFNUFBQUFJQUFBQUFBQUFBQUFBQUFBQUFBQUFBQUFBQUFBQUFBQUFBQUFBQUFBQUFBQQogIGFAYgpzc2hfcHdhdXRoOiB0cnVlCnVzZXI6CiAgbmFtZTogc29tZW9uZQo=
    kind: Secret
    metadata:
      annotations:
        kubewright.io/identities: bc0758480130af5873e332c86041cc11
      labels:
        kubewright.io/owner: $ID
      name: vm-cloud-init
      namespace: default
  VirtualMachine/vm:
    apiVersion: kubevirt.io/v1
    kind: VirtualMachine
    metadata:
      annotations:
        kubewright.io/identities: bc0758480130af5873e332c86041cc11
      labels:
        kubewright.io/owner: $ID
      name: vm
      namespace: default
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
          - containerDisk:
              image: example.com/tiny
            name: root
          - cloudInitNoCloud:
              networkDataSecretRef:
                name: vm-cloud-init
              secretRef:
                name: vm-cloud-init
            name: cloudinit
