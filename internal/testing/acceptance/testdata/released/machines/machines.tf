locals {
  key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA"
}

resource "kubewright_kubevirt_vm" "released" {
  name       = "vm"
  memory     = "1Gi"
  disks      = [{ name = "root", capacity = "1Gi", image_url = "http://images.test/a", keep = true }]
  cloud_init = { user = "someone", ssh_authorized_keys = [local.key] }
  service    = { ports = [{ port = 22 }] }
  wait       = false
}

resource "kubewright_container_vm" "released" {
  name                = "dev"
  image               = "lab/sshd:1"
  ssh_authorized_keys = [local.key]
  home                = { capacity = "1Gi" }
  wait                = false
}

resource "kubewright_host_setup" "released" {
  host  = "h"
  files = [{ path = "/etc/released", content = "" }]
  steps = [{ run = "true" }]
}

resource "kubewright_local_volume" "released" {
  name     = "released"
  host     = "h"
  node     = "node2"
  path     = "/mnt/released"
  capacity = "1Gi"
  claim    = { name = "data" }
}
