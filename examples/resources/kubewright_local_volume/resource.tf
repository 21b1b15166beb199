resource "kubewright_local_volume" "grafana" {
  name     = "grafana"
  host     = kubewright_kubeadm_node.node1.host
  node     = kubewright_kubeadm_node.node1.node_name
  path     = "/mnt/disk1/grafana"
  owner    = "472:472"
  capacity = "10Gi"
  claim    = { name = "grafana", namespace = "monitoring" }
}
