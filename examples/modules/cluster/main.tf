locals {
  all   = toset(concat(var.control_planes, var.workers))
  first = var.control_planes[0]
  alone = length(setsubtract(local.all, var.control_planes)) == 0
}

# These checks fail the plan, before any host is changed, if a host is too small for kubeadm or lacks required KVM.
data "kubewright_ssh_host" "all" {
  for_each = local.all
  host     = each.key

  require = {
    min_cpus       = contains(var.control_planes, each.key) ? 2 : 1
    min_memory_mib = contains(var.control_planes, each.key) ? 1700 : 0
    kvm            = var.require_kvm && (local.alone || !contains(var.control_planes, each.key))
  }
}

resource "kubewright_host_setup" "all" {
  for_each   = local.all
  host       = each.key
  kubernetes = var.kubernetes
}

resource "kubewright_kubeadm_node" "first" {
  host       = kubewright_host_setup.all[local.first].host
  taints     = local.alone ? [] : null # Without workers, pods run on the control planes.
  config     = var.kubeadm_config
  on_destroy = var.on_destroy

  # rejoin_through is a literal host name, because a reference to one of the other nodes would form a cycle.
  join = var.rejoin_through == null ? null : { control_plane_host = var.rejoin_through, control_plane = true }

  init = var.rejoin_through != null ? null : {
    pod_cidr               = var.pod_cidr
    control_plane_endpoint = coalesce(var.control_plane_endpoint, local.first)
    image_repository       = try(var.kubernetes.image_repository, null)
  }
}

resource "kubewright_kubeadm_node" "others" {
  for_each = setsubtract(local.all, [local.first])

  host       = kubewright_host_setup.all[each.key].host
  join       = { control_plane_host = kubewright_kubeadm_node.first.host, control_plane = contains(var.control_planes, each.key) }
  taints     = local.alone ? [] : null
  config     = var.kubeadm_config
  on_destroy = var.on_destroy
}

# The provider's from_host creates no dependency on the nodes, so this module needs depends_on.
module "cni" {
  source   = "../cni"
  cluster  = var.cluster
  plugin   = var.cni
  pod_cidr = var.pod_cidr
  manifest = var.cni_manifest

  depends_on = [kubewright_kubeadm_node.first, kubewright_kubeadm_node.others]
}

output "node_names" {
  description = "The name of each host's Node, keyed by host."
  value       = merge({ (local.first) = kubewright_kubeadm_node.first.node_name }, { for host, node in kubewright_kubeadm_node.others : host => node.node_name })
}
