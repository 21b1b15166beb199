# The ID is [cluster:][namespace/]name, where cluster is an entry in the provider's clusters.
terraform import kubewright_jiva_volume.db openebs/db
