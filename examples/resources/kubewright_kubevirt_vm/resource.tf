variable "public_key" {
  type = string
}

resource "kubewright_kubevirt_vm" "build" {
  name      = "build"
  cpu_cores = 2
  memory    = "4Gi"

  disks = [
    { name = "root", capacity = "50Gi", image_url = "https://example.com/noble.img" },
    { name = "data", capacity = "100Gi", keep = true },
  ]

  cloud_init = { user = "ubuntu", ssh_authorized_keys = [var.public_key] }
  service    = { type = "NodePort", ports = [{ port = 22 }] }
}
