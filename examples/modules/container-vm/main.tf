resource "kubewright_container_vm" "machine" {
  cluster             = var.cluster
  name                = var.name
  namespace           = var.namespace
  image               = "${trimsuffix(var.registry, "/")}/${var.os}_ssh:${var.os_version}"
  user                = var.user
  ssh_authorized_keys = var.ssh_authorized_keys
  requests            = var.requests
  limits              = var.limits
  node                = var.node
  home                = var.home
  service             = { type = var.service_type }
}

locals {
  # The list of endpoints is empty while the Service is missing.
  endpoint = try(kubewright_container_vm.machine.endpoints[0], { address = "", port = 22 })
}

output "ssh" {
  description = "The ssh command that logs in to the container VM."
  value       = "ssh -p ${local.endpoint.port} ${var.user}@${local.endpoint.address}"
}

output "known_hosts" {
  description = "The container VM's host key, as a line for ~/.ssh/known_hosts."
  value       = "${local.endpoint.port == 22 ? local.endpoint.address : "[${local.endpoint.address}]:${local.endpoint.port}"} ${kubewright_container_vm.machine.host_key}"
}
