# Without a virtual IP or a load balancer, the cluster's endpoint is the address of one control plane.
locals {
  has_shared_endpoint = var.virtual_ip != null || var.control_plane_endpoint != null

  reports   = { for host in var.control_planes : host => split("\n", data.kubewright_ssh_host.all[host].step_outputs[0]) }
  addresses = { for host, lines in local.reports : host => compact(split(" ", try(lines[1], ""))) }

  # A running cluster keeps its endpoint, whichever host is the first now.
  running_endpoints = compact([for host in var.control_planes : trim(replace(local.reports[host][0], "/:\\d+$/", ""), "[]")])

  # A new cluster gets an address that the host really has. Behind NAT, its SSH address is none of them.
  new_endpoint = coalesce(
    lookup(var.node_ips, local.first, null),
    contains(local.addresses[local.first], local.first) ? local.first : try(local.addresses[local.first][0], local.first),
  )

  host_endpoint = concat(local.running_endpoints, [local.new_endpoint])[0]
  endpoint_is_a_control_plane = contains(
    concat(var.control_planes, values(var.node_ips), flatten(values(local.addresses))), local.host_endpoint,
  )
}

check "shared_endpoint" {
  assert {
    condition = local.has_shared_endpoint || length(var.control_planes) == 1
    error_message = join(" ", [
      "The cluster has ${length(var.control_planes)} control planes, but all nodes reach the API server at",
      "${local.host_endpoint}, the address of the one that created it. If that host is lost, every kubelet, kube-proxy",
      "and kubeconfig loses the API server: the nodes turn NotReady, and no pod starts, although the other control planes",
      "still run. Set virtual_ip to a free address in their subnet, or control_plane_endpoint to a load balancer.",
    ])
  }
}
