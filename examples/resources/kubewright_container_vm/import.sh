# [cluster:][namespace/]name
terraform import kubewright_container_vm.dev default/dev
