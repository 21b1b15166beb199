resource "kubewright_kubeadm_node" "cp1" {
  host    = kubewright_host_setup.cp1.host
  version = kubewright_host_setup.cp1.kubernetes.version
  init    = { pod_cidr = "10.244.0.0/16" }
}

resource "kubewright_host_setup" "node1" {
  host       = "node1"
  kubernetes = { version = "1.36" }
}

resource "kubewright_kubeadm_node" "node1" {
  host       = kubewright_host_setup.node1.host
  version    = kubewright_host_setup.node1.kubernetes.version
  join       = { control_plane_host = kubewright_kubeadm_node.cp1.host }
  taints     = [{ key = "example.com/vms", effect = "NoSchedule" }]
  on_destroy = "reset"
}
