type: kubewright_kubevirt_vm
config:
  name: vm
  memory: 1Gi
  disks: [{name: root, container_disk: example.com/tiny}]

planned:
  objects:
    VirtualMachine.kubevirt.io/default/vm: 8cd17bad99ef8321

shown:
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
