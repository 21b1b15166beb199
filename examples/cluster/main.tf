terraform {
  required_providers {
    kubewright = { source = "kubewright/kubewright" }
  }
}

module "inventory" {
  source = "../modules/inventory"
  groups = var.inventory
}

locals {
  control_planes = module.inventory.groups.control_plane
  first          = local.control_planes[0]
  alone          = length(setsubtract(module.inventory.all, local.control_planes)) == 0
}

provider "kubewright" {
  hosts = {
    for address in setunion(module.inventory.all, var.retired, var.gone) :
    address => merge(var.ssh, { address = address, sudo_password = var.sudo_password, gone = contains(var.gone, address) })
  }
  kubernetes = { from_host = local.first }
}

# The plan fails, before any host is changed, if one is too small for kubeadm.
data "kubewright_ssh_host" "all" {
  for_each = module.inventory.all
  host     = each.key
  require  = contains(local.control_planes, each.key) ? { min_cpus = 2, min_memory_mib = 1700 } : null
}

resource "kubewright_host_setup" "all" {
  for_each   = module.inventory.all
  host       = each.key
  kubernetes = var.kubernetes
}

resource "kubewright_kubeadm_node" "first" {
  host       = kubewright_host_setup.all[local.first].host
  taints     = local.alone ? [] : null # Without workers, pods run on the control planes.
  config     = var.kubeadm_config
  on_destroy = var.on_destroy

  init = {
    pod_cidr               = var.pod_cidr
    control_plane_endpoint = coalesce(var.control_plane_endpoint, local.first)
    image_repository       = try(var.kubernetes.image_repository, null)
  }
}

resource "kubewright_kubeadm_node" "others" {
  for_each = setsubtract(module.inventory.all, [local.first])

  host       = kubewright_host_setup.all[each.key].host
  join       = { control_plane_host = kubewright_kubeadm_node.first.host, control_plane = contains(local.control_planes, each.key) }
  taints     = local.alone ? [] : null
  config     = var.kubeadm_config
  on_destroy = var.on_destroy
}

# from_host is only a name, so the order must be spelled out.
module "cni" {
  source   = "../modules/cni"
  plugin   = var.cni
  pod_cidr = var.pod_cidr
  manifest = var.cni_manifest

  depends_on = [kubewright_kubeadm_node.first, kubewright_kubeadm_node.others]
}

resource "kubewright_blueprint_resource" "hello" {
  files   = ["${path.module}/hello.yaml"]
  outputs = { port = { object = "Service/hello", path = ".spec.ports[0].nodePort" } }

  depends_on = [module.cni]
}

output "hello_url" {
  description = "Where the example's pod answers."
  value       = "http://${reverse(concat(local.control_planes, module.inventory.groups.workers))[0]}:${kubewright_blueprint_resource.hello.results.port}"
}
