type: kubewright_kubevirt_vm
config:
  name: vm
  memory: 1Gi
  disks: [{name: root, container_disk: example.com/tiny}]
  firmware: efi
  networks: []
  cloud_init: {user_data: "#cloud-config\r\nhostname: vm\r\n"}

planned:
  objects:
    Secret/default/vm-cloud-init: revision 1
    VirtualMachine.kubevirt.io/default/vm: 8c06f98b9d5d0d37

shown:
  Secret/default/vm-cloud-init: revision 1
  VirtualMachine.kubevirt.io/default/vm:
    apiVersion: kubevirt.io/v1
    kind: VirtualMachine
    metadata:
      name: vm
      namespace: default
    spec:
      runStrategy: Always
      template:
        metadata:
          annotations:
            kubewright.io/cloud-init: "86939791"
          labels:
            kubewright.io/vm: vm
        spec:
          domain:
            cpu:
              cores: 1
            devices:
              autoattachPodInterface: false
              disks:
              - disk:
                  bus: virtio
                name: root
              - disk:
                  bus: virtio
                name: cloudinit
            firmware:
              bootloader:
                efi:
                  secureBoot: false
            resources:
              requests:
                memory: 1Gi
          volumes:
          - containerDisk:
              image: example.com/tiny
            name: root
          - cloudInitNoCloud:
              secretRef:
                name: vm-cloud-init
            name: cloudinit
