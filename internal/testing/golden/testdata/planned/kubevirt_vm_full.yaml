type: kubewright_kubevirt_vm
config:
  name: vm
  namespace: shop
  labels: {team: a}
  annotations: {example.com/note: "a, <b> & é"}
  node: node1
  node_selector: {disk: ssd}
  tolerations: [{key: vms, operator: Exists}, {key: far, value: "1", effect: NoExecute, toleration_seconds: 30}]
  memory: 2048Mi
  cpu_cores: 2
  firmware: efi-secure-boot
  running: false
  restart_on_change: true
  disks:
  - {name: root, capacity: 10Gi, image_url: "https://example.com/a.qcow2", keep: true, storage_class: fast}
  - {name: tools, capacity: 1Gi, registry_image: example.com/tools, bus: scsi, data_volume_name: tools}
  - {name: copy, capacity: 1Gi, clone: images/base, bus: sata}
  - {name: near, capacity: 1Gi, clone: base}
  - {name: blank, capacity: 1024Mi, volume_mode: Block, access_modes: [ReadWriteOnce, ReadWriteMany]}
  - {name: local, capacity: 1Gi, volume_name: data}
  - {name: theirs, claim_name: theirs}
  - {name: scratch, container_disk: example.com/tiny}
  networks:
  - {name: pod}
  - {name: lan, multus: net/lan, mac_address: "02:00:00:00:00:01"}
  - {name: fast, multus: fast, binding: sriov}
  wo_version: "1"
  cloud_init:
    user: someone
    ssh_authorized_keys: ["ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA a@b"]
    password_wo: secret
    network_data: "version: 2"
  service:
    type: LoadBalancer
    external_ips: [192.0.2.7]
    annotations: {example.com/pool: a}
    ports: [{port: 22}, {name: dns, port: 53, protocol: UDP, target_port: 5353, node_port: 30053}]
  overrides: {spec: {template: {spec: {domain: {devices: {rng: {}}}}}}}

planned:
  objects:
    DataVolume.cdi.kubevirt.io/shop/tools: f8e0a13a1e4ce952
    DataVolume.cdi.kubevirt.io/shop/vm-blank: c65ad5b0bd18314c
    DataVolume.cdi.kubevirt.io/shop/vm-copy: 0ed9316d4a1b0e35
    DataVolume.cdi.kubevirt.io/shop/vm-local: 993156d604835796
    DataVolume.cdi.kubevirt.io/shop/vm-near: 8debec74a03bd876
    DataVolume.cdi.kubevirt.io/shop/vm-root: 4d20e792fc83d574
    Secret/shop/vm-cloud-init: revision 1
    Service/shop/vm: fe68f51ac1ab11f8
    VirtualMachine.kubevirt.io/shop/vm: e8f8759722d4da7f

