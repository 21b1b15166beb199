# Creates a VM on your LAN, and sets it up over SSH in the same apply. The cluster needs KubeVirt, CDI and Multus.

terraform {
  required_providers {
    kubewright = { source = "kubewright/kubewright" }
  }
}

resource "kubewright_kubevirt_vm" "build" {
  name      = "build"
  namespace = var.namespace
  memory    = "2Gi"
  disks     = [{ name = "root", capacity = "20Gi", image_url = var.image_url, storage_class = var.storage_class }]
  networks  = [{ name = "lan", multus = var.network }]

  cloud_init = {
    user_data = "#cloud-config\n${yamlencode({
      user                = { name = var.ssh.user }
      ssh_authorized_keys = [trimspace(file("${var.ssh.private_key_path}.pub"))]
      packages            = ["qemu-guest-agent"]
      runcmd              = ["systemctl start qemu-guest-agent"]
    })}"
  }

  wait_for_guest = true
  timeouts       = { create = "30m" }
}

# A provider's configuration cannot refer to its own resources, so the VM is a host of a second one.
provider "kubewright" {
  alias = "guests"
  hosts = {
    build = merge(var.ssh, {
      address             = kubewright_kubevirt_vm.build.interfaces[0].ip_addresses[0]
      accept_new_host_key = true
    })
  }
}

resource "kubewright_host_setup" "build" {
  provider = kubewright.guests
  host     = "build"
  files    = [{ path = "/etc/motd", content = "Managed by Terraform.\n", mode = "0644" }]
}

output "interfaces" {
  description = "The VM's MAC and IP addresses."
  value       = kubewright_kubevirt_vm.build.interfaces
}
