# Installs Longhorn and KubeVirt on an existing cluster, and runs a VM that can migrate and be snapshotted.
# docs/guides/storage.md walks through it.

terraform {
  required_version = ">= 1.14" # for actions

  required_providers {
    kubewright = { source = "kubewright/kubewright" }
  }
}

provider "kubewright" {
  kubernetes = { config_path = var.kubeconfig }
  hosts      = { for address in var.hosts : address => merge(var.ssh, { address = address, sudo_password = var.sudo_password }) }
}

module "longhorn" {
  source   = "../modules/longhorn"
  hosts    = var.hosts
  replicas = var.replicas

  repository                  = var.mirrors.charts
  snapshot_controller_source  = var.mirrors.snapshot_controller
  install_snapshot_controller = var.install_snapshot_controller
}

module "kubevirt" {
  source            = "../modules/kubevirt"
  emulation         = var.emulation
  kubevirt_manifest = var.mirrors.kubevirt_manifest
  cdi_manifest      = var.mirrors.cdi_manifest

  # KubeVirt and CDI are then destroyed first, and start on a cluster that has the snapshot API.
  depends_on = [module.longhorn]
}

resource "kubewright_kubevirt_vm" "server" {
  name      = "server"
  cpu_cores = 2
  memory    = "2Gi"

  # A drain moves the VM to another node. Both nodes use its disk for a moment, so that must be ReadWriteMany.
  eviction_strategy = "LiveMigrate"
  disks = [{
    name          = "root"
    capacity      = "20Gi"
    image_url     = var.image_url
    storage_class = module.longhorn.vm_storage_class
    access_modes  = ["ReadWriteMany"]
    volume_mode   = "Block"
  }]

  # The guest agent flushes and freezes the filesystems for a snapshot.
  cloud_init = {
    user_data = "#cloud-config\n${yamlencode({
      ssh_authorized_keys = [var.public_key]
      packages            = ["qemu-guest-agent"]
      runcmd              = [["systemctl", "start", "qemu-guest-agent"]]
    })}"
  }

  service  = { type = "NodePort", ports = [{ port = 22 }] }
  timeouts = { create = "30m" }

  depends_on = [module.kubevirt]
}

resource "kubewright_vm_snapshot" "server" {
  for_each = var.snapshots
  name     = each.key
  vm       = kubewright_kubevirt_vm.server.name
}

# terraform apply -invoke action.kubewright_migrate_vm.server
action "kubewright_migrate_vm" "server" {
  config {
    name = kubewright_kubevirt_vm.server.name
  }
}

# terraform apply -invoke 'action.kubewright_restore_vm.server["NAME"]'
action "kubewright_restore_vm" "server" {
  for_each = var.snapshots

  config {
    name     = kubewright_kubevirt_vm.server.name
    snapshot = each.key
  }
}

output "endpoints" {
  description = "The address and port of the VM's SSH server. Log in as the image's default user, such as ubuntu."
  value       = kubewright_kubevirt_vm.server.endpoints
}
