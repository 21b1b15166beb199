# Builds a kubeadm cluster from bare hosts and runs a web server on it. docs/guides/hosts.md walks through it.

terraform {
  required_providers {
    kubewright = { source = "kubewright/kubewright" }
  }
}

module "inventory" {
  source = "../modules/inventory"
  groups = var.inventory
}

provider "kubewright" {
  hosts = {
    for address in setunion(module.inventory.all, var.retired, var.gone) :
    address => merge(var.ssh, { address = address, sudo_password = var.sudo_password, gone = contains(var.gone, address) })
  }
  kubernetes = { from_hosts = module.inventory.groups.control_plane }
}

module "cluster" {
  source         = "../modules/cluster"
  control_planes = module.inventory.groups.control_plane
  workers        = module.inventory.groups.workers
  virtual_ip     = var.virtual_ip
  node_ips       = var.node_ips
  kubernetes     = var.kubernetes
  proxy          = var.proxy
  kubeadm_config = var.kubeadm_config
  cni_manifest   = var.cni_manifest
  cni_interface  = var.cni_interface
  upgrade        = var.upgrade
  restore_from   = var.restore_from
  on_destroy     = var.on_destroy

  control_plane_endpoint    = var.control_plane_endpoint
  renew_certificates_before = var.renew_certificates_before
}

resource "kubewright_blueprint_resource" "hello" {
  files   = ["${path.module}/hello.yaml"]
  outputs = { port = { object = "Service/hello", path = ".spec.ports[0].nodePort" } }

  depends_on = [module.cluster]
}

output "hello_url" {
  description = "The URL of the example's web server."
  value       = "http://${reverse(concat(module.inventory.groups.control_plane, module.inventory.groups.workers))[0]}:${kubewright_blueprint_resource.hello.results.port}"
}
