# The ID is [cluster:][namespace/]name, where cluster is an entry in the provider's clusters.
terraform import kubewright_vm_snapshot.before_upgrade default/before-upgrade
