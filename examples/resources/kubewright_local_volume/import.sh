# The ID is [cluster:]name, where cluster is an entry in the provider's clusters.
terraform import kubewright_local_volume.grafana grafana
