# [cluster:][namespace/]name
terraform import kubewright_kubevirt_vm.build default/build