shown:
  DataVolume.cdi.kubevirt.io/shop/tools:
    apiVersion: cdi.kubevirt.io/v1beta1
    kind: DataVolume
    metadata:
      annotations:
        kubewright.io/origin: 9f7eb95e651a813a
      labels:
        kubewright.io/vm: vm
      name: tools
      namespace: shop
  DataVolume.cdi.kubevirt.io/shop/vm-blank:
    apiVersion: cdi.kubevirt.io/v1beta1
    kind: DataVolume
    metadata:
      annotations:
        kubewright.io/origin: 6030b2fb494d8273
      labels:
        kubewright.io/vm: vm
      name: vm-blank
      namespace: shop
  DataVolume.cdi.kubevirt.io/shop/vm-copy:
    apiVersion: cdi.kubevirt.io/v1beta1
    kind: DataVolume
    metadata:
      annotations:
        kubewright.io/origin: 289e27a47e0711d4
      labels:
        kubewright.io/vm: vm
      name: vm-copy
      namespace: shop
  DataVolume.cdi.kubevirt.io/shop/vm-local:
    apiVersion: cdi.kubevirt.io/v1beta1
    kind: DataVolume
    metadata:
      annotations:
        kubewright.io/origin: be358ad2b8f6ffa6
      labels:
        kubewright.io/vm: vm
      name: vm-local
      namespace: shop
  DataVolume.cdi.kubevirt.io/shop/vm-near:
    apiVersion: cdi.kubevirt.io/v1beta1
    kind: DataVolume
    metadata:
      annotations:
        kubewright.io/origin: 34e22c5d02a73329
      labels:
        kubewright.io/vm: vm
      name: vm-near
      namespace: shop
  DataVolume.cdi.kubevirt.io/shop/vm-root:
    apiVersion: cdi.kubevirt.io/v1beta1
    kind: DataVolume
    metadata:
      annotations:
        kubewright.io/keep-disk: "true"
        kubewright.io/origin: 187a14247c1166a5
      labels:
        kubewright.io/vm: vm
      name: vm-root
      namespace: shop
  Secret/shop/vm-cloud-init: revision 1
  Service/shop/vm:
    apiVersion: v1
    kind: Service
    metadata:
      annotations:
        example.com/pool: a
      name: vm
      namespace: shop
    spec:
      externalIPs:
      - 192.0.2.7
      ports:
      - name: tcp-22
        port: 22
        protocol: TCP
        targetPort: 22
      - name: dns
        nodePort: 30053
        port: 53
        protocol: UDP
        targetPort: 5353
      selector:
        kubewright.io/vm: vm
      type: LoadBalancer
  VirtualMachine.kubevirt.io/shop/vm:
    apiVersion: kubevirt.io/v1
    kind: VirtualMachine
    metadata:
      annotations:
        example.com/note: a, <b> & é
      labels:
        team: a
      name: vm
      namespace: shop
    spec:
      runStrategy: Halted
      template:
        metadata:
          annotations:
            kubewright.io/cloud-init: 367631dd
          labels:
            kubewright.io/vm: vm
        spec:
          domain:
            cpu:
              cores: 2
            devices:
              disks:
              - disk:
                  bus: virtio
                name: root
              - disk:
                  bus: scsi
                name: tools
              - disk:
                  bus: sata
                name: copy
              - disk:
                  bus: virtio
                name: near
              - disk:
                  bus: virtio
                name: blank
              - disk:
                  bus: virtio
                name: local
              - disk:
                  bus: virtio
                name: theirs
              - disk:
                  bus: virtio
                name: scratch
              - disk:
                  bus: virtio
                name: cloudinit
              interfaces:
              - masquerade: {}
                name: pod
              - bridge: {}
                macAddress: "02:00:00:00:00:01"
                name: lan
              - name: fast
                sriov: {}
              rng: {}
            features:
              acpi: {}
              smm:
                enabled: true
            firmware:
              bootloader:
                efi:
                  secureBoot: true
            resources:
              requests:
                memory: 2Gi
          networks:
          - name: pod
            pod: {}
          - multus:
              networkName: net/lan
            name: lan
          - multus:
              networkName: fast
            name: fast
          nodeSelector:
            disk: ssd
            kubernetes.io/hostname: node1
          tolerations:
          - key: vms
            operator: Exists
          - effect: NoExecute
            key: far
            tolerationSeconds: 30
            value: "1"
          volumes:
          - dataVolume:
              name: vm-root
            name: root
          - dataVolume:
              name: tools
            name: tools
          - dataVolume:
              name: vm-copy
            name: copy
          - dataVolume:
              name: vm-near
            name: near
          - dataVolume:
              name: vm-blank
            name: blank
          - dataVolume:
              name: vm-local
            name: local
          - name: theirs
            persistentVolumeClaim:
              claimName: theirs
          - containerDisk:
              image: example.com/tiny
            name: scratch
          - cloudInitNoCloud:
              networkDataSecretRef:
                name: vm-cloud-init
              secretRef:
                name: vm-cloud-init
            name: cloudinit
