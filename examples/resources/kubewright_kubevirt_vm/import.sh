# The ID is [cluster:][namespace/]name, where cluster is an entry in the provider's clusters.
terraform import kubewright_kubevirt_vm.build default/build
