variable "developer_key" {
  type = string
}

resource "kubewright_container_vm" "dev" {
  name     = "dev"
  image    = "registry.example.com/ubuntu_ssh:24.04"
  requests = { cpu = "1", memory = "1Gi" }
  limits   = { cpu = "4", memory = "4Gi", ephemeral_storage = "4Gi" }
  home     = { capacity = "10Gi" }
  service  = { type = "NodePort" }

  user                = "ubuntu"
  ssh_authorized_keys = [var.developer_key]
}
