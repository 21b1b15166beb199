# [cluster:]name
terraform import kubewright_local_volume.grafana grafana
