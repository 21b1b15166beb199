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

  steps = contains(var.control_planes, each.key) ? [{ name = "addresses", run = file("${path.module}/addresses.sh"), sudo = true }] : null
}

locals {
  # A running cluster stays on its version, so that a newer module never plans an upgrade.
  running_versions = compact([for host in concat(var.control_planes, var.workers) : data.kubewright_ssh_host.all[host].kubernetes_version])
  default_version  = length(local.running_versions) == 0 ? "1.36" : "1.${max([for version in local.running_versions : split(".", version)[1]]...)}"
  kubernetes       = var.kubernetes == null ? null : merge(var.kubernetes, { version = coalesce(try(var.kubernetes.version, null), local.default_version) })
}

resource "kubewright_host_setup" "all" {
  for_each   = local.all
  host       = each.key
  kubernetes = local.kubernetes
  proxy      = var.proxy
}

resource "kubewright_kubeadm_node" "first" {
  host       = kubewright_host_setup.all[local.first].host
  version    = var.kubernetes == null ? null : kubewright_host_setup.all[local.first].kubernetes.version
  node_ip    = lookup(var.node_ips, local.first, null)
  taints     = local.alone ? [] : null # Without workers, pods run on the control planes.
  config     = var.kubeadm_config
  upgrade    = var.upgrade
  on_destroy = var.on_destroy

  renew_certificates_before = var.renew_certificates_before

  # If another host becomes the first, this tells a former first that stays from one that is retired.
  control_planes_wo = var.control_planes

  init = {
    pod_cidr               = var.pod_cidr
    control_plane_endpoint = local.has_shared_endpoint ? var.control_plane_endpoint : local.host_endpoint
    virtual_ip             = var.virtual_ip
    restore_from           = var.restore_from
    image_repository       = try(var.kubernetes.image_repository, null)
  }

  lifecycle {
    precondition {
      condition = local.has_shared_endpoint || local.endpoint_is_a_control_plane
      error_message = join(" ", [
        "All nodes reach the API server at ${local.host_endpoint}, which is not a host in control_planes. If it is a",
        "virtual IP or a load balancer, set virtual_ip or control_plane_endpoint to it. If it is a host that is lost, set",
        "virtual_ip to its address. If it is a host that you are retiring, put it back, apply a virtual_ip, and then",
        "remove it.",
      ])
    }
  }
}

resource "kubewright_kubeadm_node" "others" {
  for_each = setsubtract(local.all, [local.first])

  host       = kubewright_host_setup.all[each.key].host
  version    = var.kubernetes == null ? null : kubewright_host_setup.all[each.key].kubernetes.version
  join       = { control_plane_host = kubewright_kubeadm_node.first.host, control_plane = contains(var.control_planes, each.key) }
  node_ip    = lookup(var.node_ips, each.key, null)
  taints     = local.alone ? [] : null
  config     = var.kubeadm_config
  upgrade    = var.upgrade
  on_destroy = var.on_destroy

  renew_certificates_before = var.renew_certificates_before
}

# The provider's from_hosts creates no dependency on the nodes, so this module needs depends_on.
module "cni" {
  source    = "../cni"
  cluster   = var.cluster
  plugin    = var.cni
  pod_cidr  = var.pod_cidr
  interface = var.cni_interface
  manifest  = var.cni_manifest

  depends_on = [kubewright_kubeadm_node.first, kubewright_kubeadm_node.others]
}

output "node_names" {
  description = "The name of each host's Node, keyed by host."
  value       = merge({ (local.first) = kubewright_kubeadm_node.first.node_name }, { for host, node in kubewright_kubeadm_node.others : host => node.node_name })
}
