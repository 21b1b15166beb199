# [cluster:][namespace/]name
terraform import kubewright_jiva_volume.db openebs/db
